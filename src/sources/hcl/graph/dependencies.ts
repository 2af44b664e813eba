import { compareStrings } from "../../../values/order.ts";
import { isCalledByProgram, predecessors, type Vertex } from "./vertex.ts";

const NONE: readonly string[] = [];
const PLACEHOLDER = "?";

/** Stands for the resources behind a value that comes from a program, until it has been evaluated. */
export function placeholderOf(vertex: Vertex): string {
  return PLACEHOLDER + vertex.name;
}

export function isPlaceholder(name: string): boolean {
  return name.startsWith(PLACEHOLDER);
}

function contributionOf(vertex: Vertex): string | undefined {
  if (vertex.kind === "resource") return vertex.name;
  const isGiven = vertex.kind === "variable" || (vertex.kind === "provider" && !vertex.declaration);
  const isForeign = vertex.kind === "gather" ? vertex.program : isGiven && isCalledByProgram(vertex.module);
  return isForeign ? placeholderOf(vertex) : undefined;
}

/** The resources behind each vertex of a graph that has no cycle. */
export class GraphDependencies {
  private readonly known = new Map<Vertex, readonly string[]>();
  private resources: ReadonlySet<string> | undefined;

  constructor(private readonly vertices: readonly Vertex[]) {}

  /** Transitive and sorted. */
  of(start: Vertex): readonly string[] {
    const stack = this.known.has(start) ? [] : [start];
    for (let vertex = stack.at(-1); vertex; vertex = stack.at(-1)) {
      const sources = this.known.has(vertex) ? [] : [...new Set(predecessors(vertex))];
      const missing = sources.filter((source) => !this.known.has(source));
      for (const source of missing) stack.push(source);
      if (missing.length > 0) continue;
      if (!this.known.has(vertex)) this.known.set(vertex, this.combine(sources));
      stack.pop();
    }
    return this.known.get(start) ?? NONE;
  }

  /** With the vertices themselves. */
  ofAll(vertices: readonly Vertex[]): readonly string[] {
    for (const vertex of vertices) this.of(vertex);
    return this.combine(vertices);
  }

  declares(name: string): boolean {
    this.resources ??= new Set(this.vertices.flatMap(({ kind, name }) => (kind === "resource" ? [name] : [])));
    return this.resources.has(name);
  }

  /** What a create-first resource depends on is create-first too, even while that resource has no instance. */
  createFirst(isSelected: (vertex: Vertex) => boolean): ReadonlySet<string> {
    const wanting = this.vertices.filter(
      (vertex) => vertex.kind === "resource" && vertex.declaration.createBeforeDestroy && isSelected(vertex),
    );
    return new Set(wanting.flatMap((vertex) => [vertex.name, ...this.of(vertex)]));
  }

  private combine(sources: readonly Vertex[]): readonly string[] {
    const lists = new Set(sources.map((source) => this.known.get(source) ?? NONE).filter((list) => list.length > 0));
    const direct = sources.flatMap((source) => contributionOf(source) ?? []);
    if (direct.length === 0 && lists.size <= 1) return [...lists][0] ?? NONE;
    return [...new Set([...direct, ...[...lists].flat()])].sort(compareStrings);
  }
}
