import { existsSync } from "node:fs";
import path from "node:path";
import { type Dialect, dialectNamed } from "../addresses/dialect.ts";
import type { ModuleConfig, Variable } from "../config/declarations.ts";
import { resolveLinks } from "../config/links.ts";
import { ConfigLoader, type LocateModule, type TreeOptions } from "../config/load.ts";
import { type ManifestEntry, manifestLocator, parseManifest } from "../config/manifest.ts";
import { checkModuleArguments } from "../config/module-arguments.ts";
import type { ModuleNode } from "../config/module-node.ts";
import { type LoadProgram, PROGRAM_FILES } from "../config/program.ts";
import { diskReader, type ReadFolder, readUserFile } from "../config/reader.ts";
import { type ConfigSnapshot, recordingReader, snapshotLocator, snapshotReader } from "../config/snapshot.ts";
import type { StaticSurroundings } from "../config/static-scope.ts";
import { type GivenValue, prepareVariable } from "../config/variables.ts";
import { failWithCode, TufaError } from "../diagnostics/diagnostic.ts";
import { attemptEach, collecting } from "../diagnostics/problems.ts";
import type { FunctionDefinition } from "../expressions/function.ts";
import { createFunctions, surroundings } from "../expressions/functions/index.ts";
import { references } from "../expressions/references.ts";
import { ignoreProblems } from "../hcl/body.ts";
import { decodeSource } from "../hcl/source.ts";
import { compareStrings } from "../values/order.ts";
import { unknownValue, type Value } from "../values/value.ts";
import { type Context, dataDir } from "./context.ts";
import { folderDialect } from "./dialect.ts";
import { sourceKind } from "./programs/source-kinds.ts";
import { currentWorkspace } from "./state/workspace-name.ts";
import { failUnset, RootVariables, type VariableInput } from "./variables.ts";

export interface LoadOptions {
  readonly variables?: readonly VariableInput[];
  /**
   * What becomes of a required variable that nothing sets.
   * - `ask`: it is asked for, or else refused.
   * - `unknown`: its value is unknown.
   * - `lazy`, the default: like `ask`, but only if loading needs it. This is for commands that evaluate no resources,
   *   so values and module arguments that loading does not need are not checked.
   */
  readonly unset?: "ask" | "lazy" | "unknown";
  /** By default, modules are where `init` put them. */
  readonly locate?: LocateModule;
  /** Read instead of the folders. */
  readonly snapshot?: ConfigSnapshot;
  /** A saved plan's variables, which win over all others. */
  readonly values?: ReadonlyMap<string, Value>;
  readonly workspaceName?: string;
  /** The root module's query files count among its files. */
  readonly withQueries?: boolean;
}

export interface LoadedConfig {
  readonly root: ModuleNode;
  /** The root module's variables that something sets, as given. */
  readonly variables: ReadonlyMap<string, GivenValue>;
  /** What a program that declares no variables was given instead. */
  readonly settings?: ReadonlyMap<string, Value>;
  readonly snapshot: ConfigSnapshot;
}

/**
 * The root module alone, for its backend and encryption, with the variables that those need asked for.
 * Its warnings are left to `loadConfig`.
 */
export async function loadRoot(
  context: Context,
  options: LoadOptions & { backend?: boolean } = {},
): Promise<ModuleNode> {
  const variables = collectVariables(context, options);
  const variableValue = (variable: Variable): Value => staticValue(variable, variables, options);
  const dialect = dialectOf(context, options);
  const read = folderReader(context, dialect, options);
  const root = await new ConfigLoader(dialect, read, ignoreProblems, programLoader(context, options)).top({
    surroundings: surroundingsOf(context, options),
    variableValue,
  });
  if (options.backend === false || options.unset === "unknown") return root;
  for (const variable of storageVariables(root.module)) {
    if (isMissing(variable, variables)) await variables.ask(variable);
  }
  return root;
}

/** The variables that the backend and the key providers refer to, directly or through locals. */
function storageVariables({ backend, encryption, locals, variables }: ModuleConfig): Set<Variable> {
  const keyProviders = encryption.flatMap(
    ({ body }) => body.partialContent({ blocks: { key_provider: ["type", "name"] } }, ignoreProblems).blocks,
  );
  const attributes = [...keyProviders, ...(backend ? [backend] : [])].flatMap(({ body }) => [
    ...body.attributes(ignoreProblems).values(),
  ]);
  const expressions = new Set(attributes.map(({ expression }) => expression));
  const found = new Set<Variable>();
  for (const expression of expressions) {
    for (const { root, steps } of references(expression)) {
      const variable = root === "var" ? variables.get(String(steps[0])) : undefined;
      const local = root === "local" ? locals.get(String(steps[0])) : undefined;
      if (variable) found.add(variable);
      if (local) expressions.add(local.expression);
    }
  }
  return found;
}

