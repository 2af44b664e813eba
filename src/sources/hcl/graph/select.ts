import type { ProviderAddress } from "../../../addresses/provider.ts";
import {
  formatConfigResource,
  type InstanceAddress,
  isWithin,
  type ResourceAddress,
} from "../../../addresses/resource.ts";
import type { Target } from "../../../addresses/target.ts";
import type { Selection } from "../../../engine/plan.ts";
import { admits, isPartial, meets, touches } from "../../../engine/selection.ts";
import { reachable } from "../../../support/cycles.ts";
import { isPlaceholder, placeholderOf } from "./dependencies.ts";
import type { Graph } from "./graph.ts";
import { providerIn } from "./providers.ts";
import { graphAt, predecessors, type ResourceVertex, type Vertex } from "./vertex.ts";

/** The part of a graph that `-target` or `-exclude` leaves. */
export interface Selected {
  has(vertex: Vertex): boolean;
  /** Also for an instance whose block is gone, which goes by the provider that it was made with. */
  admits(address: InstanceAddress, provider?: ProviderAddress): boolean;
  /** Whether the targets name other instances of the resource, and not this one. */
  passesOver(address: InstanceAddress): boolean;
}

export function select(graph: Graph, selection: Selection): Selected {
  if (!isPartial(selection)) return { has: () => true, admits: () => true, passesOver: () => false };
  const resources = graph.vertices.filter((vertex) => vertex.kind === "resource");
  const isTargeted = selection.targets.length > 0;
  const targets = isTargeted ? selection.targets : selection.excludes;
  const isNamed = (vertex: ResourceVertex): boolean => targets.some((target) => touches(target, addressOf(vertex)));
  const named = new Set(resources.filter(isNamed).map(({ name }) => name));

  const followsNamed = (vertex: Vertex): boolean => graph.dependencies.of(vertex).some((name) => named.has(name));
  const isExcluded = (vertex: ResourceVertex): boolean =>
    targets.some((target) => coversEveryInstance(target) && touches(target, addressOf(vertex))) || followsNamed(vertex);
  const programs = graph.vertices.filter((vertex) =>
    isTargeted ? isTargetedProgram(vertex, targets) : vertex.kind === "program" && !followsNamed(vertex),
  );
  const chosen = resources.filter((vertex) => (isTargeted ? named.has(vertex.name) : !isExcluded(vertex)));
  const seeds = [...chosen, ...programs];
  const kept = new Set([...reachable<Vertex>(seeds, predecessors)].map(({ name }) => name));

  const isFromKeptProgram = (name: string): boolean =>
    isPlaceholder(name) &&
    (!isTargeted || programs.some((vertex) => `${name}.`.startsWith(`${placeholderOf(vertex)}.`)));

  // An output is brought up to date if all the resources behind it are.
  const outputs = [...graph.root.vertices.values()].filter((vertex) => {
    const behind = vertex.kind === "output" ? graph.dependencies.of(vertex) : [];
    return behind.length > 0 && behind.every((name) => kept.has(name) || isFromKeptProgram(name));
  });
  const generated = graph.vertices.filter((vertex) => vertex.kind === "import" && !vertex.target);
  const vertices = reachable<Vertex>([...seeds, ...outputs, ...generated], predecessors);
  return {
    has: (vertex) => vertices.has(vertex),
    passesOver: (address) => isTargeted && named.has(formatConfigResource(address)) && !admits(selection, address),
    admits(address, provider) {
      const name = formatConfigResource(address);
      if (graph.dependencies.declares(name)) return kept.has(name) && (!named.has(name) || admits(selection, address));
      return admits(selection, address) && (isTargeted || !groundsOf(graph, address, provider).some(followsNamed));
    },
  };
}

/** What an object without a block still depends on: the call of its module, and its provider's configuration. */
function groundsOf({ root }: Graph, { module }: InstanceAddress, provider: ProviderAddress | undefined): Vertex[] {
  const names = module.map(({ name }) => name);
  const configuring = provider && graphAt(root, provider.module);
  const grounds = [graphAt(root, names)?.entry, configuring && providerIn(configuring, provider)];
  return grounds.filter((vertex) => vertex !== undefined);
}

/** A program that a target reaches into, or the gathering of its outputs if a target takes in all of it. */
function isTargetedProgram(vertex: Vertex, targets: readonly Target[]): boolean {
  if (vertex.kind === "program") return targets.some((target) => meets(target, vertex.module.node.path));
  if (vertex.kind !== "gather" || !vertex.program) return false;
  const path = [...vertex.module.node.path, vertex.call.declaration.name].map((name) => ({ name }));
  return targets.some((target) => {
    const names = target.module.map(({ name }) => name);
    return !target.resource && coversEveryInstance(target) && isWithin(path, names);
  });
}

function addressOf({ module, declaration }: ResourceVertex): ResourceAddress {
  const { mode, type, name } = declaration;
  return { module: module.node.path.map((step) => ({ name: step, key: undefined })), mode, type, name };
}

function coversEveryInstance({ module, resource }: Target): boolean {
  return resource?.key === undefined && module.every((step) => step.key === undefined);
}
