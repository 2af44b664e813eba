import { parseVersion } from "../../../addresses/version.ts";
import { parseProviderConstraints, satisfies } from "../../../addresses/version-constraints.ts";
import { type ModuleNode, moduleAt } from "../../../config/module-node.ts";
import { providerRequirements } from "../../../config/requirements.ts";
import { TufaError } from "../../../diagnostics/diagnostic.ts";
import type { Host } from "../../../engine/source.ts";
import type { ProviderRequest } from "../../../providers/provider.ts";
import { requestIdentity } from "../../../providers/request-name.ts";
import { cached } from "../../../support/memoize.ts";
import { declaredPath, type Invocation, localProviderName } from "../../tree/module.ts";
import type { SourceOptions } from "../../tree/options.ts";
import { buildGraph, type Graph } from "./graph.ts";

/** The graphs of a tree: one for the root module, and one for each HCL module that a program calls. */
export class Graphs {
  private readonly built = new Map<ModuleNode, Map<string, Promise<Graph>>>();

  constructor(private readonly options: SourceOptions) {}

  /** Instances that run the same providers share one. Validation goes on past bad references, to report the rest. */
  async of(invocation: Invocation, host: Host): Promise<Graph> {
    const { node } = invocation;
    const inherited = requestsInheritedBy(invocation);
    const key = [...inherited.values()].map(requestIdentity).join();
    const graphs = cached(this.built, node, () => new Map());
    const graph = await cached(graphs, key, () =>
      buildGraph(node, this.requestsOf(node, inherited), this.options, host),
    );
    if (graph.errors.length === 0) return graph;
    if (host.purpose !== "validate") throw new TufaError(graph.errors);
    host.failures.add(new TufaError(graph.errors));
    return graph;
  }

  private requestsOf(root: ModuleNode, inherited: ReadonlyMap<string, ProviderRequest>): Graph["request"] {
    const known = new Map<string, ProviderRequest>();
    return (path, source) => {
      const node = moduleAt(root, path.slice(root.path.length));
      const version = this.options.versionFor(node || root.caller ? declaredPath(node ?? root) : path, source);
      const key = `${source} ${version}`;
      return cached(known, key, () => inherited.get(source) ?? { source, version });
    };
  }
}

/** An HCL module runs the calling program's version of a provider, as it would its parent's, if its constraints allow. */
function requestsInheritedBy({ node, request }: Invocation): Map<string, ProviderRequest> {
  const inherited = new Map<string, ProviderRequest>();
  if (node.path.length === 0) return inherited;
  for (const [source, written] of providerRequirements(node)) {
    const offered = request(localProviderName(node, source), source);
    const constraints = written.flatMap(({ text, range }) => parseProviderConstraints(text, range));
    if (!offered || (offered.version !== undefined && !satisfies(parseVersion(offered.version), constraints))) continue;
    if (offered.version !== undefined || offered.downloadUrl !== undefined || offered.file !== undefined)
      inherited.set(source, offered);
  }
  return inherited;
}
