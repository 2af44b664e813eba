import { formatKey, formatLocalResource } from "../../../addresses/resource.ts";
import type { RelevantAttribute } from "../../../engine/plan.ts";
import type { Link, ResourceVertex, Vertex } from "../graph/vertex.ts";
import type { ModuleInstance } from "./module-instance.ts";

/** Traces what has changed back to the resource attributes that it was computed from. */
export class Contributors {
  readonly #visited = new Map<ModuleInstance, Set<Vertex>>();
  readonly #queue: (readonly [ModuleInstance, Vertex])[] = [];

  add(instance: ModuleInstance, vertex: Vertex): void {
    const visited = this.#visited.get(instance) ?? new Set<Vertex>();
    if (!visited.has(vertex)) this.#queue.push([instance, vertex]);
    this.#visited.set(instance, visited.add(vertex));
  }

  trace(): RelevantAttribute[] {
    const found = new Map<string, RelevantAttribute>();
    for (const [instance, vertex] of this.#queue) {
      if (vertex.kind === "gather") {
        const children = instance.calls.get(vertex.call)?.instances.values() ?? [];
        for (const child of children) for (const output of vertex.outputs) this.add(child, output);
      }
      for (const link of vertex.links) {
        const owner = instance.ownerOf(link.vertex);
        if (link.vertex.kind !== "resource") this.add(owner, link.vertex);
        else if (vertex.kind !== "resource" || !isOnlyOrder(vertex, link)) {
          const attribute = attributeOf(owner, link.vertex, link);
          found.set(JSON.stringify(attribute), attribute);
        }
      }
    }
    return [...found.values()];
  }
}

function isOnlyOrder({ explicit }: ResourceVertex, { vertex, rest }: Link): boolean {
  return rest.length === 0 && explicit.includes(vertex);
}

function attributeOf(owner: ModuleInstance, { declaration }: ResourceVertex, { rest }: Link): RelevantAttribute {
  const resource = owner.nameOf(formatLocalResource(declaration));
  if (!declaration.count && !declaration.forEach) return { resource, path: rest };
  return { resource: resource + formatKey(rest[0]), path: rest.slice(1) };
}
