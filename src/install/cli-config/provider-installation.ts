import path from "node:path";
import { normalizeHostname } from "../../addresses/hostname.ts";
import { normalizeProviderPart, parseProviderSource } from "../../addresses/provider-source.ts";
import { didYouMean } from "../../support/suggest.ts";
import { unusedPart } from "./oci.ts";
import type { CliBlock } from "./settings.ts";

const METHODS = ["direct", "filesystem_mirror", "network_mirror", "oci_mirror", "dev_overrides"];

export type InstallationPlace =
  | { readonly kind: "direct" }
  | { readonly kind: "filesystem_mirror"; readonly path: string }
  | { readonly kind: "network_mirror"; readonly url: string; readonly trustsAllHashes?: boolean }
  | { readonly kind: "oci_mirror"; readonly template: string };

export type InstallationMethod = InstallationPlace & {
  /** Fully qualified sources, with `*` for any part. An empty `include` means every provider. */
  readonly include?: readonly string[];
  readonly exclude?: readonly string[];
  readonly downloadRetries?: number;
};

export interface ProviderInstallation {
  readonly methods: readonly InstallationMethod[];
  /** Absolute folders, by provider source. */
  readonly devOverrides: ReadonlyMap<string, string>;
}

/** `registry` is the host of a source or pattern that names none. */
export function decodeProviderInstallation(block: CliBlock, baseDir: string, registry: string): ProviderInstallation {
  const methods: InstallationMethod[] = [];
  const devOverrides = new Map<string, string>();
  for (const [kind, settings] of block.children()) {
    if (kind === "dev_overrides") {
      for (const [source, dir] of settings.stringItems()) {
        devOverrides.set(parseProviderSource(source, undefined, registry), path.resolve(baseDir, dir));
      }
      continue;
    }
    const place = decodePlace(kind, settings, baseDir);
    const patterns = (name: string): string[] =>
      settings.strings(name).map((text) => decodePattern(text, settings, registry));
    const include = patterns("include");
    const unused = place.kind === "oci_mirror" && unusedPart(place.template, include);
    if (unused) settings.invalid(`repository_template must use \${${unused}}, unless include fixes the ${unused}`);
    methods.push({
      ...place,
      include,
      exclude: patterns("exclude"),
      downloadRetries: settings.count("download_retry_count"),
    });
  }
  return { methods, devOverrides };
}

function decodePlace(kind: string, settings: CliBlock, baseDir: string): InstallationPlace {
  const required = (name: string): string => settings.string(name) || settings.invalid(`${kind} needs a ${name}`);
  switch (kind) {
    case "direct":
      return { kind };
    case "oci_mirror":
      return { kind, template: required("repository_template") };
    case "filesystem_mirror":
      return { kind, path: path.resolve(baseDir, required("path")) };
    case "network_mirror":
      return { kind, url: required("url"), trustsAllHashes: settings.isOn("trust_all_hashes") };
    default:
      return settings.invalid(
        `there is no installation method "${kind}".${didYouMean(kind, METHODS)}`.replace(/[.?]$/, ""),
      );
  }
}

function decodePattern(text: string, settings: CliBlock, registry: string): string {
  const given = text.split("/");
  const parts = (given.length === 2 ? [registry, ...given] : given).map((part, index) => {
    if (part === "*") return part;
    return index === 0 ? normalizeHostname(part) : normalizeProviderPart(part);
  });
  if (parts.length !== 3 || parts.includes(undefined)) {
    settings.invalid(`${JSON.stringify(text)} is not a provider pattern such as "example.com/acme/*"`);
  }
  return parts.join("/");
}

export function methodServes({ include = [], exclude = [] }: InstallationMethod, source: string): boolean {
  const parts = source.split("/");
  const matches = (pattern: string): boolean =>
    pattern.split("/").every((part, index) => part === "*" || part === parts[index]);
  return (include.length === 0 || include.some(matches)) && !exclude.some(matches);
}
