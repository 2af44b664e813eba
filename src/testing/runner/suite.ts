import path from "node:path";
import pLimit from "p-limit";
import { checkModuleArguments } from "../../config/module-arguments.ts";
import { listFiles } from "../../config/reader.ts";
import { warning } from "../../diagnostics/diagnostic.ts";
import { collecting } from "../../diagnostics/problems.ts";
import type { DeprecationLevel } from "../../sources/tree/options.ts";
import { didYouMean } from "../../support/suggest.ts";
import type { Value } from "../../values/value.ts";
import { loadConfig } from "../../workspace/config.ts";
import type { Context } from "../../workspace/context.ts";
import { automaticFiles, RootVariables, type VariableInput } from "../../workspace/variables.ts";
import type { TestFile, TestRun } from "../files/declarations.ts";
import { DEFAULT_TEST_DIRECTORY } from "../files/needs.ts";
import type { CleanedFile, Cleanup, TestFileResult, TestRunResult } from "../results.ts";
import { TestHarness } from "./harness.ts";
import { type LoadedTests, loadTests, type TestedModule } from "./load.ts";
import { prerequisitesOf } from "./order.ts";
import { executeRun, type FileSession } from "./run.ts";
import { FileStates } from "./states.ts";

export interface TestOptions {
  readonly variables?: readonly VariableInput[];
  readonly testDirectory?: string;
  /** The files to run, from the root module's folder. By default, all. */
  readonly filter?: readonly string[];
  /** Keep each run's plan and state in its result. */
  readonly verbose?: boolean;
  readonly deprecation?: DeprecationLevel;
  /** The most provider operations at once, within one run. */
  readonly parallelism?: number;
}

export interface TestListener {
  /** A file's runs are over, and its clean-up is about to begin. */
  file(result: TestFileResult): void;
  cleanup(cleanup: Cleanup): void;
}

/** Each run starts providers of its own. */
const PARALLEL_RUNS = 10;

interface Ending {
  readonly result: TestRunResult;
  /** By the name of a run: its own, and those of the runs that it waited for. */
  readonly outputs: ReadonlyMap<string, Value>;
}

interface SuiteParts extends LoadedTests {
  readonly main: TestedModule;
  readonly outside: RootVariables;
}

/** The tests of a root module, loaded and checked. They use no backend and no stored state. */
export class TestSuite {
  private states: FileStates | undefined;

  static async load(context: Context, options: TestOptions): Promise<TestSuite> {
    const { testDirectory = DEFAULT_TEST_DIRECTORY, filter = [] } = options;
    if (testDirectory !== DEFAULT_TEST_DIRECTORY && !listFiles(context.dir, testDirectory)) {
      context.report(warning("Test directory does not exist", `There is no folder ${testDirectory}.`));
    }
    const variables = [...(options.variables ?? []), ...automaticFiles(context.dir, testDirectory)];
    const { root } = await loadConfig(context, { variables });
    collecting(context.report, (report) => checkModuleArguments(root, report));
    const { files, helpers } = await loadTests(context, root, testDirectory);
    return new TestSuite(context, options, {
      files: filter.length > 0 ? filtered(context, files, filter) : files,
      helpers,
      main: { root, isLocal: true, stateKey: "" },
      outside: new RootVariables(context, variables),
    });
  }

  private constructor(
    private readonly context: Context,
    private readonly options: TestOptions,
    private readonly parts: SuiteParts,
  ) {}

  get files(): readonly TestFile[] {
    return this.parts.files;
  }

  /** The context's signal lets the current run end, skips the others, and still cleans up. */
  async run(listener: TestListener): Promise<CleanedFile[]> {
    const { context, parts } = this;
    const harness = await TestHarness.open(context, parts.main.root, parts, this.options);
    const results: CleanedFile[] = [];
    for (const file of parts.files) {
      const states = new FileStates(context.dir, file.name);
      this.states = states;
      const cleanups: Cleanup[] = [];
      try {
        const runs = await this.runFile({ file, harness, outside: parts.outside, states });
        results.push({ name: file.name, runs, cleanups });
        listener.file({ name: file.name, runs });
      } finally {
        await states.destroy(harness, (cleanup) => {
          cleanups.push(cleanup);
          listener.cleanup(cleanup);
        });
      }
    }
    return results;
  }

  /** For when the process ends before `run` does: saves what has not been destroyed, and says what that is. */
  abandon(): Cleanup[] {
    return this.states?.abandon() ?? [];
  }

  private async runFile(session: Omit<FileSession, "outputs">): Promise<TestRunResult[]> {
    const { file } = session;
    const inTurn = pLimit(PARALLEL_RUNS);
    const endings = new Map<TestRun, Promise<Ending>>();
    for (const run of file.runs) {
      const prerequisites = prerequisitesOf(run, file, (each) => this.subjectOf(each).stateKey);
      const ready = Promise.all(prerequisites.flatMap((each) => endings.get(each) ?? []));
      endings.set(
        run,
        ready.then((earlier) => inTurn(() => this.runAfter(earlier, run, session))),
      );
    }
    // Clean-up must not begin while any run is still at work, even if one has met a bug.
    await Promise.allSettled(endings.values());
    return (await Promise.all(endings.values())).map(({ result }) => result);
  }

  private async runAfter(
    earlier: readonly Ending[],
    run: TestRun,
    session: Omit<FileSession, "outputs">,
  ): Promise<Ending> {
    const outputs = new Map(earlier.flatMap((ending) => [...ending.outputs]));
    const isBlocked = earlier.some(({ result: { status } }) => status === "error" || status === "skip");
    if (isBlocked || this.context.signal.aborted) {
      return { result: { name: run.name, status: "skip", diagnostics: [] }, outputs };
    }
    const result = await executeRun({ ...session, outputs }, run, this.subjectOf(run));
    return { result: this.options.verbose ? result : { ...result, product: undefined }, outputs };
  }

  private subjectOf(run: TestRun): TestedModule {
    const subject = this.parts.helpers.get(run) ?? this.parts.main;
    return { ...subject, stateKey: run.stateKey ?? subject.stateKey };
  }
}

function filtered({ dir, report }: Context, files: readonly TestFile[], filter: readonly string[]): TestFile[] {
  const names = files.map(({ name }) => name);
  const isSame = (a: string, b: string): boolean => path.resolve(dir, a) === path.resolve(dir, b);
  for (const wanted of filter.filter((each) => !names.some((name) => isSame(name, each)))) {
    const detail = `-filter=${wanted} names no test file. Give its path from the root module.${didYouMean(wanted, names)}`;
    report(warning("Unknown test file", detail));
  }
  return files.filter(({ name }) => filter.some((wanted) => isSame(name, wanted)));
}
