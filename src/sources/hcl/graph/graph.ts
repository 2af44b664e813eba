import { hclModules, type ModuleNode } from "../../../config/module-node.ts";
import { type Diagnostic, error, fail, TufaError } from "../../../diagnostics/diagnostic.ts";
import { attempt } from "../../../diagnostics/problems.ts";
import type { Host } from "../../../engine/source.ts";
import type { ProviderRequest } from "../../../providers/provider.ts";
import type { ProviderSchema } from "../../../providers/schema.ts";
import type { Provisioner } from "../../../provisioners/provisioner.ts";
import { findProvisioner, provisionerNames } from "../../../provisioners/registry.ts";
import { findCycle } from "../../../support/cycles.ts";
import { didYouMean } from "../../../support/suggest.ts";
import type { SourceOptions } from "../../tree/options.ts";
import { declareModule } from "./declare.ts";
import { GraphDependencies } from "./dependencies.ts";
import { type LinkContext, linkVertex } from "./link.ts";
import { SecretFlows } from "./secret-flows.ts";
import { allVertices, type ModuleGraph, predecessors, type Vertex } from "./vertex.ts";

/** What refers to what in a configuration. It is built once, and serves every phase. */
export interface Graph {
  readonly root: ModuleGraph;
  readonly vertices: readonly Vertex[];
  /** Bad references. Validation passes over the `faulty` vertices that hold them, to report on the others too. */
  readonly errors: readonly Diagnostic[];
  readonly faulty: ReadonlySet<Vertex>;
  readonly dependencies: GraphDependencies;
  readonly secretFlows: SecretFlows | undefined;
  /** The same, for what is handed to a program. */
  readonly handedFlows: SecretFlows | undefined;
  readonly provisioners: ReadonlyMap<string, Provisioner>;
  /** The same object for equal requests. */
  request(module: readonly string[], source: string): ProviderRequest;
}

export async function buildGraph(
  top: ModuleNode,
  request: Graph["request"],
  options: SourceOptions,
  host: Host,
): Promise<Graph> {
  const nodes = [...hclModules(top)];
  const wanted = new Set(nodes.flatMap((node) => providerSources(node).map((source) => request(node.path, source))));
  const loading = [...wanted].map(async (each) => [each, await host.schema(each)] as const);
  const schemas = new Map(await host.failures.all(loading));
  const provisioners = await loadProvisioners(nodes);

  const errors: Diagnostic[] = [];
  const context: LinkContext = {
    request: (node, source) => request(node.path, source),
    schema: (each): ProviderSchema => schemas.get(each) ?? fail("Missing provider schema", each.source),
    attempt: (work) => attempt((problem) => errors.push(problem), work),
    report: host.report,
    deprecation: options.deprecation ?? "module:all",
    provisioners,
  };
  const root = declareModule(top, undefined, context);
  if (errors.length > 0) throw new TufaError(errors);
  const vertices = [...allVertices(root)];
  const faulty = new Set<Vertex>();
  for (const vertex of vertices) {
    const before = errors.length;
    if (vertex.kind !== "provider" || vertex.declaration) linkVertex(vertex, context);
    if (errors.length > before) faulty.add(vertex);
  }
  // A provider's configuration is evaluated on behalf of its resources, so it cannot be passed over.
  if ([...faulty].some((vertex) => vertex.kind === "provider")) throw new TufaError(errors);
  refuseCycles(vertices);
  const secretFlows = options.secrets && new SecretFlows(options.secrets.places);
  const handedFlows = options.secrets && new SecretFlows(options.secrets.handedOver);
  for (const vertex of vertices) {
    const provider = vertex.kind === "provider" ? request(vertex.module.node.path, vertex.source) : undefined;
    secretFlows?.fromSinks(vertex, provider && schemas.get(provider)?.config);
    handedFlows?.fromHandover(vertex);
  }
  const dependencies = new GraphDependencies(vertices);
  return { root, vertices, errors, faulty, dependencies, secretFlows, handedFlows, provisioners, request };
}

function providerSources({ module }: ModuleNode): string[] {
  const configured = [...module.providers.values()].map((provider) => provider.source);
  return [
    ...configured,
    ...[...module.resources.values(), ...module.actions.values()].map((user) => user.providerSource),
  ];
}

async function loadProvisioners(nodes: readonly ModuleNode[]): Promise<Map<string, Provisioner>> {
  const holders = nodes.flatMap(({ module }) => [...module.resources.values(), ...module.removed]);
  const provisioners = new Map<string, Provisioner>();
  for (const { type, range } of holders.flatMap((holder) => holder.provisioners)) {
    const detail = `There is no provisioner "${type}". Tufa has ${provisionerNames.join(", ")}.`;
    const found = provisioners.get(type) ?? (await findProvisioner(type));
    provisioners.set(
      type,
      found ?? fail("Unsupported provisioner", detail + didYouMean(type, provisionerNames), range),
    );
  }
  return provisioners;
}

/** It carries the graph, so that the cycle can be drawn. */
export class CycleError extends TufaError {
  constructor(
    diagnostic: Diagnostic,
    readonly vertices: readonly Vertex[],
    /** Each depends on the next, and the last on the first. */
    readonly loop: readonly Vertex[],
  ) {
    super([diagnostic]);
  }
}

function refuseCycles(vertices: readonly Vertex[]): void {
  const loop = findCycle(vertices, predecessors);
  if (!loop) return;
  const names = [...loop, ...loop.slice(0, 1)].map((vertex) => vertex.name);
  const detail = `Each of these depends on the next, so none can come first:\n  ${names.join("\n  ")}`;
  throw new CycleError(error(`Cycle: ${[...new Set(names)].join(", ")}`, detail, loop[0]?.range), vertices, loop);
}
