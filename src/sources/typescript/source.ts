import { formatLocalResource } from "../../addresses/resource.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import { ON_DEMAND } from "../../engine/purpose.ts";
import type { Host, Move, OutputGoal, ProviderGoal, Removal, Run, RunResult, Source } from "../../engine/source.ts";
import { evaluate } from "../../expressions/evaluate.ts";
import { references } from "../../expressions/references.ts";
import type { CheckResult, State } from "../../state/state.ts";
import { SENSITIVE } from "../../values/value.ts";
import { departedProvider } from "../borrowed-providers.ts";
import { movesOf, refuseStillDeclared } from "../hcl/moves.ts";
import { HclRun } from "../hcl/nested-run.ts";
import type { HclOptions } from "../hcl/options.ts";
import { worstOf } from "../hcl/run/check-log.ts";
import { refuseLostProvider } from "../hcl/run/departure.ts";
import type { Evaluation } from "../hcl/run/evaluation.ts";
import { type Dependencies, type Invocation, type Leaving, NO_PRELUDE } from "../nesting.ts";
import { outsideScope } from "./run/outside-scope.ts";
import { Phase } from "./run/phase.ts";
import { ProgramRun } from "./run/program-run.ts";
import { Tree } from "./tree.ts";

/** A tree of modules of which any are TypeScript programs, as a source of goals. */
export class ProgramSource implements Source {
  readonly removesLast = true;
  private readonly tree: Tree;
  private readonly invocation: Invocation;

  constructor(options: HclOptions) {
    const { root, variables } = options;
    this.tree = new Tree(options);
    this.invocation = {
      node: root,
      path: [],
      input(name) {
        const given = variables.get(name);
        return given && Promise.resolve({ ...given, dependencies: [] });
      },
      prelude: async () => NO_PRELUDE,
      provider: async () => undefined,
      request: () => undefined,
    };
  }

  /** For expressions from outside the root module. */
  async evaluation(host: Host): Promise<Pick<Evaluation, "evaluate">> {
    const root = this.invokeRoot(new Phase(host, this.tree));
    if (root instanceof HclRun) return root.evaluation();
    return { evaluate: async (expression) => evaluate(expression, await outsideScope(root, references(expression))) };
  }

  /** Those of programs, and of what they call, come to light as they run. */
  async moves(state: State): Promise<readonly Move[]> {
    const { root } = this.tree.options;
    refuseStillDeclared(root);
    return movesOf(root, state);
  }

  run(host: Host): Run {
    const phase = new Phase(host, this.tree);
    return new TreeRun(phase, this.invokeRoot(phase));
  }

  protected invokeRoot(phase: Phase): ProgramRun | HclRun {
    return phase.invoke(this.invocation);
  }
}

class TreeRun implements Run {
  readonly finished: Promise<RunResult>;
  private readonly outputs = new Map<string, OutputGoal>();

  constructor(
    private readonly phase: Phase,
    private readonly root: ProgramRun | HclRun,
  ) {
    this.finished = this.finish();
  }

  readonly selects: Run["selects"] = (address) => this.root.selects(address);

  dependenciesOf(name: string): Dependencies {
    const traced = this.phase.dependencies.get(name);
    if (traced) return [...traced];
    return this.root instanceof HclRun ? this.root.dependenciesOf(name) : [];
  }

  async removal(object: Leaving): Promise<Removal> {
    const details = await this.root.removal(object);
    await this.phase.leftovers.requireNone();
    return {
      ...details,
      provider: details.provider ?? (await this.providerOf(object)) ?? refuseLostProvider(object),
    };
  }

