import { formatKey, formatLocalResource } from "../../../addresses/resource.ts";
import { argumentReferences, blockReferences } from "../../../config/block-references.ts";
import { actionOf } from "../../../engine/outcome.ts";
import type { RelevantAttribute } from "../../../engine/plan.ts";
import type { PathStep } from "../../../values/path.ts";
import { linkOf, referencesOf } from "../graph/link.ts";
import type { Link, ResourceVertex, Vertex } from "../graph/vertex.ts";
import type { ModuleInstance } from "./module-instance.ts";

/** Traces what has changed back to the resource attributes that it was computed from, and those to theirs. */
export function contributorsOf(root: ModuleInstance, outputs: readonly string[]): RelevantAttribute[] {
  const contributors = new Contributors();
  contributors.addChanges(root);
  for (const vertex of outputs.flatMap((name) => root.graph.vertices.get(`output ${name}`) ?? []))
    contributors.add(root, vertex);
  return contributors.trace();
}

class Contributors {
  private readonly visited = new Map<ModuleInstance, Set<Vertex>>();
  private readonly queue: (readonly [ModuleInstance, Vertex])[] = [];
  private readonly found = new Map<string, RelevantAttribute>();

  addChanges(instance: ModuleInstance): void {
    for (const [vertex, outcomes] of instance.outcomes) {
      if ([...outcomes.values()].some((outcome) => actionOf(outcome) !== "no-op")) this.add(instance, vertex);
    }
    // No state holds a called module's outputs, so each of them is new in every plan.
    for (const [vertex, value] of instance.origin ? instance.values : []) {
      if (vertex.kind === "output" && value.kind !== "null") this.add(instance, vertex);
    }
    for (const { instances } of instance.calls.values()) for (const child of instances.values()) this.addChanges(child);
  }

  add(instance: ModuleInstance, vertex: Vertex): void {
    const visited = this.visited.get(instance) ?? new Set<Vertex>();
    if (!visited.has(vertex)) this.queue.push([instance, vertex]);
    this.visited.set(instance, visited.add(vertex));
  }

  trace(): RelevantAttribute[] {
    for (const [instance, vertex] of this.queue) {
      if (vertex.kind === "gather") {
        const children = instance.calls.get(vertex.call)?.instances.values() ?? [];
        for (const child of children) for (const output of vertex.outputs) this.add(child, output);
      }
      const links = vertex.links.filter((link) => vertex.kind !== "resource" || !isOnlyOrder(vertex, link));
      this.follow(instance, links);
    }
    return [...this.found.values()];
  }

  /** The list grows as resources lead to others in the same module. */
  private follow(instance: ModuleInstance, links: Link[]): void {
    for (const link of links) {
      const { vertex } = link;
      const owner = instance.ownerOf(vertex);
      if (vertex.kind !== "resource") {
        this.add(owner, vertex);
        continue;
      }
      const attribute = attributeOf(owner, vertex, link);
      const key = JSON.stringify(attribute);
      if (this.found.has(key)) continue;
      this.found.set(key, attribute);
      for (const source of sourcesOf(vertex, attribute.path[0])) links.push(source);
    }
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

/** What one argument of a resource is configured from, or all of them. */
function sourcesOf({ declaration, schema, module }: ResourceVertex, argument: PathStep | undefined): Link[] {
  const { body, count, forEach } = declaration;
  const own =
    argument === undefined
      ? blockReferences(body, schema.block).references
      : argumentReferences(body, schema.block, String(argument));
  const usesKey = own.some(({ root }) => root === "count" || root === "each");
  const all = usesKey ? [...own, ...referencesOf([count, forEach])] : own;
  return all.flatMap((reference) => linkOf(module, reference) ?? []);
}
