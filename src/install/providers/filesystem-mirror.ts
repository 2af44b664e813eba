import path from "node:path";
import { splitProviderSource } from "../../addresses/provider-source.ts";
import { formatVersion, tryParseVersion, type Version } from "../../addresses/version.ts";
import { isDirectory, namesIn } from "../files.ts";
import type { Offer, ProviderOrigin } from "./origin.ts";

interface MirroredPackage {
  readonly version: Version;
  readonly platform: string;
  readonly location: Offer["location"];
}

/** A folder of `HOST/NAMESPACE/TYPE/`, each holding zip files or `VERSION/PLATFORM/` folders. */
export function filesystemMirror(root: string): ProviderOrigin {
  // If a mistyped folder counted as empty, another method would quietly supply the provider.
  const packagesOf = (source: string): MirroredPackage[] => {
    if (!isDirectory(root)) throw new Error(`there is no mirror folder ${root}`);
    return mirroredPackages(root, source);
  };
  return {
    isLocal: true,
    describe: () => root,
    async versions(source) {
      const packages = packagesOf(source);
      return packages.length === 0 ? undefined : packages.map((each) => each.version);
    },
    async find({ source, version }, platform) {
      const found = packagesOf(source).find(
        (each) => each.platform === platform && formatVersion(each.version) === version,
      );
      return found && { location: found.location, hashes: [], trust: "unauthenticated" };
    },
  };
}

export function mirroredPackages(root: string, source: string): MirroredPackage[] {
  const prefix = `terraform-provider-${splitProviderSource(source).type}_`;
  return providerFolders(root, source).flatMap((folder) =>
    namesIn(folder).flatMap((name) => {
      const file = path.join(folder, name);
      return name.toLowerCase().startsWith(prefix) ? packed(file, name.slice(prefix.length)) : unpacked(file, name);
    }),
  );
}

/** Addresses ignore case, and people name folders as the provider's authors spell it. */
function providerFolders(root: string, source: string): string[] {
  const matching = (folder: string, part: string): string[] =>
    namesIn(folder).flatMap((name) => (name.toLowerCase() === part ? [path.join(folder, name)] : []));
  return source.split("/").reduce((folders, part) => folders.flatMap((folder) => matching(folder, part)), [root]);
}

function packed(file: string, ending: string): MirroredPackage[] {
  const [, versionText = "", platform = ""] = /^([^_]+)_([^_]+_[^_]+)\.zip$/.exec(ending) ?? [];
  const version = tryParseVersion(versionText);
  return version ? [{ version, platform, location: { kind: "archive", path: file } }] : [];
}

function unpacked(folder: string, name: string): MirroredPackage[] {
  const version = tryParseVersion(name);
  if (!version) return [];
  return namesIn(folder)
    .filter((platform) => isDirectory(path.join(folder, platform)))
    .map((platform) => ({ version, platform, location: { kind: "directory", path: path.join(folder, platform) } }));
}
