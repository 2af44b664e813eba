import { realpathSync } from "node:fs";
import { cp } from "node:fs/promises";
import path from "node:path";
import pLimit from "p-limit";
import {
  formatModuleSource,
  formatRegistryPackage,
  parseModuleSource,
  type RegistrySource,
  type RemoteSource,
} from "../../addresses/module-source.ts";
import { tryParseVersion } from "../../addresses/version.ts";
import { type Constraints, parseConstraints, satisfies } from "../../addresses/version-constraints.ts";
import { resolveLinks } from "../../config/links.ts";
import type { LocateModule, ModuleRequest } from "../../config/load.ts";
import { formatManifest, type ManifestEntry, manifestKey } from "../../config/manifest.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import { isDirectory, moveIntoPlace, namesIn, replaceFile, withStaging } from "../files.ts";
import { attempt, type Installation } from "../installation.ts";
import { redact } from "../network/redact.ts";
import { copyPackage, fetchModulePackage, findSubdirectory } from "./fetch.ts";
import { ModuleRegistry } from "./registry.ts";

/** An SSH server drops connections once ten are waiting to log in. */
const PARALLEL_FETCHES = 6;

type Fetchable = RegistrySource | RemoteSource;

/** Installs each module as the configuration loader comes to it, into the `.terraform/modules` that `tofu` uses too. */
export class ModuleInstaller {
  private readonly root: string;
  private readonly previous: ReadonlyMap<string, ManifestEntry>;
  private readonly entries = new Map<string, ManifestEntry>();
  /** Keys whose source changed, so that what was installed below them no longer counts. */
  private readonly replaced = new Set<string>();
  /** By address, the folder where each package was first put in this run; empty if that failed. */
  private readonly fetched = new Map<string, Promise<string>>();
  private readonly inTurn = pLimit(PARALLEL_FETCHES);
  private readonly registry: ModuleRegistry;

  constructor(
    private readonly installation: Installation,
    manifest: readonly ManifestEntry[],
    private readonly upgrade: boolean,
  ) {
    this.root = path.join(installation.dataDir, "modules");
    this.registry = new ModuleRegistry(installation.services);
    this.previous = new Map(manifest.map((entry) => [entry.key, entry]));
  }

  readonly locate: LocateModule = async (given) => {
    const request = { ...given, localDir: given.localDir && resolveLinks(this.installation.dir, given.localDir) };
    const key = manifestKey(request.path);
    // The loader starts over after asking for a variable.
    const done = this.entries.get(key);
    if (done) return done;
    if (this.entries.size === 0) {
      this.entries.set("", { key: "", source: "", dir: "." });
      this.installation.emit({ type: "install_stage", stage: this.upgrade ? "module_upgrades" : "modules" });
    }
    const constraints = request.versionConstraint ? parseConstraints(request.versionConstraint.text) : [];
    const kept = this.stillValid(key, request, constraints);
    const entry = kept ?? {
      key,
      source: formatModuleSource(request.source),
      ...(await this.install(key, request, constraints)),
    };
    this.entries.set(key, entry);
    if (!kept) {
      this.replaced.add(key);
      this.installation.emit({ type: "module_installed", module: key, dir: entry.dir });
    }
    return entry;
  };

  /** Records what is installed. It is right to do this after a failure too. */
  async saveManifest(): Promise<void> {
    if (this.entries.size === 0) return;
    const untouched = [...this.previous].filter(([key]) => !this.isBelowReplaced(key));
    const entries = new Map([...untouched, ...this.entries]);
    await replaceFile(path.join(this.root, "modules.json"), formatManifest([...entries.values()]));
  }

