import { TufaError } from "../../diagnostics/diagnostic.ts";
import type { Host, Move, OutputGoal, Run, Source } from "../../engine/source.ts";
import type { State } from "../../state/state.ts";
import type { Invocation, Nest } from "../nesting.ts";
import { buildGraph, type Graph } from "./graph/graph.ts";
import { movesOf, refuseStillDeclared } from "./moves.ts";
import type { HclOptions } from "./options.ts";
import { removalOf } from "./run/departure.ts";
import { Evaluation } from "./run/evaluation.ts";

/** A tree of HCL modules, as a source of goals. */
export class HclSource implements Source {
  private builtGraph: Promise<Graph> | undefined;

  constructor(private readonly options: HclOptions) {}

  async moves(state: State): Promise<readonly Move[]> {
    refuseStillDeclared(this.options.root);
    return movesOf(this.options.root, state);
  }

  async graph(host: Host): Promise<Graph> {
    this.builtGraph ??= buildGraph(this.options, host);
    const graph = await this.builtGraph;
    if (graph.errors.length === 0) return graph;
    if (host.purpose !== "validate") throw new TufaError(graph.errors);
    host.failures.add(new TufaError(graph.errors));
    return graph;
  }

  async evaluation(host: Host, nest?: Nest, caller?: Invocation): Promise<Evaluation> {
    return new Evaluation(this.options, host, await this.graph(host), nest, caller);
  }

  async outputs(host: Host): Promise<ReadonlyMap<string, OutputGoal>> {
    return (await this.evaluation(host)).evaluateOutputs();
  }

  run(host: Host): Run {
    const starting = host.failures.guard(this.evaluation(host));
    let started: Evaluation | undefined;
    const finished = starting.then(
      (evaluation) => {
        started = evaluation;
        return evaluation.run();
      },
      () => ({ outputs: new Map(), checks: [] }),
    );
    return {
      finished,
      removal: async (object) => removalOf(await starting, object),
      selects: (address, provider) => started?.selected.admits(address, provider) ?? false,
      dependenciesOf: (name) => started?.graph.dependencies.ofName(name) ?? [],
    };
  }
}
