import type { InstanceAddress } from "../../../addresses/resource.ts";
import { BLOCKED } from "../../../engine/failures.ts";
import { APPLYING, ON_DEMAND, PLANNING } from "../../../engine/purpose.ts";
import { EVERYTHING, isPartial } from "../../../engine/selection.ts";
import type { Host, OutputGoal, RunResult } from "../../../engine/source.ts";
import type { Expression } from "../../../hcl/ast.ts";
import { reachable } from "../../../support/cycles.ts";
import { nullValue, type Value } from "../../../values/value.ts";
import type { Invocation, Nest, Prelude } from "../../nesting.ts";
import type { Graph } from "../graph/graph.ts";
import { linksIn } from "../graph/link.ts";
import { type Selected, select } from "../graph/select.ts";
import { belongsToCheck, predecessors, type Vertex } from "../graph/vertex.ts";
import type { HclOptions } from "../options.ts";
import { RemovedBlocks } from "../removals.ts";
import { Awaited } from "./awaited.ts";
import { computeCall, computeGather, forceEach } from "./calls.ts";
import { CheckLog } from "./check-log.ts";
import { Contributors } from "./contributors.ts";
import { Functions } from "./functions.ts";
import { computeImport, Imports } from "./imports.ts";
import { InstanceBudget } from "./instance-budget.ts";
import { LanguageBridge } from "./language-bridge.ts";
import { ModuleInstance } from "./module-instance.ts";
import { computeCheck, computeOutput, computeVariable } from "./named-values.ts";
import { ProviderGoals } from "./provider-goals.ts";
import { computeResource } from "./resource.ts";

/** One pass over a configuration, for one phase. */
export class Evaluation {
  readonly selected: Selected;
  /** The resources that are replaced by creating first. */
  readonly createFirst: ReadonlySet<string>;
  /** Nothing is evaluated until somebody needs it, and no condition is tried. */
  readonly isOnDemand: boolean;
  readonly functions: Functions;
  readonly removals: RemovedBlocks;
  readonly awaited: Awaited;
  readonly providers = new ProviderGoals(this);
  readonly imports = new Imports();
  readonly budget = new InstanceBudget();
  readonly checks = new CheckLog();
  readonly changed = new Contributors();
  readonly root: ModuleInstance;
  /** Absent in a tree that is HCL throughout. */
  readonly bridge: LanguageBridge | undefined;

  constructor(
    readonly options: HclOptions,
    readonly host: Host,
    readonly graph: Graph,
    nest?: Nest,
    caller?: Invocation,
  ) {
    this.isOnDemand = ON_DEMAND.has(host.purpose);
    // The engine chooses what a destroy takes, and its providers may need any value.
    this.selected = select(graph, this.isOnDemand ? EVERYTHING : host.selection);
    this.createFirst = graph.dependencies.createFirst(this.selected.has);
    this.functions = new Functions(options, host, graph);
    this.removals = new RemovedBlocks(graph.root.node);
    this.awaited = new Awaited(graph, host.instances);
    this.bridge = nest && new LanguageBridge(this, nest, caller);
    this.root = new ModuleInstance(this, graph.root);
  }

  /** What the vertex links to has been evaluated. */
  compute(instance: ModuleInstance, vertex: Vertex): Promise<Value> {
    if (this.graph.faulty.has(vertex)) return Promise.reject(BLOCKED);
    switch (vertex.kind) {
      case "variable":
        return computeVariable(instance, vertex);
      case "local":
        return instance.evaluate(vertex.declaration.expression);
      case "output":
        return computeOutput(instance, vertex);
      case "resource":
        return computeResource(instance, vertex);
      case "call":
        return computeCall(instance, vertex);
      case "gather":
        return computeGather(instance, vertex);
      case "check":
        return computeCheck(instance, vertex);
      case "import":
        return computeImport(instance, vertex);
      case "program":
        return Promise.resolve(this.bridge?.program(instance).run()).then(() => nullValue());
      case "provider":
        return Promise.resolve(nullValue());
    }
  }

