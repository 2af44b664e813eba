import { formatInstance, type InstanceAddress, moduleNames } from "../../addresses/resource.ts";
import { targetOfInstance } from "../../addresses/target.ts";
import { error, fail, TufaError } from "../../diagnostics/diagnostic.ts";
import type { Range } from "../../diagnostics/range.ts";
import { PLANNING } from "../../engine/purpose.ts";
import { isPartial } from "../../engine/selection.ts";
import type { OutputGoal, ProviderGoal, Subject } from "../../engine/source.ts";
import type { Expression } from "../../hcl/ast.ts";
import type { CheckResult } from "../../state/state.ts";
import { reachable } from "../../support/cycles.ts";
import { didYouMean } from "../../support/suggest.ts";
import { objectValue, type Value } from "../../values/value.ts";
import type { ModuleTracer, Tracing } from "../tree/derivation.ts";
import {
  type DeclaredRemoval,
  type Invocation,
  joinDependencies,
  type ModuleRun,
  type Placement,
  type RecordedObject,
  type RemovalTarget,
  type Traced,
} from "../tree/module.ts";
import type { ModuleTree } from "../tree/module-tree.ts";
import type { Graph } from "./graph/graph.ts";
import { linksIn } from "./graph/link.ts";
import { providerIn } from "./graph/providers.ts";
import { belongsToCheck, predecessors } from "./graph/vertex.ts";
import { forceEach, forceWhole } from "./run/calls.ts";
import { CheckLog } from "./run/check-log.ts";
import { computeVertex } from "./run/compute.ts";
import { GraphEvaluation } from "./run/evaluation.ts";
import type { GoalOf } from "./run/functions.ts";
import { NO_TARGET } from "./run/import-log.ts";
import { requireImportTargets } from "./run/imports.ts";
import { ModuleInstance } from "./run/module-instance.ts";
import { providerGoal, writtenGoals } from "./run/provider-goals.ts";
import { foreseenSubject, placementOf, removalOf, writtenProvider } from "./run/removal.ts";
import { HclTracer } from "./trace/hcl-tracer.ts";

/** One instance of an HCL module, and the HCL below it. */
export class HclRun implements ModuleRun {
  private starting: Promise<ModuleInstance> | undefined;
  private started: ModuleInstance | undefined;
  private running: Promise<void> | undefined;

  constructor(
    private readonly tree: ModuleTree,
    private readonly invocation: Invocation,
    private readonly graph: () => Promise<Graph>,
  ) {}

  root(): Promise<ModuleInstance> {
    this.starting ??= this.tree.host.failures.guard(this.start());
    return this.starting;
  }

  run(): Promise<void> {
    this.running ??= this.root().then((root) => {
      requireImportTargets(root);
      return root.evaluation.isOnDemand ? checkVariables(root) : forceSelected(root);
    });
    return this.running;
  }

  async output(name: string, range?: Range): Promise<Traced> {
    const root = await this.root();
    const vertex = root.graph.vertices.get(`output ${name}`);
    if (!vertex) {
      const advice = didYouMean(name, root.graph.node.module.outputs.keys());
      fail("Unsupported attribute", `This module has no output "${name}".${advice}`, range);
    }
    return { value: await root.require(vertex), dependencies: await root.evaluation.dependenciesOf(vertex) };
  }

  async whole(): Promise<Traced> {
    const root = await this.root();
    const { graph } = root.evaluation;
    await forceWhole(root);
    const names = [...root.graph.node.module.outputs.keys()];
    const outputs = await Promise.all(names.map(async (name) => [name, (await this.output(name)).value] as const));
    const members = graph.dependencies.ofAll(graph.vertices.filter((vertex) => !belongsToCheck(vertex)));
    const deferred = root.evaluation.host.deferrals.isActive
      ? graph.vertices.map((vertex) => root.evaluation.behind(vertex))
      : [];
    const { dependencies } = await root.evaluation.complete(joinDependencies([members, ...deferred]));
    return { value: objectValue(outputs), dependencies };
  }

  checks(): readonly CheckResult[] {
    if (!this.running || !this.started) return [];
    const { graph, checks, selected, isOnDemand, host } = this.started.evaluation;
    if (isOnDemand) return new CheckLog().results(graph.vertices, () => false);
    return checks.results(graph.vertices, (vertex) => !host.failures.any && selected.has(vertex));
  }

