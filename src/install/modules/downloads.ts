import path from "node:path";
import pLimit from "p-limit";
import { formatRegistryPackage, type RegistrySource, type RemoteSource } from "../../addresses/module-source.ts";
import type { Constraints } from "../../addresses/version-constraints.ts";
import { redact } from "../../net/redact.ts";
import { moveIntoPlace, withStaging } from "../files.ts";
import { type Installation, impliedRegistry } from "../installation.ts";
import { copyPackage, fetchModulePackage, fetchServedPackage, findSubdirectory } from "./fetch.ts";
import { ModuleRegistry, type PackageLocation } from "./registry.ts";

/** An SSH server drops connections once ten are waiting to log in. */
const PARALLEL_FETCHES = 6;

/** Downloads packages into the folders under `parent`. One that several calls name is fetched once, then copied. */
export class ModuleDownloads {
  /** By address, the folder where each package was first put; empty if that failed. */
  private readonly fetched = new Map<string, Promise<string>>();
  private readonly inTurn = pLimit(PARALLEL_FETCHES);
  private readonly registry: ModuleRegistry;

  constructor(
    private readonly installation: Installation,
    private readonly parent: string,
  ) {
    this.registry = new ModuleRegistry(installation.services);
  }

  /** Puts the source's whole package in the folder named `key`, and says where the module is in it. */
  async download(
    key: string,
    source: RegistrySource | RemoteSource,
    constraints: Constraints,
  ): Promise<{ subdir: string; version?: string }> {
    const { emit } = this.installation;
    const target = path.join(this.parent, key);
    if (source.kind === "remote") {
      emit({ type: "module_downloading", module: key, source: redact(source.package) });
      return { subdir: await this.place(source, target) };
    }
    const asked = source.namesRegistry ? source : { ...source, hostname: impliedRegistry(this.installation) };
    const version = await this.registry.newestVersion(asked, constraints);
    emit({ type: "module_downloading", module: key, source: formatRegistryPackage(asked), version });
    const remote = await this.registry.location(asked, version);
    const subdir = path.posix.join(remote.subdir, source.subdir);
    return { subdir: await this.place({ ...remote, subdir }, target), version };
  }

  private place(source: PackageLocation, target: string): Promise<string> {
    const earlier = this.fetched.get(source.package);
    const placing = withStaging(this.parent, async (staging) => {
      const staged = path.join(staging, "package");
      const copyable = await earlier;
      if (copyable) await copyPackage(copyable, staged);
      else await this.inTurn(() => this.fetch(source, staged));
      const subdir = findSubdirectory(staged, source.subdir);
      await moveIntoPlace(staged, target);
      return subdir;
    });
    const placed = placing.then(() => target).catch(() => "");
    if (!earlier) this.fetched.set(source.package, placed);
    return placing;
  }

  private fetch({ package: address, served }: PackageLocation, target: string): Promise<void> {
    const { installation } = this;
    return served
      ? fetchServedPackage(installation, served, target)
      : fetchModulePackage(installation, address, target);
  }
}
