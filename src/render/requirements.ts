import { formatConstraints, parseProviderConstraints } from "../addresses/version-constraints.ts";
import type { ModuleNode } from "../config/module-node.ts";
import { programRequests, providerRequirements } from "../config/requirements.ts";
import { defaultProviderName, requestIdentity, requestKey } from "../providers/request-name.ts";
import type { TestFileNeeds } from "../testing/files/needs.ts";
import { sortedMap } from "../values/order.ts";

/** A label, then the lines below it. */
type Branch = readonly string[];

function draw(branches: readonly Branch[]): string[] {
  return branches.flatMap(([label, ...below], index) => {
    const [joint, stem] = index === branches.length - 1 ? ["└── ", "    "] : ["├── ", "│   "];
    return [joint + label, ...below.map((line) => stem + line)];
  });
}

function providerLabels(node: ModuleNode): string[] {
  const alone = { ...node, children: new Map() };
  const requests = new Map(programRequests(alone).map((request) => [requestIdentity(request), request]));
  if (requests.size > 0) {
    return [...requests.values()].map(
      (request) => `provider[${request.source}] ${requestKey(request)} (${defaultProviderName(request)})`,
    );
  }
  return [...sortedMap(providerRequirements(alone))].map(([source, versions]) => {
    const constraints = formatConstraints(versions.flatMap(({ text, range }) => parseProviderConstraints(text, range)));
    return `provider[${source}] ${constraints}`.trimEnd();
  });
}

function moduleLines(node: ModuleNode, tests: readonly TestFileNeeds[] = []): string[] {
  const providers = providerLabels(node).map((label) => [label]);
  const modules = [...sortedMap([...node.children])].map(([name, child]) => [`module.${name}`, ...moduleLines(child)]);
  return draw([...providers, ...tests.map(testBranch), ...modules]);
}

function testBranch({ file, providers, runs }: TestFileNeeds): Branch {
  const sources = [...new Set(providers.map(({ source }) => source))].sort();
  const below = [
    ...sources.map((source) => [`provider[${source}]`]),
    ...runs.map(({ name, module }) => [`run.${name}`, ...moduleLines(module)]),
  ];
  return [`test.${file.replace(/\.tftest\.hcl$/, "").replaceAll("/", ".")}`, ...draw(below)];
}

/** The tree of modules and test files with the providers that each needs, and then those that the state needs. */
export function renderRequirements(
  root: ModuleNode,
  tests: readonly TestFileNeeds[],
  inState: readonly string[],
): string {
  const tree = ["", "Providers required by configuration:", ".", ...moduleLines(root, tests), ""];
  const stored = inState.flatMap((source) => [`    provider[${source}]`, ""]);
  return `${[...tree, ...(stored.length > 0 ? ["Providers required by state:", "", ...stored] : [])].join("\n")}\n`;
}