  tracer(tracing: Tracing): ModuleTracer | undefined {
    return this.started && !this.started.evaluation.isOnDemand ? new HclTracer(this.started, tracing) : undefined;
  }

  async placementOf(address: InstanceAddress): Promise<Placement | undefined> {
    return placementOf(await this.root(), address);
  }

  async removal(object: RemovalTarget): Promise<DeclaredRemoval> {
    return removalOf(await this.root(), object);
  }

  async providerOf(object: RecordedObject): Promise<ProviderGoal | undefined> {
    return writtenProvider(await this.root(), object);
  }

  async foresee(object: RecordedObject, provider: ProviderGoal): Promise<Subject | undefined> {
    return foreseenSubject(await this.root(), object, provider);
  }

  async defaultProvider({ address, provider: { source } }: RecordedObject): Promise<ProviderGoal | undefined> {
    const root = await this.root();
    const vertex = providerIn(root.graph, { source });
    return vertex && providerGoal(root, vertex, root.evaluation.graph.request(moduleNames(address), source));
  }

  async outputs(): Promise<ReadonlyMap<string, OutputGoal>> {
    const root = await this.root();
    const { host, selected } = root.evaluation;
    const wanted = [...root.graph.vertices.values()]
      .filter((vertex) => vertex.kind === "output")
      .filter((vertex) => selected.has(vertex));
    await host.failures.settle(wanted.map((vertex) => root.force(vertex)));
    const outputs = new Map<string, OutputGoal>();
    for (const vertex of wanted) {
      const { name, sensitive, deprecated } = vertex.declaration;
      const value = root.values.get(vertex);
      if (value) outputs.set(name, { value, sensitive, deprecated });
    }
    return outputs;
  }

  async evaluate(expression: Expression): Promise<Value> {
    const root = await this.root();
    await root.follow(linksIn(root.graph, [expression]));
    return root.evaluate(expression);
  }

  private async start(): Promise<ModuleInstance> {
    const graph = await this.graph();
    const caller = this.invocation.path.length > 0 ? this.invocation : undefined;
    if (caller) for (const flows of [graph.secretFlows, graph.handedFlows]) flows?.fromCaller(graph.root);
    const goalOf: GoalOf = async (vertex) =>
      providerGoal(await this.root(), vertex, graph.request(vertex.module.node.path, vertex.source));
    this.started = new ModuleInstance(new GraphEvaluation(this.tree, graph, caller, goalOf), graph.root, computeVertex);
    return this.started;
  }
}

async function forceSelected(root: ModuleInstance): Promise<void> {
  const { graph, host, imports, tree } = root.evaluation;
  const { failures } = host;
  await failures.settle([forceEach(root, (vertex) => !belongsToCheck(vertex))]);
  if (graph.vertices.some(belongsToCheck)) await failures.settle([forceEach(root, belongsToCheck)]);
  if (host.purpose === "validate") await failures.settle(writtenGoals(root).map((goal) => host.validateProvider(goal)));
  for (const { address, declaration } of failures.any ? [] : imports.unclaimed()) {
    const placement = await placementOf(root, address);
    if (host.deferrals.covers(targetOfInstance(address))) continue;
    if (!placement || !tree.selector.selects(address, placement)) continue;
    const detail = `There is no instance ${formatInstance(address)} to import into.`;
    failures.add(new TufaError([error(NO_TARGET, detail, declaration.range)]));
  }
}

/** Those of the root; and in a whole run, those that modules validate, as far as no resource is behind them. */
async function checkVariables(root: ModuleInstance): Promise<void> {
  const { graph, host } = root.evaluation;
  if (!PLANNING.has(host.purpose)) return;
  const own = [...root.graph.vertices.values()].filter(({ kind }) => kind === "variable");
  const validated = graph.vertices.filter(
    (vertex) =>
      vertex.kind === "variable" &&
      vertex.declaration.validations.length > 0 &&
      graph.dependencies.of(vertex).length === 0,
  );
  const needed = reachable(isPartial(host.selection) ? [] : validated, predecessors);
  await host.failures.settle([...own.map((vertex) => root.force(vertex)), forceEach(root, () => true, needed)]);
}
