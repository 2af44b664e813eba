import { tmpdir } from "node:os";
import path from "node:path";
import { parseProviderSource } from "../../addresses/provider-source.ts";
import { programRequests } from "../../config/requirements.ts";
import { fail, warning } from "../../diagnostics/diagnostic.ts";
import type { InstallationMethod } from "../../install/cli-config/provider-installation.ts";
import type { Installation } from "../../install/installation.ts";
import { selectProviders } from "../../install/providers/install.ts";
import { readLocks, writeLocks } from "../../install/providers/lock-file.ts";
import { originsOf } from "../../install/providers/origins.ts";
import { checkPlatforms, lockPlatforms, mirrorPlatforms, type PlatformJob } from "../../install/providers/platforms.ts";
import { withSubstitutes } from "../../install/providers/substitutes.ts";
import { followsLockFile } from "../../providers/provider.ts";
import { requestKey } from "../../providers/request-name.ts";
import { loadRoot } from "../config.ts";
import type { Context } from "../context.ts";
import { checkDialectStays } from "../dialect.ts";
import { type InstallOptions, withInstallation } from "./installation.ts";
import { installedModules, type ModuleOptions } from "./modules.ts";
import { withStateDialect } from "./state-dialect.ts";

export interface PlatformOptions extends InstallOptions {
  /** Such as `linux_amd64`. The default is the one that Tufa runs on. */
  readonly platforms?: readonly string[];
  /** Takes the newest versions that the constraints allow. */
  readonly ignoresLocks?: boolean;
}

export interface LockOptions extends PlatformOptions, Pick<ModuleOptions, "testDirectory"> {
  /** Sources of the providers to lock. The default is all that the configuration needs. */
  readonly providers?: readonly string[];
  readonly filesystemMirror?: string;
  readonly networkMirror?: string;
  /** A repository's address, with `{hostname}`, `{namespace}` and `{type}` for the parts of a source. */
  readonly ociMirror?: string;
}

/** Adds each platform's checksums to the lock file. Returns whether that changed it. */
export async function lockProviders(outer: Context, options: LockOptions): Promise<boolean> {
  const root = await loadRoot(outer, { variables: options.variables, backend: false });
  const context = await withStateDialect(outer, root, { useSavedBackend: true });
  return withInstallation(context, options, async (installation) => {
    const job = await prepare(context, installation, lockMethod(context, options), options);
    const previous = readLocks(context.dir);
    const locks = new Map([...previous, ...(await lockPlatforms(installation, job, context.env.TMPDIR || tmpdir()))]);
    checkDialectStays(context, [...locks.keys()]);
    return (await writeLocks(context.dir, previous, locks, installation.dialect)).length > 0;
  });
}

/** Downloads the configuration's providers from their registries into a folder that can serve as a mirror. */
export function mirrorProviders(context: Context, target: string, options: PlatformOptions): Promise<void> {
  return withInstallation(context, options, async (installation) => {
    const job = await prepare(context, installation, { kind: "direct" }, options);
    await mirrorPlatforms(installation, job, path.resolve(context.dir, target));
  });
}

/** The configured mirrors are passed over: only a registry has signed checksums to offer. */
function lockMethod(context: Context, { filesystemMirror, networkMirror, ociMirror }: LockOptions): InstallationMethod {
  if ([filesystemMirror, networkMirror, ociMirror].filter(Boolean).length > 1) {
    fail("Conflicting options", "Use only one of -fs-mirror, -net-mirror and -oci-mirror.");
  }
  if (ociMirror) return { kind: "oci_mirror", template: ociMirror.replace(/\$?\{/g, "$${") };
  if (filesystemMirror) return { kind: "filesystem_mirror", path: path.resolve(context.dir, filesystemMirror) };
  return networkMirror ? { kind: "network_mirror", url: networkMirror } : { kind: "direct" };
}

async function prepare(
  context: Context,
  installation: Installation,
  method: InstallationMethod,
  options: LockOptions,
): Promise<PlatformJob> {
  const platforms = checkPlatforms(options.platforms);
  const { root, requirements: all } = await installedModules(context, options);
  const pinned = new Set(
    programRequests(root)
      .filter((request) => !followsLockFile(request))
      .map(requestKey),
  );
  if (pinned.size > 0) {
    const detail = `This command goes by the lock file, in which a program's request for a version or a URL has no part: ${[...pinned].join(", ")}.`;
    context.report(warning("Provider requests left out", detail));
  }
  const named = (options.providers ?? []).map((text) => {
    const source = parseProviderSource(text, undefined, installation.dialect.registry);
    return [
      source,
      all.get(source) ?? fail("Invalid provider argument", `The configuration does not use ${source}.`),
    ] as const;
  });
  const origins = withSubstitutes(installation, originsOf(installation, [method]), all);
  const locks = options.ignoresLocks ? new Map() : readLocks(context.dir);
  const selected = await selectProviders(installation, named.length > 0 ? new Map(named) : all, { origins, locks });
  return { selected, origins, platforms };
}
