import type { InstanceAddress } from "../../addresses/resource.ts";
import { firstProgram } from "../../config/program.ts";
import { ON_DEMAND } from "../../engine/purpose.ts";
import { admits, isPartial } from "../../engine/selection.ts";
import type { ProviderGoal, Removal, Run, RunResult, Subject } from "../../engine/source.ts";
import type { StateObject } from "../../state/state.ts";
import { mergeChecks } from "./checks.ts";
import type { Dependencies, ModuleRun, RecordedObject, RemovalTarget } from "./module.ts";
import type { ModuleTree } from "./module-tree.ts";
import { withDependencies } from "./providers.ts";
import { recordedProviderOf, refuseLostProvider } from "./removals.ts";
import { TreeTracer } from "./tree-tracer.ts";

/** One phase of a tree of modules. */
export class TreeRun implements Run {
  readonly finished: Promise<RunResult>;

  constructor(
    private readonly tree: ModuleTree,
    private readonly root: ModuleRun,
  ) {
    this.finished = this.finish();
    tree.running = this.finished;
    if (firstProgram(tree.options.root)) tree.expectLateSecrets();
  }

  /** An object without a block still depends on whatever its provider is configured from. */
  async selects(object: RecordedObject): Promise<boolean> {
    const { host, selector } = this.tree;
    const placement = await this.root.placementOf(object.address);
    if (!placement || !selector.selects(object.address, placement)) return false;
    if (placement.isDeclared || host.selection.excludes.length === 0) return true;
    const provider = await recordedProviderOf(host, this.root, object);
    return !selector.followsExcluded(provider?.dependencies ?? []);
  }

  async dependenciesOf(address: InstanceAddress): Promise<Dependencies | undefined> {
    const placement = await this.root.placementOf(address);
    if (!placement?.isDeclared) return undefined;
    return placement.isStatic || !ON_DEMAND.has(this.tree.host.purpose) ? placement.dependencies : undefined;
  }

  async foresee(object: StateObject, provider: ProviderGoal): Promise<Subject | undefined> {
    if (isPartial(this.tree.host.selection) && !(await this.surelySelects(object))) return undefined;
    return this.root.foresee ? this.root.foresee(object, provider) : { provider };
  }

  async removal(object: RemovalTarget): Promise<Removal> {
    const { host } = this.tree;
    const { after = [], ...declared } = await this.root.removal(object);
    const { provider: recorded } = object;
    const provider =
      declared.provider ?? (recorded && (await recordedProviderOf(host, this.root, { ...object, provider: recorded })));
    return { ...declared, provider: withDependencies(provider ?? refuseLostProvider(object), after) };
  }

  async confirmRemovals(): Promise<void> {
    for (const language of this.tree.languages.values()) await language.requireFinished?.();
  }

  /** What a program depends on is known only once it has run. Objects without a block may be spared. */
  private async surelySelects({ address, deposed }: StateObject): Promise<boolean> {
    const { host, selector, options } = this.tree;
    if (deposed !== undefined) return false;
    if (firstProgram(options.root)) return selector.isTargeted && admits(host.selection, address);
    const placement = await this.root.placementOf(address);
    return placement?.isDeclared === true && selector.selects(address, placement);
  }

  private async finish(): Promise<RunResult> {
    const { tree, root } = this;
    const { failures, purpose, selection } = tree.host;
    // Graphs and surveys are made of what is registered, and on demand nothing would be.
    await failures.settle([purpose === "evaluate" || purpose === "survey" ? root.whole() : root.run()]);
    const outputs = ON_DEMAND.has(purpose) ? undefined : await failures.guard(root.outputs()).catch(() => undefined);
    if (!failures.any) await failures.settle([this.finishLanguages()]);
    const hasEvaluatedAll = outputs && purpose !== "validate" && !isPartial(selection) && !failures.any;
    if (hasEvaluatedAll) tree.options.secrets?.undecided.decide();
    return {
      outputs: outputs ?? new Map(),
      checks: mergeChecks(tree.runs.flatMap((run) => run.checks())),
      moves: (state) => tree.moves.flatMap((movesIn) => movesIn(state)),
      tracer: (stored) => new TreeTracer(tree.runs, stored),
    };
  }

  private async finishLanguages(): Promise<void> {
    this.tree.refuseLoops();
    for (const language of this.tree.languages.values()) await language.finish?.();
  }
}
