import path from "node:path";
import type { Variable } from "../../config/declarations.ts";
import { isQueryFile } from "../../config/files.ts";
import { ConfigLoader, type LocateModule } from "../../config/load.ts";
import type { ModuleNode } from "../../config/module-node.ts";
import { evaluateSource } from "../../config/module-source.ts";
import { diskReader, listFiles } from "../../config/reader.ts";
import { providerSourceFor } from "../../config/requirements.ts";
import { prepareVariable } from "../../config/variables.ts";
import { ignoreFailure } from "../../diagnostics/causes.ts";
import { collecting } from "../../diagnostics/problems.ts";
import { ignoreProblems } from "../../hcl/body.ts";
import { type Installation, settleAll } from "../../install/installation.ts";
import { ModuleInstaller } from "../../install/modules/installer.ts";
import { configRequirements, type Requirements } from "../../install/providers/requirements.ts";
import { addToGroup } from "../../support/groups.ts";
import { readTestNeeds, type TestFileNeeds, type TestModuleCall, testFileNames } from "../../testing/files/needs.ts";
import { unknownValue, type Value } from "../../values/value.ts";
import { installedLocator, loadConfig, loadRoot, programLoader, readManifest, surroundingsOf } from "../config.ts";
import type { Context } from "../context.ts";
import { type InstallOptions, withInstallation } from "./installation.ts";

export interface ModuleOptions extends InstallOptions {
  /** Fetch everything again, at the newest versions that the constraints allow. */
  readonly upgrade?: boolean;
  /** Where test files are, besides the root module's folder. Their modules are installed too. */
  readonly testDirectory?: string;
}

export interface LoadedModules {
  readonly root: ModuleNode;
  /** The providers that the configuration, its tests and its queries need. */
  readonly requirements: Requirements;
}

/** Installs the modules that the configuration calls, and nothing else. */
export async function getModules(context: Context, options: ModuleOptions = {}): Promise<void> {
  await withInstallation(context, options, (installation) => installModules(context, installation, options));
}

export async function installModules(
  context: Context,
  installation: Installation,
  options: ModuleOptions,
): Promise<LoadedModules> {
  const installer = new ModuleInstaller(installation, readManifest(context), options.upgrade === true);
  try {
    return await loadModules(context, options, installer.locate);
  } finally {
    await installer.saveManifest();
  }
}

export function installedModules(context: Context, options: ModuleOptions): Promise<LoadedModules> {
  return loadModules(context, options, installedLocator(context));
}

async function loadModules(context: Context, options: ModuleOptions, locate: LocateModule): Promise<LoadedModules> {
  const { root } = await loadConfig(context, { variables: options.variables, locate });
  const tests = await loadTestNeeds(context, root, options, locate);
  const requirements = configRequirements(root, ...tests.flatMap(({ runs }) => runs.map(({ module }) => module)));
  for (const { source, range } of tests.flatMap(({ providers }) => providers)) {
    addToGroup(requirements, source, { module: [], constraints: [], range });
  }
  for (const [source, needs] of await queryRequirements(context, options)) {
    if (!requirements.has(source)) requirements.set(source, needs);
  }
  return { root, requirements };
}

/** A mistake in a query file is left for `query` to report, since nothing else depends on it. */
async function queryRequirements(context: Context, { variables }: ModuleOptions): Promise<Requirements> {
  if (!listFiles(context.dir, ".")?.some(isQueryFile)) return new Map();
  const root = await loadRoot(context, { variables, withQueries: true, backend: false }).catch(ignoreFailure);
  return root ? configRequirements(root) : new Map();
}

/** The providers and modules that each test file names. */
export function loadTestNeeds(
  context: Context,
  root: ModuleNode,
  { testDirectory }: Pick<ModuleOptions, "testDirectory">,
  locate: LocateModule = installedLocator(context),
): Promise<TestFileNeeds[]> {
  const names = testFileNames(context.dir, root.module.dialect, testDirectory);
  const files = collecting(context.report, (report) =>
    names.map((file) => ({ file, ...readTestNeeds(context.dir, file, report) })),
  );
  const loadTested = testModuleLoader(context, root, locate);
  const loadRun = async (run: TestModuleCall) => ({ name: run.call.name, module: await loadTested(run) });
  return settleAll(
    files.map(async ({ file, calls, providers }) => ({
      file,
      providers: providers.map(({ name, range }) => ({ source: providerSourceFor(root.module, name, range), range })),
      runs: await settleAll(calls.map(loadRun)),
    })),
  );
}

/** Loads the module that a run names, as the top of a tree of its own. */
export function testModuleLoader(
  context: Context,
  root: ModuleNode,
  locate: LocateModule,
): (call: TestModuleCall) => Promise<ModuleNode> {
  const { dialect } = root.module;
  const loader = new ConfigLoader(dialect, diskReader(context.dir, dialect), ignoreProblems, programLoader(context));
  return async ({ path: prefix, call }) => {
    const caller = { parent: root, call, ...evaluateSource(call, root) };
    const localDir = caller.source.kind === "local" ? path.posix.normalize(caller.source.path) : undefined;
    const { dir } = await locate({ ...caller, path: prefix, localDir });
    return loader.tree({
      dir,
      locate: (request) => locate({ ...request, path: [...prefix, ...request.path] }),
      surroundings: { ...surroundingsOf(context), rootDir: dir },
      variableValue: defaultOrUnknown,
    });
  };
}

/** A run gives the module its variables only when the test runs. */
function defaultOrUnknown(variable: Variable): Value {
  return prepareVariable(variable, variable.default ? undefined : { value: unknownValue() });
}
