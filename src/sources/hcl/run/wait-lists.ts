import type { InstanceIndex } from "../../../engine/instance-index.ts";
import { reachable } from "../../../support/cycles.ts";
import { cached } from "../../../support/memoize.ts";
import type { Graph } from "../graph/graph.ts";
import { type ModuleGraph, predecessors, type ResourceVertex, type Vertex } from "../graph/vertex.ts";

/** The resources whose pending changes leave a data source or an ephemeral resource for the apply. */
export class WaitLists {
  private readonly lists = new Map<Vertex, readonly string[]>();
  private undeclared: readonly string[] | undefined;

  constructor(
    private readonly graph: Graph,
    private readonly instances: InstanceIndex,
  ) {}

  by(vertex: ResourceVertex): readonly string[] {
    return cached(this.lists, vertex, () => this.listFor(vertex));
  }

  /** By everything in a module. Unlike a resource's `depends_on`, a module's reaches through what it names. */
  within(module: ModuleGraph): readonly string[] {
    const named = explicitAround(module);
    return [...this.graph.dependencies.ofAll(named), ...this.departedBehind(named)];
  }

  /** The resources that only state has. */
  departed(): readonly string[] {
    this.undeclared ??= [...this.instances.resources()].filter((name) => !this.graph.dependencies.declares(name));
    return this.undeclared;
  }

  /** With conditions, that is all that it depends on. */
  private listFor(vertex: ResourceVertex): readonly string[] {
    const { preconditions, postconditions } = vertex.declaration;
    if (preconditions.length + postconditions.length > 0) {
      return [...this.graph.dependencies.of(vertex), ...this.departedBehind([vertex])];
    }
    const referred = vertex.links.map((link) => link.vertex).filter(({ kind }) => kind === "resource");
    return [...this.behind([...referred, ...vertex.explicit]), ...this.within(vertex.module)];
  }

  /** A resource that is named stands for itself, and anything else for all the resources behind it. */
  private behind(vertices: readonly Vertex[]): readonly string[] {
    const resources = vertices.filter(({ kind }) => kind === "resource").map(({ name }) => name);
    const others = vertices.filter(({ kind }) => kind !== "resource");
    return [...new Set([...resources, ...this.graph.dependencies.ofAll(others), ...this.departedBehind(others)])];
  }

  /** Waiting for a whole module includes the deletion of what it no longer declares. */
  departedBehind(vertices: readonly Vertex[]): readonly string[] {
    if (vertices.length === 0 || this.departed().length === 0) return [];
    const modules = [...reachable(vertices, predecessors)].filter((each) => each.kind === "gather" && each.isWhole);
    return this.departed().filter((name) => modules.some((module) => name.startsWith(`${module.name}.`)));
  }
}

/** What the `depends_on` of the calls around the module name. */
function explicitAround(module: ModuleGraph): Vertex[] {
  const named: Vertex[] = [];
  for (let call = module.entry; call; call = call.module.entry) named.push(...call.explicit);
  return named;
}
