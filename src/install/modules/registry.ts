import {
  formatRegistryPackage,
  parseModuleSource,
  type RegistrySource,
  type RemoteSource,
} from "../../addresses/module-source.ts";
import { compareVersions, formatVersion, tryParseVersion } from "../../addresses/version.ts";
import { type Constraints, formatConstraints, satisfies } from "../../addresses/version-constraints.ts";
import { resolveUrl } from "../../net/http-client.ts";
import { onceEach } from "../../support/memoize.ts";
import { listMember, member, stringMember } from "../../support/untrusted-json.ts";
import { type Document, jsonOf, type Request, unlessNotFound } from "../downloader.ts";
import type { Services } from "../services.ts";
import { resolveSource } from "./web.ts";

export interface PackageLocation extends RemoteSource {
  /** Set where the registry serves the archive itself. */
  readonly served?: Request;
}

/** A client of the module registry protocol that asks each question once. */
export class ModuleRegistry {
  private readonly ask: (path: string) => Promise<Document>;

  constructor(private readonly services: Services) {
    this.ask = onceEach((path) => {
      const [hostname = "", ...steps] = path.split("/");
      return services.ask(hostname, "modules.v1", steps);
    });
  }

  async newestVersion(source: RegistrySource, constraints: Constraints): Promise<string> {
    const document = await this.ask(`${formatRegistryPackage(source)}/versions`).catch(unlessNotFound);
    if (!document) throw new Error(`the registry ${source.hostname} has no such module`);
    const versions = listMember(listMember(jsonOf(document), "modules")[0], "versions")
      .flatMap((each) => tryParseVersion(stringMember(each, "version") ?? "") ?? [])
      .sort(compareVersions);
    const chosen = versions.findLast((version) => satisfies(version, constraints));
    if (chosen) return formatVersion(chosen);
    const newest = versions.findLast((version) => version.prerelease === "");
    if (!newest) throw new Error("it has no release. A prerelease is used only if the version names it exactly");
    throw new Error(`no version matches "${formatConstraints(constraints)}". The newest is ${formatVersion(newest)}`);
  }

  /** Where the version's files really are. */
  async location(source: RegistrySource, version: string): Promise<PackageLocation> {
    const document = await this.ask(`${formatRegistryPackage(source)}/${version}/download`);
    const inBody = document.body.length > 0 && !document.header("x-terraform-get");
    const given = inBody ? stringMember(jsonOf(document), "location") : document.header("x-terraform-get");
    if (!given) throw new Error("the registry did not say where to download it");
    const remote = parseRemoteAddress(resolveSource(given, document));
    const usesCredentials = inBody ? member(jsonOf(document), "use_registry_credentials") : undefined;
    if (typeof usesCredentials !== "boolean") return remote;
    const url = resolveUrl(remote.package, document.url);
    if (usesCredentials && url.protocol !== "https:") throw new Error("the registry wants its token sent unencrypted");
    const authorization = usesCredentials ? await this.services.authorization(source.hostname) : undefined;
    return { ...remote, served: { url, authorization } };
  }
}

/** For an address that a server gave. It is not quoted in the error, since it may be signed. */
export function parseRemoteAddress(text: string): RemoteSource {
  try {
    const source = parseModuleSource(text);
    if (source.kind === "remote") return source;
  } catch {
    // Reported below.
  }
  throw new Error("the server answered with something other than the address of a remote package");
}
