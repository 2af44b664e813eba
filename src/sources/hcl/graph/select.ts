import { formatConfigResource, type InstanceAddress, type ResourceAddress } from "../../../addresses/resource.ts";
import type { Target } from "../../../addresses/target.ts";
import { reachable } from "../../../engine/ordering/cycles.ts";
import type { Selection } from "../../../engine/plan.ts";
import { admits, isPartial, touches } from "../../../engine/selection.ts";
import type { Graph } from "./graph.ts";
import { predecessors, type ResourceVertex, type Vertex } from "./vertex.ts";

/** The part of a graph that `-target` or `-exclude` leaves. */
export interface Selected {
  has(vertex: Vertex): boolean;
  /** Also for an instance whose block is gone. */
  admits(address: InstanceAddress): boolean;
}

export function select(graph: Graph, selection: Selection): Selected {
  if (!isPartial(selection)) return { has: () => true, admits: () => true };
  const resources = graph.vertices.filter((vertex) => vertex.kind === "resource");
  const isTargeted = selection.targets.length > 0;
  const targets = isTargeted ? selection.targets : selection.excludes;
  const isNamed = (vertex: ResourceVertex): boolean => targets.some((target) => touches(target, addressOf(vertex)));
  const named = new Set(resources.filter(isNamed).map(({ name }) => name));

  const isExcluded = (vertex: ResourceVertex): boolean =>
    targets.some((target) => coversEveryInstance(target) && touches(target, addressOf(vertex))) ||
    graph.dependencies.of(vertex).some((name) => named.has(name));
  const seeds = resources.filter((vertex) => (isTargeted ? named.has(vertex.name) : !isExcluded(vertex)));
  const kept = new Set([...reachable<Vertex>(seeds, predecessors)].map(({ name }) => name));

  // An output is brought up to date if all the resources behind it are.
  const outputs = [...graph.root.vertices.values()].filter((vertex) => {
    const behind = vertex.kind === "output" ? graph.dependencies.of(vertex) : [];
    return behind.length > 0 && behind.every((name) => kept.has(name));
  });
  const generated = graph.vertices.filter((vertex) => vertex.kind === "import" && !vertex.target);
  const vertices = reachable<Vertex>([...seeds, ...outputs, ...generated], predecessors);
  const declared = new Set(resources.map(({ name }) => name));
  return {
    has: (vertex) => vertices.has(vertex),
    admits(address) {
      const name = formatConfigResource(address);
      if (!declared.has(name)) return admits(selection, address);
      return kept.has(name) && (!named.has(name) || admits(selection, address));
    },
  };
}

function addressOf({ module, declaration }: ResourceVertex): ResourceAddress {
  const { mode, type, name } = declaration;
  return { module: module.node.path.map((step) => ({ name: step, key: undefined })), mode, type, name };
}

function coversEveryInstance({ module, resource }: Target): boolean {
  return resource?.key === undefined && module.every((step) => step.key === undefined);
}