export async function loadConfig(context: Context, options: LoadOptions = {}): Promise<LoadedConfig> {
  const { snapshot, unset = "lazy" } = options;
  const dialect = dialectOf(context, options);
  const reader = recordingReader(folderReader(context, dialect, options));
  const loader = new ConfigLoader(dialect, reader.read, context.report, programLoader(context, options));
  const { variables: declared, program } = await loader.module();
  const variables = collectVariables(context, options);
  const settings = program?.configure && variables.takeUndeclared(declared);
  if (settings) program?.configure?.(settings);
  if (unset === "ask") await completeVariables(context, declared, variables);

  const root = await loadTree(loader, variables, options, {
    locate: options.locate ?? (snapshot ? snapshotLocator(snapshot) : installedLocator(context)),
    surroundings: surroundingsOf(context, options),
  });
  const given = collecting(context.report, (report) => {
    if (unset !== "lazy") checkModuleArguments(root, report);
    return attemptEach(declared.values(), unset === "lazy" ? ignoreProblems : report, (variable) => {
      const value = variables.given(variable);
      return value && ([variable.name, value] as const);
    });
  });
  return { root, variables: new Map(given), settings, snapshot: reader.snapshot(root) };
}

function dialectOf(context: Context, { snapshot }: LoadOptions): Dialect {
  return dialectNamed(snapshot?.dialect) ?? folderDialect(context);
}

function folderReader(
  { dir: rootDir, inlineModule, session }: Context,
  dialect: Dialect,
  { snapshot, withQueries }: LoadOptions,
): ReadFolder {
  if (snapshot) return snapshotReader(snapshot);
  const read = diskReader(rootDir, dialect, withQueries);
  if (withQueries) return read;
  return (dir) =>
    inlineModule && dir === "."
      ? [{ name: PROGRAM_FILES.typescript, text: "" }]
      : session.folder(rootDir, dir, dialect, read);
}

export function programLoader(context: Context, { snapshot }: LoadOptions = {}): LoadProgram {
  return async (kind, dir) => {
    const module = await (await sourceKind(kind)).load(context, dir, loadRoot);
    if (snapshot && !snapshot.programs.some((saved) => saved.dir === dir && saved.hash === module.program?.hash)) {
      failWithCode(
        "stale-plan",
        "Saved plan is stale",
        `The program ${module.files.join()} has changed since this plan was made. Plan again.`,
      );
    }
    return module;
  };
}

function collectVariables(context: Context, { variables = [], values = new Map() }: LoadOptions): RootVariables {
  const saved = [...values].map(([name, value]): VariableInput => ({ kind: "value", name, value }));
  return new RootVariables(context, [...variables, ...saved]);
}

const isMissing = (variable: Variable, variables: RootVariables): boolean =>
  !variable.default && !variables.has(variable);

async function completeVariables(
  context: Context,
  declared: ReadonlyMap<string, Variable>,
  variables: RootVariables,
): Promise<void> {
  collecting(context.report, (report) => variables.checkDeclared(declared, report));
  const missing = (): Variable[] => [...declared.values()].filter((variable) => isMissing(variable, variables));
  for (const variable of missing().sort((a, b) => compareStrings(a.name, b.name))) await variables.ask(variable);
  collecting(context.report, (report) => attemptEach(missing(), report, failUnset));
}

function staticValue(variable: Variable, variables: RootVariables, { unset }: LoadOptions): Value {
  if (!isMissing(variable, variables)) return prepareVariable(variable, variables.given(variable));
  return unset === "unknown" ? prepareVariable(variable, { value: unknownValue() }) : failUnset(variable);
}

/** Evaluation cannot wait for an answer, so loading starts over when one has been given. */
async function loadTree(
  loader: ConfigLoader,
  variables: RootVariables,
  options: LoadOptions,
  tree: Omit<TreeOptions, "variableValue">,
): Promise<ModuleNode> {
  const wanted = new Set<Variable>();
  const variableValue = (variable: Variable): Value => {
    if (isMissing(variable, variables)) wanted.add(variable);
    return staticValue(variable, variables, options);
  };
  try {
    return await loader.tree({ ...tree, variableValue });
  } catch (cause) {
    if (!(cause instanceof TufaError) || wanted.size === 0) throw cause;
    for (const variable of wanted) await variables.ask(variable);
    if ([...wanted].some((variable) => isMissing(variable, variables))) throw cause;
    return loadTree(loader, variables, options, tree);
  }
}

export function surroundingsOf(context: Context, { workspaceName }: LoadOptions = {}): StaticSurroundings {
  let functions: ReadonlyMap<string, FunctionDefinition> | undefined;
  return {
    originalDir: context.originalDir,
    workspaceName: () => workspaceName ?? currentWorkspace(context),
    functions() {
      functions ??= createFunctions({ ...surroundings(context.dir, context.env), pure: false });
      return functions;
    },
  };
}

/** Finds the modules that `init` recorded: local ones where they really are, and all others where it put them. */
export function installedLocator(context: Context): LocateModule {
  const locate = manifestLocator(() => readManifest(context));
  return async (request) => {
    const recorded = await locate(request);
    return request.localDir === undefined ? recorded : { dir: resolveLinks(context.dir, request.localDir) };
  };
}

function manifestPath(context: Context): string {
  return path.join(dataDir(context), "modules", "modules.json");
}

export function readManifest(context: Context): ManifestEntry[] {
  const file = manifestPath(context);
  return existsSync(file) ? parseManifest(decodeSource(file, readUserFile(context.dir, file)).text) : [];
}
