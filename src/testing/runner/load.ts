import { formatModuleSource } from "../../addresses/module-source.ts";
import { checkModuleArguments } from "../../config/module-arguments.ts";
import type { ModuleNode } from "../../config/module-node.ts";
import { evaluateSource } from "../../config/module-source.ts";
import { attemptEach, collecting } from "../../diagnostics/problems.ts";
import { constantScope, type Scope } from "../../expressions/scope.ts";
import { compareStrings } from "../../values/order.ts";
import { installedLocator } from "../../workspace/config.ts";
import type { Context } from "../../workspace/context.ts";
import { testModuleLoader } from "../../workspace/install/modules.ts";
import type { TestFile, TestRun } from "../files/declarations.ts";
import { decodeTestFile } from "../files/file.ts";
import { readTestBody, testFileNames } from "../files/needs.ts";

/** A module that runs can test. */
export interface TestedModule {
  readonly root: ModuleNode;
  /** Whether it is in the user's own folders, and not installed from elsewhere. */
  readonly isLocal: boolean;
  /** Within a file, runs with one key share a state. A module's own is its source, and the root module's is empty. */
  readonly stateKey: string;
}

export interface LoadedTests {
  /** In the order in which they run. */
  readonly files: readonly TestFile[];
  /** For each run with a `module` block. Runs that name one source share the object. */
  readonly helpers: ReadonlyMap<TestRun, TestedModule>;
}

export async function loadTests(context: Context, root: ModuleNode, testDirectory?: string): Promise<LoadedTests> {
  const names = testFileNames(context.dir, root.module.dialect, testDirectory).sort(compareStrings);
  const { staticScope } = root;
  const constants: Scope = {
    ...constantScope(),
    function: (name) => staticScope.function(name),
    functionNames: () => staticScope.functionNames(),
  };
  const files = collecting(context.report, (report) =>
    attemptEach(names, report, (name) =>
      decodeTestFile(name, readTestBody(context.dir, name), { rootDir: context.dir, constants, report }),
    ),
  );
  const load = testModuleLoader(context, root, installedLocator(context));
  const bySource = new Map<string, TestedModule>();
  const helpers = new Map<TestRun, TestedModule>();
  for (const run of files.flatMap((file) => file.runs)) {
    if (!run.module) continue;
    const { source, versionConstraint } = evaluateSource(run.module.call, root);
    const key = `${formatModuleSource(source)} ${versionConstraint?.text ?? ""}`.trim();
    const subject = bySource.get(key) ?? {
      root: await load(run.module),
      isLocal: source.kind === "local",
      stateKey: key,
    };
    bySource.set(key, subject);
    helpers.set(run, subject);
  }
  collecting(context.report, (report) => {
    for (const subject of bySource.values()) checkModuleArguments(subject.root, report);
  });
  return { files, helpers };
}
