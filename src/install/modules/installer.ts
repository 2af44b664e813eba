import path from "node:path";
import { formatModuleSource } from "../../addresses/module-source.ts";
import { tryParseVersion } from "../../addresses/version.ts";
import { type Constraints, parseConstraints, satisfies } from "../../addresses/version-constraints.ts";
import { resolveLinks } from "../../config/links.ts";
import type { LocateModule, ModuleRequest } from "../../config/load.ts";
import { formatManifest, type ManifestEntry, manifestKey } from "../../config/manifest.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import { redact } from "../../net/redact.ts";
import { isDirectory, replaceFile } from "../files.ts";
import { attempt, type Installation } from "../installation.ts";
import { ModuleDownloads } from "./downloads.ts";

/** Installs each module as the configuration loader comes to it, into the `.terraform/modules` that `tofu` uses too. */
export class ModuleInstaller {
  private readonly root: string;
  private readonly previous: ReadonlyMap<string, ManifestEntry>;
  private readonly entries = new Map<string, ManifestEntry>();
  /** Keys whose source changed, so that what was installed below them no longer counts. */
  private readonly replaced = new Set<string>();
  private readonly downloads: ModuleDownloads;

  constructor(
    private readonly installation: Installation,
    manifest: readonly ManifestEntry[],
    private readonly upgrade: boolean,
  ) {
    this.root = path.join(installation.dataDir, "modules");
    this.downloads = new ModuleDownloads(installation, this.root);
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
      this.downloads.download(key, source, constraints),
    );
    const absolute = path.join(this.root, key, subdir);
    const recorded = path.isAbsolute(env.TF_DATA_DIR ?? "") ? absolute : path.relative(dir, absolute);
    return { dir: recorded.replaceAll(path.sep, "/"), version };
  }
}
