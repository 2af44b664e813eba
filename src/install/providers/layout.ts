import path from "node:path";
import { splitProviderSource } from "../../addresses/provider-source.ts";
import { sha256 } from "../../support/sha256.ts";
import type { ProviderRelease } from "../events.ts";

const GO_NAMES: Readonly<Record<string, string>> = { win32: "windows", sunos: "solaris", x64: "amd64", ia32: "386" };

/** `linux_amd64` and the like. */
export function currentPlatform(): string {
  return [process.platform, process.arch].map((name) => GO_NAMES[name] ?? name).join("_");
}

/** A package's place in a mirror, in the plugin cache, or in `.terraform/providers`. */
export function unpackedPath(root: string, { source, version }: ProviderRelease, platform = currentPlatform()): string {
  return path.join(root, source, version, platform);
}

export function archiveName({ source, version }: ProviderRelease, platform: string): string {
  return `terraform-provider-${splitProviderSource(source).type}_${version}_${platform}.zip`;
}

/** A package from a URL of its own is kept apart, since the registry may have another under the same version. */
export function providersRoot(dataDir: string, downloadUrl?: string): string {
  if (downloadUrl === undefined) return path.join(dataDir, "providers");
  const key = sha256(downloadUrl.replace(/\/$/, "")).slice(0, 16);
  return path.join(dataDir, "downloaded-providers", key);
}
