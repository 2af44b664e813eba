import { domainToASCII } from "node:url";
import { splitProviderSource } from "../../addresses/provider-source.ts";
import { tryParseVersion } from "../../addresses/version.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import { resolveUrl } from "../../net/http-client.ts";
import { describeUrl } from "../../net/redact.ts";
import { entriesOf, member, stringMember, stringsMember } from "../../support/untrusted-json.ts";
import type { InstallationMethod } from "../cli-config/provider-installation.ts";
import { type Document, jsonOf, unlessNotFound } from "../downloader.ts";
import { below, type Services } from "../services.ts";
import { listedHashes, type ProviderOrigin } from "./origin.ts";

/** A server of the provider network mirror protocol. */
export function networkMirror(
  method: InstallationMethod & { kind: "network_mirror" },
  services: Services,
): ProviderOrigin {
  const { url: address, downloadRetries: retries, trustsAllHashes } = method;
  if (!URL.canParse(address) || !/^https:/i.test(address)) {
    fail("Invalid URL for provider installation source", "A network mirror's address must be an https URL.");
  }
  const base = new URL(address);
  const read = (source: string, file: string): Promise<Document | undefined> => {
    const { hostname, namespace, type } = splitProviderSource(source);
    const host = hostname.replace(/^[^:]+/, (name) => domainToASCII(name));
    return services.get(base.host, below(base, [host, namespace, type, file])).catch(unlessNotFound);
  };
  return {
    describe: () => `the mirror at ${describeUrl(base)}`,
    async versions(source) {
      const index = await read(source, "index.json");
      return index && entriesOf(member(jsonOf(index), "versions")).flatMap(([text]) => tryParseVersion(text) ?? []);
    },
    async find({ source, version }, platform) {
      const document = await read(source, `${version}.json`);
      const archives = document && member(jsonOf(document), "archives");
      const archive = member(archives, platform);
      if (!document || !archive) return undefined;
      const url = resolveUrl(stringMember(archive, "url"), document.url);
      const authorization = url.origin === base.origin ? await services.authorization(base.host) : undefined;
      const hashes = stringsMember(archive, "hashes");
      const trust = hashes.length > 0 ? "verified checksum" : "unauthenticated";
      const releaseHashes = trustsAllHashes ? entriesOf(archives).flatMap(([, each]) => listedHashes(each)) : undefined;
      const credentialSource = services.credentialSource(base.host);
      return { location: { kind: "url", url, authorization, credentialSource, retries }, hashes, releaseHashes, trust };
    },
  };
}
