import { formatProvider } from "../addresses/provider.ts";
import { formatConfigResource } from "../addresses/resource.ts";
import { order } from "../engine/ordering/order.ts";
import type { Task } from "../engine/ordering/task.ts";
import type { Plan } from "../engine/plan.ts";
import type { Goal } from "../engine/source.ts";
import { StateHost } from "../engine/state-host.ts";
import type { DotGraph } from "../render/dot.ts";
import { CycleError } from "../sources/hcl/graph/graph.ts";
import { predecessors, type Vertex } from "../sources/hcl/graph/vertex.ts";
import { formatObjectId, type State } from "../state/state.ts";
import type { Context } from "./context.ts";
import type { RunOptions, SavedPlan } from "./plans/plan.ts";
import { withProject, withProjectState } from "./project.ts";

interface Item {
  readonly kind: Vertex["kind"] | Task["kind"];
  readonly name: string;
}

const SHAPES: Partial<Record<Item["kind"], string>> = {
  resource: "box",
  build: "box",
  remove: "box",
  barrier: "point",
  provider: "diamond",
};

/** Spelled as the tools that draw these graphs expect. */
function idOf({ kind, name }: Item): string {
  return kind === "resource" || kind === "call" ? `[root] ${name} (expand)` : `[root] ${name}`;
}

/** What the configuration declares, and what only the state still has, each with what it depends on. */
function* itemsOf(vertices: readonly Vertex[], state: State): Generator<[Item, readonly Item[]]> {
  for (const vertex of vertices) yield [vertex, predecessors(vertex)];
  yield* leftInState(new Set(vertices.map((vertex) => vertex.name)), state);
}

/** A program has no graph until it runs, and then tells only of resources and providers. */
function* itemsOfGoals(goals: readonly Goal[], state: State): Generator<[Item, readonly Item[]]> {
  for (const { address, provider, dependencies } of goals) {
    const needed = dependencies.map((name): Item => ({ kind: "resource", name }));
    const configuration: Item = { kind: "provider", name: formatProvider({ ...provider.address, key: undefined }) };
    yield [{ kind: "resource", name: formatConfigResource(address) }, [configuration, ...needed]];
  }
  yield* leftInState(new Set(goals.map(({ address }) => formatConfigResource(address))), state);
}

function* leftInState(declared: ReadonlySet<string>, state: State): Generator<[Item, readonly Item[]]> {
  const stored = new Set(state.objects().map(({ address }) => formatConfigResource(address)));
  for (const { address, provider, dependencies } of state.objects()) {
    const name = formatConfigResource(address);
    if (declared.has(name)) continue;
    const needed = dependencies
      .filter((other) => stored.has(other))
      .map((other): Item => ({ kind: "resource", name: other }));
    const configuration: Item = { kind: "provider", name: formatProvider({ ...provider, key: undefined }) };
    yield [{ kind: "resource", name }, [configuration, ...needed]];
  }
}

function draw(items: Iterable<[Item, readonly Item[]]>): DotGraph {
  const nodes = new Map<string, DotGraph["nodes"][number]>();
  const edges = new Map<string, DotGraph["edges"][number]>();
  const add = (item: Item): string => {
    const id = idOf(item);
    nodes.set(id, { id, label: item.name, shape: SHAPES[item.kind] ?? "note" });
    return id;
  };
  for (const [item, needs] of items) {
    const from = add(item);
    for (const to of needs.map(add)) if (to !== from) edges.set(`${from}\n${to}`, { from, to });
  }
  return { nodes: [...nodes.values()], edges: [...edges.values()] };
}

function drawCycle({ vertices, loop }: CycleError, state: State): DotGraph {
  const ids = loop.map(idOf);
  const next = new Map(ids.map((id, index) => [id, ids[(index + 1) % ids.length]]));
  const { nodes, edges } = draw(itemsOf(vertices, state));
  return { nodes, edges: edges.map((edge) => ({ ...edge, highlighted: next.get(edge.from) === edge.to })) };
}

interface GraphOptions extends RunOptions {
  /** A cycle is an error. Before that is thrown, this gets the graph with the cycle's edges highlighted. */
  onCycle?(graph: DotGraph): void;
}

/** Of the configuration and state as they are, or as a saved plan holds them. */
export function dependencyGraph(context: Context, options: GraphOptions, saved?: SavedPlan): Promise<DotGraph> {
  const replay = saved && { snapshot: saved.snapshot, values: saved.variables };
  return withProject(context, { ...options, ...replay, unset: "unknown" }, async (project) => {
    const state =
      saved?.plan.priorState ??
      (await withProjectState(context, project, { ...options, isRun: false }, (opened) => opened.state));
    const host = new StateHost(project.runtime, state);
    const { source } = project;
    const building = source.graph?.(host)?.catch((cause: unknown) => {
      if (cause instanceof CycleError) options.onCycle?.(drawCycle(cause, state));
      throw cause;
    });
    if (!building) {
      await source.run(host).finished;
      host.failures.throwIfAny();
      return draw(itemsOfGoals(host.goals, state));
    }
    const graph = await host.failures.guard(building).catch(() => undefined);
    host.failures.throwIfAny();
    return draw(itemsOf(graph?.vertices ?? [], state));
  });
}

/** The operations of a plan, each with those that it waits for. A point stands for a wait on many. */
export function applyGraph(plan: Plan): DotGraph {
  const tasks = order(plan.changes, plan.priorState);
  const numbers = new Map(tasks.map((task, index) => [task, index]));
  const itemOf = (task: Task): Item => {
    const { kind, change } = task;
    if (!change) return { kind, name: `wait ${numbers.get(task)}` };
    return { kind, name: formatObjectId(change) + (kind === "remove" ? " (destroy)" : "") };
  };
  return draw(tasks.map((task) => [itemOf(task), [...task.waits.keys()].map(itemOf)]));
}
