import { formatModuleNames } from "../../addresses/resource.ts";
import { tryParseVersion } from "../../addresses/version.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import { entriesOf, member, stringsMember, tryParseJson } from "../../support/untrusted-json.ts";
import { sortedMap } from "../../values/order.ts";

/** Holds what `.terraform.lock.hcl` has no place for: more than one version of a provider, and other builds of it. */
export const MODULE_VERSIONS_FILE = ".tufa.lock.json";
const FORMAT_VERSION = 1;

export interface ModuleVersions {
  /** By module address, such as `module.a.module.b`. A module that is not here uses its caller's version. */
  readonly modules: ReadonlyMap<string, string>;
  /** For each version or build other than the one in the main lock file. */
  readonly hashes: ReadonlyMap<string, readonly string[]>;
}

/** The version recorded for the module or its nearest caller. */
export function moduleVersion(modules: ReadonlyMap<string, string>, path: readonly string[]): string | undefined {
  if (path.length === 0) return undefined;
  return modules.get(formatModuleNames(path)) ?? moduleVersion(modules, path.slice(0, -1));
}

export function formatModuleVersions(bySource: ReadonlyMap<string, ModuleVersions>): string {
  const providers = toObject(bySource, ({ modules, hashes }) => ({
    modules: toObject(modules, (version) => version),
    hashes: toObject(hashes, (list) => [...new Set(list)].sort()),
  }));
  return `${JSON.stringify({ version: FORMAT_VERSION, providers }, null, 2)}\n`;
}

function toObject<T>(map: ReadonlyMap<string, T>, convert: (value: T) => unknown): object {
  return Object.fromEntries([...sortedMap(map)].map(([key, value]) => [key, convert(value)]));
}

export function parseModuleVersions(text: string): Map<string, ModuleVersions> {
  const json = tryParseJson(text);
  const format = member(json, "version");
  if (typeof format === "number" && format > FORMAT_VERSION) {
    fail("Unsupported lock file", `A later release of Tufa wrote ${MODULE_VERSIONS_FILE}. Upgrade to read it.`);
  }
  if (format !== FORMAT_VERSION) damaged();
  return new Map(entriesOf(member(json, "providers")).map(([source, entry]) => [source, decodeEntry(entry)]));
}

function decodeEntry(entry: unknown): ModuleVersions {
  const hashes = member(entry, "hashes");
  const checked = (version: unknown): string =>
    typeof version === "string" && tryParseVersion(version) ? version : damaged();
  return {
    modules: new Map(entriesOf(member(entry, "modules")).map(([module, version]) => [module, checked(version)])),
    hashes: new Map(entriesOf(hashes).map(([version]) => [version, stringsMember(hashes, version)])),
  };
}

function damaged(): never {
  return fail(
    "Invalid dependency lock file",
    `${MODULE_VERSIONS_FILE} is damaged. Restore it from version control, or delete it and run "tufa init", with -per-module-versions if you use that.`,
  );
}
