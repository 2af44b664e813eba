import type { InstanceAddress } from "../../addresses/resource.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import type { Range } from "../../diagnostics/range.ts";
import { APPLYING } from "../../engine/purpose.ts";
import type { Host, ProviderGoal, Removal, RunResult } from "../../engine/source.ts";
import { didYouMean } from "../../support/suggest.ts";
import { objectValue } from "../../values/value.ts";
import { type Leaving, type ModuleRun, shapesRemovals, type Traced } from "../nesting.ts";
import { belongsToCheck, type ModuleGraph, programAround } from "./graph/vertex.ts";
import { forceWhole, instanceAt } from "./run/calls.ts";
import { configuredProvider, declaredProvider, detailsOf } from "./run/departure.ts";
import type { Evaluation } from "./run/evaluation.ts";

/** One instance of an HCL module, and the HCL below it, in a tree that has programs too. */
export class HclRun implements ModuleRun {
  /** Once it has run. */
  result: RunResult | undefined;
  private starting: Promise<Evaluation> | undefined;
  private started: Evaluation | undefined;
  private running: Promise<void> | undefined;

  constructor(
    private readonly host: Host,
    private readonly start: () => Promise<Evaluation>,
  ) {}

  async evaluation(): Promise<Evaluation> {
    this.starting ??= this.host.failures.guard(this.start());
    this.started = await this.starting;
    return this.started;
  }

  run(): Promise<void> {
    this.running ??= this.evaluation().then(async (evaluation) => {
      this.result = await evaluation.run();
    });
    return this.running;
  }

  async output(name: string, range?: Range): Promise<Traced> {
    const evaluation = await this.evaluation();
    const { root, graph } = evaluation;
    const vertex = root.graph.vertices.get(`output ${name}`);
    if (!vertex) {
      const advice = didYouMean(name, root.graph.node.module.outputs.keys());
      fail("Unsupported attribute", `This module has no output "${name}".${advice}`, range);
    }
    const value = await root.force(vertex);
    const { dependencies } = await evaluation.complete({ dependencies: graph.dependencies.of(vertex), waitFor: [] });
    return { value, dependencies };
  }

  async whole(): Promise<Traced> {
    const evaluation = await this.evaluation();
    const { root, graph } = evaluation;
    await forceWhole(root);
    const names = [...root.graph.node.module.outputs.keys()];
    const outputs = await Promise.all(names.map(async (name) => [name, (await this.output(name)).value] as const));
    const members = graph.dependencies.ofAll(graph.vertices.filter((vertex) => !belongsToCheck(vertex)));
    const { dependencies } = await evaluation.complete({ dependencies: members, waitFor: [] });
    return { value: objectValue(outputs), dependencies };
  }

  async removal(object: Leaving): Promise<Partial<Removal>> {
    const evaluation = await this.evaluation();
    const own = await detailsOf(evaluation, object);
    const program = programAround(evaluation.graph.root, object.address.module);
    if (!program) return { ...own, provider: await declaredProvider(evaluation, object) };
    if (APPLYING.has(this.host.purpose) && !shapesRemovals(program.node) && followsResources(evaluation, program))
      return own;
    const inner = await (await this.program(program, object.address))?.removal(object);
    return { ...own, ...inner, forget: own.forget || inner?.forget, provision: inner?.provision ?? own.provision };
  }

  async providerOf(object: Parameters<ModuleRun["providerOf"]>[0]): Promise<ProviderGoal | undefined> {
    const evaluation = await this.evaluation();
    const program = programAround(
      evaluation.graph.root,
      object.provider.module.map((name) => ({ name })),
    );
    if (!program) return configuredProvider(evaluation, object);
    return (await this.program(program, object.address))?.providerOf(object);
  }

  selects(address: InstanceAddress): boolean {
    const evaluation = this.started;
    return evaluation !== undefined && (evaluation.bridge?.selects(address) ?? evaluation.selected.admits(address));
  }

  dependenciesOf(name: string): readonly string[] {
    return this.started?.bridge?.fillIn(this.started.graph.dependencies.ofName(name)) ?? [];
  }

  private async program(program: ModuleGraph, { module }: InstanceAddress): Promise<ModuleRun | undefined> {
    const { root, bridge } = await this.evaluation();
    const instance = await instanceAt(root, module.slice(0, program.node.path.length));
    return instance?.graph === program ? bridge?.program(instance) : undefined;
  }
}

function followsResources({ graph }: Evaluation, program: ModuleGraph): boolean {
  return graph.dependencies.ofAll([...program.vertices.values()]).length > 0;
}
