import { fileURLToPath } from "node:url";
import type { Version } from "../../addresses/version.ts";
import { describeUrl } from "../../net/redact.ts";
import { impliedMirrorDirectories } from "../cli-config/locations.ts";
import { type InstallationMethod, methodServes } from "../cli-config/provider-installation.ts";
import type { ProviderRelease } from "../events.ts";
import { isDirectory } from "../files.ts";
import type { Installation } from "../installation.ts";
import { ociMirror } from "../oci/provider-mirror.ts";
import { below } from "../services.ts";
import { filesystemMirror, mirroredPackages } from "./filesystem-mirror.ts";
import { archiveName } from "./layout.ts";
import { networkMirror } from "./network-mirror.ts";
import type { Offer, ProviderOrigin } from "./origin.ts";
import { registry } from "./registry.ts";

/** All the places to look for a provider, in order. */
export type Origins = (source: string) => readonly ProviderOrigin[];

export function originsOf(installation: Installation, methods: readonly InstallationMethod[]): Origins {
  const opened = methods.map((method) => ({ method, origin: openOrigin(installation, method) }));
  return (source) => opened.filter(({ method }) => methodServes(method, source)).map(({ origin }) => origin);
}

/** What the CLI configuration says. Without a say, a provider found in a local folder is never asked of its registry. */
export function configuredOrigins(installation: Installation, baseDir: string): Origins {
  const configured = installation.cli.providerInstallation;
  if (configured) return originsOf(installation, configured.methods);
  const folders = impliedMirrorDirectories(installation.env, baseDir).filter(isDirectory);
  return (source) => {
    const holding = folders.filter((folder) => mirroredPackages(folder, source).length > 0);
    return holding.length > 0 ? holding.map(filesystemMirror) : [registry(installation)];
  };
}

function openOrigin(installation: Installation, method: InstallationMethod): ProviderOrigin {
  switch (method.kind) {
    case "direct":
      return registry(installation, method.downloadRetries);
    case "filesystem_mirror":
      return filesystemMirror(method.path);
    case "network_mirror":
      return networkMirror(method, installation.services);
    case "oci_mirror":
      return ociMirror(installation, method.template, method.downloadRetries);
  }
}

/** The zip file itself, or a folder that holds zip files under their usual names. */
export function downloadOrigin(base: URL): ProviderOrigin {
  return {
    describe: () => describeUrl(base),
    versions: async () => undefined,
    async find(release, platform) {
      const url = base.pathname.endsWith(".zip") ? base : below(base, [archiveName(release, platform)]);
      const location: Offer["location"] =
        url.protocol === "file:" ? { kind: "archive", path: fileURLToPath(url) } : { kind: "url", url };
      return { location, hashes: [], trust: "unauthenticated" };
    },
  };
}

export async function availableVersions(origins: readonly ProviderOrigin[], source: string): Promise<Version[]> {
  const answers = await Promise.all(origins.map((origin) => origin.versions(source)));
  if (answers.some((answer) => answer !== undefined)) return answers.flatMap((answer) => answer ?? []);
  const hint = source.includes("/hashicorp/")
    ? '. A provider from another namespace needs its "source" in the required_providers of every module that uses it'
    : "";
  throw new Error(`it was not found ${describeSearch(origins, source)}${hint}`);
}

export async function findOffer(
  origins: readonly ProviderOrigin[],
  release: ProviderRelease,
  platform: string,
): Promise<Offer> {
  for (const origin of origins) {
    const offer = await origin.find(release, platform);
    if (offer) return offer;
  }
  throw new Error(`there is no package of this version for ${platform} ${describeSearch(origins, release.source)}`);
}

function describeSearch(origins: readonly ProviderOrigin[], source: string): string {
  if (origins.length === 0) return "because no method of provider_installation in the CLI configuration includes it";
  return `in ${[...new Set(origins.map((origin) => origin.describe(source)))].join(" or ")}`;
}
