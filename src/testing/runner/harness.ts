import type { ModuleNode } from "../../config/module-node.ts";
import { firstProgram } from "../../config/program.ts";
import type { GivenValue } from "../../config/variables.ts";
import { type Diagnostic, fail, type Report } from "../../diagnostics/diagnostic.ts";
import { reportFailure } from "../../diagnostics/problems.ts";
import { createRuntime, type Runtime } from "../../engine/runtime.ts";
import { validateSource } from "../../engine/validate.ts";
import { ProviderPool } from "../../providers/pool.ts";
import { concealDiagnostic } from "../../secrets/diagnostics.ts";
import type { Secrets } from "../../secrets/secrets.ts";
import type { DeprecationLevel } from "../../sources/tree/options.ts";
import { typeScriptLanguage } from "../../sources/typescript/language.ts";
import { sharedSignal } from "../../support/shared-signal.ts";
import type { Context } from "../../workspace/context.ts";
import { openPackages, type Packages } from "../../workspace/install/packages.ts";
import { mockProvider } from "../mock/provider.ts";
import { withoutProcesses } from "../mock/unstarted.ts";
import type { TestOverrides } from "../source/overrides.ts";
import { TestedSource } from "../source/tested-source.ts";
import type { LoadedTests } from "./load.ts";

/** Does one phase's work with the engine, and gives its warnings and errors. It fails only by a bug. */
export type RunPhase = (work: (runtime: Runtime) => Promise<unknown>) => Promise<Diagnostic[]>;

interface HarnessOptions {
  readonly deprecation?: DeprecationLevel;
  readonly parallelism?: number;
  /** To check the arguments of mocked objects. A program's tests do without, to be as quick as other unit tests. */
  readonly startsProviders?: boolean;
}

type Mocking = Pick<TestOverrides, "mockedValues">;

/** The engine and providers, as all the runs of a suite share them. */
export class TestHarness {
  /** Never configured, so one process of each provider serves every validation and every mock. */
  private readonly unconfigured: ProviderPool;

  static async open(
    outer: Context,
    root: ModuleNode,
    { helpers }: Pick<LoadedTests, "helpers">,
    { startsProviders = !firstProgram(root), ...options }: HarnessOptions,
  ): Promise<TestHarness> {
    // An interrupt takes effect between runs, since the providers must still be there to clean up.
    const context = { ...outer, signal: sharedSignal(new AbortController().signal) };
    // As in `init`, the providers of helper modules count among the root module's.
    const others = [...new Set(helpers.values())].map((helper, index) => [String(index), helper.root] as const);
    const whole = { ...root, children: new Map([...root.children, ...others]) };
    return new TestHarness(context, await openPackages(context, whole), options, startsProviders);
  }

  private constructor(
    private readonly context: Context,
    private readonly packages: Packages,
    private readonly options: Pick<HarnessOptions, "deprecation" | "parallelism">,
    startsProviders: boolean,
  ) {
    this.unconfigured = context.session.own(
      new ProviderPool(startsProviders ? packages.resolve : withoutProcesses(packages.resolve)),
    );
  }

  get secrets(): Secrets {
    return this.context.session.secrets;
  }

  source(root: ModuleNode, variables: ReadonlyMap<string, GivenValue>, setting?: TestOverrides): TestedSource {
    const { dir, env } = this.context;
    const { versionFor } = this.packages;
    const { deprecation } = this.options;
    const options = { root, variables, dir, env, secrets: this.secrets, versionFor, deprecation };
    const kind = firstProgram(root)?.kind;
    if (kind === "pulumi") fail("Unsupported module", "tufa test cannot run a Pulumi program.");
    return new TestedSource(
      {
        ...options,
        adaptCalled: setting?.withOverriddenModules,
        standInFor: setting?.standInFor,
        isMocked: setting?.isMocked,
      },
      { typescript: typeScriptLanguage(this.context.lateDeclarations) },
    );
  }

  validate(source: TestedSource): Promise<Diagnostic[]> {
    return this.phase(this.unconfigured, undefined)((runtime) => validateSource(runtime, source));
  }

  /** Real providers are started anew each time, so that nothing they remember leaks from one run into the next. */
  async withProviders<T>(setting: Mocking, use: (phase: RunPhase) => Promise<T>): Promise<T> {
    const pool = new ProviderPool(this.packages.resolve);
    try {
      return await use(this.phase(pool, this.standIns(setting)));
    } finally {
      await pool.close();
    }
  }

  private phase(pool: ProviderPool, standIn: Runtime["standIn"]): RunPhase {
    const { secrets } = this;
    const parts = {
      parallelism: this.options.parallelism,
      pool,
      secrets,
      standIn,
      signal: this.context.signal,
      emit: () => undefined,
    };
    const accepted: Runtime["accepted"] = new Map();
    return async (work) => {
      const diagnostics: Diagnostic[] = [];
      const report: Report = (diagnostic) => diagnostics.push(diagnostic);
      await work({ ...createRuntime({ ...parts, report }), accepted }).catch((cause) => reportFailure(cause, report));
      return diagnostics.map((diagnostic) => concealDiagnostic(diagnostic, secrets));
    };
  }

  private standIns(setting: Mocking): Runtime["standIn"] {
    const pool = this.unconfigured;
    return (address, { address: provider, request }) => {
      const values = setting.mockedValues(address, provider);
      return (
        values &&
        Promise.all([pool.any(request), pool.schema(request)]).then(([real, schema]) => {
          const resource = schema.resource(address.mode, address.type) ?? fail("Invalid resource type", address.type);
          return mockProvider(real, resource.block, values);
        })
      );
    };
  }
}
