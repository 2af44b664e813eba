import type { Dialect } from "../addresses/dialect.ts";
import { formatModuleSource } from "../addresses/module-source.ts";
import type { SourceFile } from "../diagnostics/range.ts";
import type { LocateModule } from "./load.ts";
import { type ManifestEntry, manifestKey, manifestLocator } from "./manifest.ts";
import { allModules, type ModuleNode } from "./module-node.ts";
import type { ReadFolder } from "./reader.ts";

/** Everything that loading read, as plain JSON data. A saved plan holds it, under the plan's own format version. */
export interface ConfigSnapshot {
  readonly dialect: Dialect["name"];
  readonly folders: readonly { readonly dir: string; readonly files: readonly SourceFile[] }[];
  readonly modules: readonly ManifestEntry[];
  /** Programs are run from where they are, so only their hashes are kept. */
  readonly programs: readonly { readonly dir: string; readonly hash: string }[];
}

/** A reader that remembers what it has read. */
export function recordingReader(read: ReadFolder): { read: ReadFolder; snapshot(root: ModuleNode): ConfigSnapshot } {
  const folders: { dir: string; files: readonly SourceFile[] }[] = [];
  return {
    read(dir) {
      const files = read(dir);
      if (files) folders.push({ dir, files });
      return files;
    },
    snapshot: (root) => ({
      dialect: root.module.dialect.name,
      folders,
      modules: manifestOf(root),
      programs: programsOf(root),
    }),
  };
}

export function snapshotReader(snapshot: ConfigSnapshot): ReadFolder {
  const folders = new Map(snapshot.folders.map(({ dir, files }) => [dir, files]));
  return (dir) => folders.get(dir);
}

export function snapshotLocator(snapshot: ConfigSnapshot): LocateModule {
  return manifestLocator(() => snapshot.modules);
}

function programsOf(root: ModuleNode): ConfigSnapshot["programs"] {
  return [...allModules(root)].flatMap(({ dir, module }) =>
    module.program ? [{ dir, hash: module.program.hash }] : [],
  );
}

function manifestOf(root: ModuleNode): ManifestEntry[] {
  return [...allModules(root)].map(({ path, dir, caller }) => ({
    key: manifestKey(path),
    source: caller ? formatModuleSource(caller.source) : "",
    version: caller?.version,
    dir,
  }));
}
