import { parseVersion } from "../../addresses/version.ts";
import { parseProviderConstraints, satisfies } from "../../addresses/version-constraints.ts";
import { type ModuleNode, moduleAt } from "../../config/declarations.ts";
import { providerRequirements } from "../../config/requirements.ts";
import type { ProviderRequest } from "../../providers/provider.ts";
import { requestIdentity } from "../../providers/request-name.ts";
import type { HclOptions } from "../hcl/options.ts";
import { localProviderName } from "../hcl/run/language-bridge.ts";
import { HclSource } from "../hcl/source.ts";
import type { Invocation } from "../nesting.ts";

/** The modules under the names that programs call them by. It serves every phase. */
export class Tree {
  private readonly renamed = new Map<string, ModuleNode>();
  private readonly sources = new Map<ModuleNode, Map<string, HclSource>>();

  constructor(readonly options: HclOptions) {}

  calledAs(node: ModuleNode, path: readonly string[]): ModuleNode {
    const key = `${declaredPath(node).join(".")} ${path.join(".")}`;
    const known = this.renamed.get(key);
    if (known) return known;
    const children = new Map([...node.children].map(([name, child]) => [name, this.calledAs(child, [...path, name])]));
    const renamed = { ...node, path, children };
    this.renamed.set(key, renamed);
    return renamed;
  }

  /** Instances that run the same providers share one graph. */
  hclSource(invocation: Invocation): HclSource {
    const { node } = invocation;
    const inheritedRequests = requestsInheritedBy(invocation);
    const key = [...inheritedRequests.values()].map(requestIdentity).join();
    const versionFor: HclOptions["versionFor"] = (path, source) =>
      this.options.versionFor(declaredPath(moduleAt(node, path.slice(node.path.length)) ?? node), source);
    const sources = this.sources.get(node) ?? new Map<string, HclSource>();
    const source = sources.get(key) ?? new HclSource({ ...this.options, root: node, versionFor, inheritedRequests });
    this.sources.set(node, sources.set(key, source));
    return source;
  }
}

/** The names under which `init` knows the module. */
function declaredPath({ caller }: ModuleNode): readonly string[] {
  return caller ? [...caller.parent.path, caller.call.name] : [];
}

/** An HCL module runs the calling program's version of a provider, as it would its parent's, if its constraints allow. */
function requestsInheritedBy({ node, request }: Invocation): Map<string, ProviderRequest> {
  const inherited = new Map<string, ProviderRequest>();
  for (const [source, written] of providerRequirements(node)) {
    const offered = request(localProviderName(node, source), source);
    const constraints = written.flatMap(({ text, range }) => parseProviderConstraints(text, range));
    if (!offered || (offered.version !== undefined && !satisfies(parseVersion(offered.version), constraints))) continue;
    if (offered.version !== undefined || offered.downloadUrl !== undefined || offered.file !== undefined)
      inherited.set(source, offered);
  }
  return inherited;
}
