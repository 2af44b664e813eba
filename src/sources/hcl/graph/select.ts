import { coversEveryInstance } from "../../../addresses/pattern.ts";
import {
  formatModuleNames,
  moduleNames,
  pathWithoutKeys,
  type ResourceAddress,
  withinModule,
} from "../../../addresses/resource.ts";
import type { Target } from "../../../addresses/target.ts";
import { isPartial, meets, touches } from "../../../engine/selection.ts";
import { reachable } from "../../../support/cycles.ts";
import type { Dependencies } from "../../tree/module.ts";
import type { Selector } from "../../tree/selector.ts";
import { isPlaceholder, placeholderOf } from "./dependencies.ts";
import type { Graph } from "./graph.ts";
import { type ImportVertex, predecessors, type ResourceVertex, type Vertex } from "./vertex.ts";

export type VertexSet = Pick<ReadonlySet<Vertex>, "has">;

export const EVERY_VERTEX: VertexSet = { has: () => true };

/** The part of a graph that has to be evaluated for a selection. */
export function select(
  { root, vertices }: Graph,
  selector: Selector,
  dependenciesOf: (vertex: Vertex) => Dependencies,
): VertexSet {
  const { selection, isTargeted } = selector;
  if (!isPartial(selection)) return EVERY_VERTEX;
  const isSeed = (vertex: Vertex): boolean => {
    // An import without a block is an error, or stands for the block that is to be generated.
    if (vertex.kind === "import") return !vertex.target && selectsImport(selector, vertex);
    if (isTargeted)
      return vertex.kind === "resource" ? selector.names(vertex.name) : isTargetedProgram(vertex, selection.targets);
    if (vertex.kind !== "resource" && vertex.kind !== "program") return false;
    return !isWhollyExcluded(vertex, selection.excludes) && !selector.followsExcluded(dependenciesOf(vertex));
  };
  const seeds = vertices.filter(isSeed);
  const kept = new Set([...reachable<Vertex>(seeds, predecessors)].map(({ name }) => name));
  const programs = seeds.filter(({ kind }) => kind === "gather").map((vertex) => `${placeholderOf(vertex)}.`);
  const isKept = (name: string): boolean =>
    isPlaceholder(name) ? !isTargeted || programs.some((prefix) => `${name}.`.startsWith(prefix)) : kept.has(name);

  // An output is brought up to date if all the resources behind it are.
  const outputs = [...root.vertices.values()].filter((vertex) => {
    const behind = vertex.kind === "output" ? dependenciesOf(vertex) : [];
    return behind.length > 0 && behind.every(isKept);
  });
  // Whatever changes a resource must run its actions too.
  const triggers = new Map<Vertex, Vertex>(
    vertices.filter((vertex) => vertex.kind === "trigger").map((each) => [each.resource, each]),
  );
  return reachable<Vertex>([...seeds, ...outputs], (vertex) =>
    [predecessors(vertex), triggers.get(vertex) ?? []].flat(),
  );
}

export function selectsImport(selector: Selector, { declaration: { to } }: ImportVertex): boolean {
  return (
    !selector.isTargeted || selector.names(withinModule(formatModuleNames(moduleNames(to)), `${to.type}.${to.name}`))
  );
}

function isWhollyExcluded(vertex: Vertex, excludes: readonly Target[]): boolean {
  return (
    vertex.kind === "resource" &&
    excludes.some((target) => coversEveryInstance(target) && touches(target, addressOf(vertex)))
  );
}

/** A program that a target reaches into, or the gathering of its outputs if a target takes in all of it. */
function isTargetedProgram(vertex: Vertex, targets: readonly Target[]): boolean {
  if (vertex.kind === "program") return targets.some((target) => meets(target, vertex.module.node.path));
  if (vertex.kind !== "gather" || !vertex.program) return false;
  const path = [...vertex.module.node.path, vertex.call.declaration.name];
  return targets.some((target) => {
    return (
      !target.resource && coversEveryInstance(target) && target.module.length <= path.length && meets(target, path)
    );
  });
}

function addressOf({ module, declaration }: ResourceVertex): ResourceAddress {
  const { mode, type, name } = declaration;
  return { module: pathWithoutKeys(module.node.path), mode, type, name };
}