  /** What is still declared has the last word on its configuration, since the state keeps none of its secrets. */
  private async providerOf({ address, provider }: Leaving): Promise<ProviderGoal | undefined> {
    if (!provider) return undefined;
    const phase = this.phase;
    const root = this.root;
    const declared = await root.providerOf({ address, provider });
    if (declared) return declared;
    const departed = await departedProvider(phase.host, provider, (lender) =>
      root.providerOf({ address, provider: lender }),
    );
    if (departed) return departed;
    if (provider.alias !== undefined || provider.module.length > 0) return undefined;

    // Another tool made the object, with its default configuration.
    const request = { source: provider.source };
    const fallback = root instanceof ProgramRun ? root.providers.inherited({ name: "", request }) : undefined;
    return fallback && root instanceof ProgramRun ? root.providers.goal(fallback) : phase.provider(request, undefined);
  }

  private async finish(): Promise<RunResult> {
    const phase = this.phase;
    const root = this.root;
    const { host } = phase;
    const { failures } = host;
    await failures.settle([root instanceof ProgramRun ? this.runProgram(root) : root.run()]);
    // A graph is drawn from what is registered, and HCL on its own would register nothing here.
    if (host.purpose === "evaluate") await failures.settle([root.whole()]);
    await failures.settle([...phase.toValidate].map((goal) => host.validateProvider(goal)));
    if (!failures.any) await failures.settle([this.refuseLoop(), phase.leftovers.allowGrace()]);

    const hcl = root instanceof HclRun ? root.result : undefined;
    return {
      outputs: hcl?.outputs ?? this.outputs,
      checks: mergeChecks(phase.hclRuns.flatMap((run) => run.result?.checks ?? [])),
      moves: (state) => phase.moves(state),
      contributors: (outputs) => {
        if (root instanceof ProgramRun)
          root.contribute(outputs.flatMap((name) => root.declarations.outputs.get(name)?.parts ?? []));
        const inHcl = phase.hclRuns.flatMap((run) => run.result?.contributors?.(run === root ? outputs : []) ?? []);
        return [...phase.contributors.values(), ...inHcl];
      },
    };
  }

  private async runProgram(root: ProgramRun): Promise<void> {
    const phase = this.phase;
    const { purpose, selection, failures } = phase.host;
    if (!(await root.declare()) || (ON_DEMAND.has(purpose) && purpose !== "evaluate")) return;
    await failures.settle([root.run()]);
    const wanted = [...root.declarations.outputs].filter(
      ([, { parts }]) => selection.targets.length === 0 || root.isTargeted(parts),
    );
    const evaluate = async (name: string): Promise<void> => {
      const { value, dependencies } = await root.output(name);
      if (phase.followsExcluded(dependencies)) return;
      if (value.deepMarks & ~SENSITIVE)
        fail("Output does not allow ephemeral value", `The output "${name}" would be stored.`, root.program.range);
      this.outputs.set(name, { value, sensitive: value.deepMarks !== 0 });
    };
    await failures.all(wanted.map(([name]) => evaluate(name)));
  }

  private async refuseLoop(): Promise<void> {
    const loop = this.phase.loop();
    if (!loop) return;
    const root = this.root;
    const declared =
      root instanceof ProgramRun
        ? root.declarations.resources.all.findLast(({ address }) => loop.includes(formatLocalResource(address)))
        : undefined;
    const detail =
      `An instance of ${loop[0]} depends on another instance of it${loop.length > 1 ? `, by way of ${loop.slice(1).join(", ")}` : ""}. ` +
      "State records dependencies without keys, so nothing could delete these in a safe order. Give them different names in place of different keys.";
    fail(
      "Instances depend on each other",
      detail,
      declared && root instanceof ProgramRun ? root.resolver.place(declared.site) : undefined,
    );
  }
}

/** Each instance of a called HCL module reports on the same declarations. */
function mergeChecks(results: readonly CheckResult[]): CheckResult[] {
  const merged = new Map<string, CheckResult>();
  for (const result of results) {
    const earlier = merged.get(result.address);
    const status = worstOf([result.status, earlier?.status ?? "pass"]);
    merged.set(result.address, { ...result, status, instances: [...(earlier?.instances ?? []), ...result.instances] });
  }
  return [...merged.values()];
}
