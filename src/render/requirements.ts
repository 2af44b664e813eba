import { formatConstraints, parseProviderConstraints } from "../addresses/version-constraints.ts";
import type { ModuleNode } from "../config/declarations.ts";
import { programRequests, providerRequirements } from "../config/requirements.ts";
import { followsLockFile } from "../providers/provider.ts";
import { defaultProviderName, requestKey } from "../providers/request-name.ts";
import { sortedMap } from "../values/order.ts";

function branches(node: ModuleNode): string[] {
  const own = sortedMap(providerRequirements({ ...node, children: new Map() }));
  const providers = [...own].map(([source, versions]) => {
    const constraints = formatConstraints(versions.flatMap(({ text, range }) => parseProviderConstraints(text, range)));
    return [`provider[${source}] ${constraints}`.trimEnd()];
  });
  const requests = programRequests({ ...node, children: new Map() }).filter(
    (request) => !followsLockFile(request) || request.parameterization,
  );
  providers.push(
    ...requests.map((request) => [
      `provider[${request.source}] ${requestKey(request)} (${defaultProviderName(request)})`,
    ]),
  );
  const modules = [...sortedMap([...node.children])].map(([name, child]) => [`module.${name}`, ...branches(child)]);
  return [...providers, ...modules].flatMap(([label, ...below], index, siblings) => {
    const [joint, stem] = index === siblings.length - 1 ? ["└── ", "    "] : ["├── ", "│   "];
    return [joint + label, ...below.map((line) => stem + line)];
  });
}

/** The tree of modules with the providers that each needs, and then those that the state needs. */
export function renderRequirements(root: ModuleNode, inState: readonly string[]): string {
  const tree = ["", "Providers required by configuration:", ".", ...branches(root), ""];
  const stored = inState.flatMap((source) => [`    provider[${source}]`, ""]);
  return `${[...tree, ...(stored.length > 0 ? ["Providers required by state:", "", ...stored] : [])].join("\n")}\n`;
}