  /** Copies a module's files, except hidden ones, into the working directory. */
  async copyAsRoot(text: string): Promise<void> {
    const { dir, emit } = this.installation;
    const isPath = /^\.\.?(?:[/\\]|$)/.test(text) || isDirectory(path.resolve(dir, text));
    const source = isPath ? undefined : parseModuleSource(text);
    emit({ type: "module_copying", source: redact(text) });
    await attempt({ summary: "Failed to copy module", goal: `copy the module at ${redact(text)}` }, () =>
      withStaging(this.root, async (staging) => {
        const fetched = source && source.kind !== "local" && (await this.download("root", source, [], staging));
        const from = realpathSync(fetched ? path.join(staging, "root", fetched.subdir) : path.resolve(dir, text));
        const isCopied = (file: string): boolean => !path.basename(file).startsWith(".") && file !== realpathSync(dir);
        for (const name of namesIn(from)) {
          await cp(path.join(from, name), path.join(dir, name), {
            recursive: true,
            verbatimSymlinks: true,
            filter: isCopied,
          });
        }
      }),
    );
    this.fetched.clear();
  }

  private stillValid(
    key: string,
    { source, localDir }: ModuleRequest,
    constraints: Constraints,
  ): ManifestEntry | undefined {
    const entry = this.previous.get(key);
    if (!entry || this.upgrade || this.isBelowReplaced(key) || entry.source !== formatModuleSource(source))
      return undefined;
    if (localDir !== undefined && localDir !== entry.dir) return undefined;
    const version = tryParseVersion(entry.version ?? "");
    if (version && !satisfies(version, constraints)) return undefined;
    return isDirectory(path.resolve(this.installation.dir, entry.dir)) ? entry : undefined;
  }

  private isBelowReplaced(key: string): boolean {
    return key.split(".").some((_, count, names) => this.replaced.has(names.slice(0, count).join(".")));
  }

  private async install(
    key: string,
    request: ModuleRequest,
    constraints: Constraints,
  ): Promise<{ dir: string; version?: string }> {
    const { source, localDir = "", call } = request;
    const { dir, env } = this.installation;
    if (source.kind === "local") {
      if (isDirectory(path.resolve(dir, localDir))) return { dir: localDir };
      fail("Unreadable module directory", `There is no folder ${localDir} for the module "${key}".`, call.range);
    }
    const goal = `install the module "${key}" from ${redact(formatModuleSource(source))}`;
    const { subdir, version } = await attempt({ summary: "Failed to download module", goal, range: call.range }, () =>
      this.download(key, source, constraints, this.root),
    );
    const absolute = path.join(this.root, key, subdir);
    const recorded = path.isAbsolute(env.TF_DATA_DIR ?? "") ? absolute : path.relative(dir, absolute);
    return { dir: recorded.replaceAll(path.sep, "/"), version };
  }

  /** Puts the source's whole package in the folder named `key` under `parent`, and says where the module is in it. */
  private async download(
    key: string,
    source: Fetchable,
    constraints: Constraints,
    parent: string,
  ): Promise<{ subdir: string; version?: string }> {
    const { emit } = this.installation;
    const target = path.join(parent, key);
    if (source.kind === "remote") {
      emit({ type: "module_downloading", module: key, source: redact(source.package) });
      return { subdir: await this.place(source, target) };
    }
    const version = await this.registry.newestVersion(source, constraints);
    emit({ type: "module_downloading", module: key, source: formatRegistryPackage(source), version });
    const remote = await this.registry.location(source, version);
    return {
      subdir: await this.place({ ...remote, subdir: path.posix.join(remote.subdir, source.subdir) }, target),
      version,
    };
  }

  /** A package that several calls name is fetched once and then copied. */
  private async place(source: RemoteSource, target: string): Promise<string> {
    const earlier = this.fetched.get(source.package);
    const placing = withStaging(this.root, async (staging) => {
      const staged = path.join(staging, "package");
      const copyable = await earlier;
      if (copyable) await copyPackage(copyable, staged);
      else await this.inTurn(() => fetchModulePackage(this.installation, source.package, staged));
      const subdir = findSubdirectory(staged, source.subdir);
      await moveIntoPlace(staged, target);
      return subdir;
    });
    if (!earlier)
      this.fetched.set(
        source.package,
        placing.then(
          () => target,
          () => "",
        ),
      );
    return placing;
  }
}
