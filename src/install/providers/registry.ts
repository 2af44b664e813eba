import { DEFAULT_REGISTRY } from "../../addresses/provider.ts";
import { displayProviderSource, splitProviderSource } from "../../addresses/provider-source.ts";
import { tryParseVersion } from "../../addresses/version.ts";
import { warning } from "../../diagnostics/diagnostic.ts";
import { resolveUrl } from "../../net/http-client.ts";
import { entriesOf, listMember, member, stringMember, stringsMember } from "../../support/untrusted-json.ts";
import { type Document, jsonOf, unlessNotFound } from "../downloader.ts";
import type { Installation } from "../installation.ts";
import { listedHashes, type Offer, type ProviderOrigin } from "./origin.ts";

/** Each provider's own registry, by the provider registry protocol. */
export function registry(installation: Installation, retries?: number): ProviderOrigin {
  const ask = (source: string, ...steps: string[]): Promise<Document | undefined> => {
    const { hostname, namespace, type } = splitProviderSource(source);
    return installation.services.ask(hostname, "providers.v1", [namespace, type, ...steps]).catch(unlessNotFound);
  };
  return {
    isRegistry: true,
    describe: (source) => `the registry ${splitProviderSource(source).hostname}`,
    async versions(source) {
      const document = await ask(source, "versions");
      if (!document) return undefined;
      const json = jsonOf(document);
      for (const text of stringsMember(json, "warnings")) {
        const detail = `About ${displayProviderSource(source)}, its registry says: ${text}`;
        installation.report(warning("Additional provider information from registry", detail));
      }
      return listMember(json, "versions").flatMap((each) => tryParseVersion(stringMember(each, "version") ?? "") ?? []);
    },
    async find({ source, version }, platform) {
      const document = await ask(source, version, "download", ...platform.split("_"));
      if (!document) return undefined;
      const json = jsonOf(document);
      checkCompatibility(json, platform);
      const url = resolveUrl(stringMember(json, "download_url"), document.url);
      const size = member(member(member(json, "packages"), platform), "package_size");
      return {
        location: { kind: "url", url, retries },
        size: typeof size === "number" ? size : undefined,
        ...(await authenticate(installation, source, document)),
      };
    },
  };
}

function checkCompatibility(json: unknown, platform: string): void {
  const protocols = stringsMember(json, "protocols");
  if (protocols.length > 0 && !protocols.some((protocol) => /^[56](?:\.|$)/.test(protocol))) {
    throw new Error(`it speaks plugin protocol ${protocols.join(" and ")}, not 5 or 6. Choose another version`);
  }
  if (`${stringMember(json, "os")}_${stringMember(json, "arch")}` !== platform) {
    throw new Error(`the registry offered a package for a platform other than ${platform}`);
  }
}

/** The registry's keys vouch for the SHA256SUMS file, and that file for the archive. */
async function authenticate(
  installation: Installation,
  source: string,
  document: Document,
): Promise<Omit<Offer, "location">> {
  const { http, env, report } = installation;
  const json = jsonOf(document);
  const read = async (key: string): Promise<Buffer> =>
    (await http.get({ url: resolveUrl(stringMember(json, key), document.url) })).body;
  const keys = listMember(member(json, "signing_keys"), "gpg_public_keys").map(
    (key) => stringMember(key, "ascii_armor") ?? "",
  );
  // OpenTofu's registry lists many providers whose authors never gave it a key.
  const mayBeUnsigned =
    splitProviderSource(source).hostname === DEFAULT_REGISTRY && env.OPENTOFU_ENFORCE_GPG_VALIDATION !== "true";
  if (keys.length === 0 && !mayBeUnsigned) throw new Error("the registry has no key to check its signature with");

  const [sums, signature] = await Promise.all([
    read("shasums_url"),
    keys.length > 0 ? read("shasums_signature_url") : undefined,
  ]);
  const listed = parseSums(sums.toString());
  const filename = stringMember(json, "filename") ?? "";
  const hash = `zh:${stringMember(json, "shasum")?.toLowerCase()}`;
  if (listed.get(filename) !== hash) {
    throw new Error(
      `the registry's checksum for ${JSON.stringify(filename)} is not the one in the release's SHA256SUMS`,
    );
  }
  const zipHashes = [...listed.values()];
  // A registry may give each platform's h1: too. It counts where it stands beside a checksum from SHA256SUMS.
  const packages = entriesOf(member(json, "packages")).map(([, entry]) => listedHashes(entry));
  const vouched = packages.filter((given) => given.some((each) => zipHashes.includes(each)));
  const hashes = {
    hashes: [hash],
    releaseHashes: [...zipHashes, ...vouched.flat().filter((each) => each.startsWith("h1:"))],
  };
  if (!signature) return { ...hashes, trust: "unsigned: the registry has no key for it" };

  const { verifySignature } = await import("./signature.ts");
  const { keyId, expired } = await verifySignature(sums, signature, keys);
  if (expired && env.OPENTOFU_ENFORCE_GPG_EXPIRATION === "true")
    throw new Error(`its signing key ${keyId} has expired`);
  if (expired) {
    report(warning("Provider signing key expired", `The key ${keyId} that signed ${source} is past its expiry date.`));
  }
  return { ...hashes, isSigned: true, trust: `signed, key ID ${keyId}` };
}

/** By file name. */
function parseSums(text: string): Map<string, string> {
  const lines = text.matchAll(/^([0-9a-f]{64})[ \t]+\*?(\S+)/gim);
  return new Map([...lines].map(([, sum = "", name = ""]) => [name, `zh:${sum.toLowerCase()}`]));
}
