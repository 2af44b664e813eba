import { formatModuleSource } from "../addresses/module-source.ts";
import { parseVersion } from "../addresses/version.ts";
import { parseConstraints, satisfies } from "../addresses/version-constraints.ts";
import { fail, messageOf } from "../diagnostics/diagnostic.ts";
import type { LocateModule, ModuleRequest } from "./load.ts";

/** One line of `.terraform/modules/modules.json`, which OpenTofu and Terraform read and write too. */
export interface ManifestEntry {
  readonly key: string;
  readonly source: string;
  readonly version?: string;
  /** Relative to the root module. */
  readonly dir: string;
}

const REMEDY = 'Run "tufa init" to install the modules that this configuration needs.';

export function manifestKey(path: readonly string[]): string {
  return path.join(".");
}

export function parseManifest(text: string): ManifestEntry[] {
  if (text.trim() === "") return [];
  try {
    const document: { Modules?: Record<string, unknown>[] | null } = JSON.parse(text);
    return (document.Modules ?? []).map(({ Key, Source, Version, Dir }) => {
      if (typeof Key !== "string" || typeof Dir !== "string") throw new Error("an entry has no Key or no Dir");
      const version = typeof Version === "string" && Version !== "" ? Version : undefined;
      return { key: Key, source: typeof Source === "string" ? Source : "", version, dir: Dir.replaceAll("\\", "/") };
    });
  } catch (cause) {
    fail("Damaged module manifest", `modules/modules.json cannot be read: ${messageOf(cause)}. Delete it. ${REMEDY}`);
  }
}

export function formatManifest(entries: readonly ManifestEntry[]): string {
  const Modules = entries.map(({ key, source, version, dir }) => ({
    Key: key,
    Source: source,
    Version: version,
    Dir: dir,
  }));
  return JSON.stringify({ Modules });
}

/** Finds modules where a manifest says they are. It is read when first needed. */
export function manifestLocator(readManifest: () => readonly ManifestEntry[]): LocateModule {
  let entries: ReadonlyMap<string, ManifestEntry> | undefined;
  return async (request) => {
    entries ??= new Map(readManifest().map((entry) => [entry.key, entry]));
    const entry = entries.get(manifestKey(request.path));
    if (!entry) fail("Module not installed", `This module is not installed yet. ${REMEDY}`, request.call.range);
    checkCurrent(entry, request);
    return entry;
  };
}

function checkCurrent(entry: ManifestEntry, { source, call, versionConstraint }: ModuleRequest): void {
  if (entry.source !== formatModuleSource(source)) {
    fail("Module source has changed", `The installed copy came from another source. ${REMEDY}`, call.source.range);
  }
  if (!versionConstraint) return;
  const installed = entry.version === undefined ? undefined : parseVersion(entry.version);
  if (installed && satisfies(installed, parseConstraints(versionConstraint.text))) return;
  const detail = `The installed version (${entry.version ?? "unknown"}) does not meet "${versionConstraint.text}". ${REMEDY}`;
  fail("Module version requirements have changed", detail, call.source.range);
}