  /**
   * Whether failing to evaluate it is an error only if something needs the value. An apply may run where a file that
   * the plan read is missing, and need nothing of it. A program takes its values whether it needs them or not.
   */
  canDoWithout(vertex: Vertex): boolean {
    if (!APPLYING.has(this.host.purpose) || this.bridge) return false;
    if (vertex.kind === "variable") return vertex.declaration.validations.length === 0;
    if (vertex.kind !== "output") return vertex.kind === "local" || vertex.kind === "gather";
    const { name, preconditions } = vertex.declaration;
    return preconditions.length === 0 && (vertex.module.entry !== undefined || this.host.knownOutputs.has(name));
  }

  /** What the graph says that something comes after, with what programs add to it. */
  async complete(prelude: Prelude): Promise<Prelude> {
    return this.bridge ? this.bridge.complete(prelude) : prelude;
  }

  /** Whether an instance that has been reached is left alone. A program can reach any, whatever the graph selects. */
  skips(address: InstanceAddress, dependencies: readonly string[]): boolean {
    if (!this.bridge) return !this.selected.admits(address);
    return this.selected.passesOver(address) || this.bridge.nest.isExcluded(address, dependencies);
  }

  async run(): Promise<RunResult> {
    const { host, root } = this;
    const { failures } = host;
    if (this.isOnDemand) {
      if (PLANNING.has(host.purpose)) await failures.settle(this.checkVariables());
      return { outputs: new Map(), checks: new CheckLog().results(this.graph.vertices, () => false) };
    }

    await failures.settle([forceEach(root, (vertex) => !belongsToCheck(vertex))]);
    if (this.graph.vertices.some(belongsToCheck)) await failures.settle([forceEach(root, belongsToCheck)]);
    if (host.purpose === "validate")
      await failures.settle(this.providers.written().map((goal) => host.validateProvider(goal)));
    if (!failures.any) await failures.settle([this.requireImportsClaimed()]);
    return {
      outputs: this.outputs(),
      checks: this.checks.results(this.graph.vertices, (vertex) => !failures.any && this.selected.has(vertex)),
      contributors: (outputs) => {
        for (const vertex of outputs.flatMap((name) => root.graph.vertices.get(`output ${name}`) ?? []))
          this.changed.add(root, vertex);
        return this.changed.trace();
      },
    };
  }

  /** Evaluates an expression from outside the configuration in the root module. */
  async evaluate(expression: Expression): Promise<Value> {
    await this.root.follow(linksIn(this.graph.root, [expression]));
    return this.root.evaluate(expression);
  }

  /** The root outputs that do not fail. */
  async evaluateOutputs(): Promise<Map<string, OutputGoal>> {
    const outputs = [...this.root.graph.vertices.values()].filter(({ kind }) => kind === "output");
    await this.host.failures.settle(outputs.map((vertex) => this.root.force(vertex)));
    return this.outputs();
  }

  /** Those of the root; and in a whole run, those that modules validate, as far as no resource is behind them. */
  private checkVariables(): Promise<unknown>[] {
    const { root, graph, host } = this;
    const own = [...root.graph.vertices.values()].filter(({ kind }) => kind === "variable");
    const validated = graph.vertices.filter(
      (vertex) =>
        vertex.kind === "variable" &&
        vertex.declaration.validations.length > 0 &&
        graph.dependencies.of(vertex).length === 0,
    );
    const needed = reachable(isPartial(host.selection) ? [] : validated, predecessors);
    return [...own.map((vertex) => root.force(vertex)), forceEach(root, () => true, needed)];
  }

  private async requireImportsClaimed(): Promise<void> {
    this.imports.requireClaimed((address) => this.selected.admits(address));
  }

  private outputs(): Map<string, OutputGoal> {
    const outputs = new Map<string, OutputGoal>();
    for (const [vertex, value] of this.root.values) {
      if (vertex.kind !== "output") continue;
      const { name, sensitive, deprecated } = vertex.declaration;
      outputs.set(name, { value, sensitive, deprecated });
    }
    return outputs;
  }
}
