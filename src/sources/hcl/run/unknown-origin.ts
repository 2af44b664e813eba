import { formatModuleNames } from "../../../addresses/resource.ts";
import type { Expression } from "../../../hcl/ast.ts";
import { formatPath, type Path } from "../../../values/path.ts";
import { childAt, type Value } from "../../../values/value.ts";
import { linksIn } from "../graph/link.ts";
import type { Vertex } from "../graph/vertex.ts";
import type { ModuleInstance } from "./module-instance.ts";

const MOST_NAMED = 3;

/** Names the attributes of resources that make expressions unknown, following them through locals and modules. */
export function unknownOrigin(instance: ModuleInstance, expressions: readonly (Expression | undefined)[]): string {
  const found = new Set<string>();
  const seen = new Map<ModuleInstance, Set<Vertex>>();
  const queue = linksIn(instance.graph, expressions).map((link) => ({ from: instance, link }));
  for (const { from, link } of queue) {
    const { vertex, rest } = link;
    const owner = from.ownerOf(vertex);
    if (!isUnknownAt(owner.values.get(vertex), rest)) continue;
    const local = vertex.name.slice(formatModuleNames(vertex.module.node.path).length).replace(/^\./, "");
    const isFromProgram = vertex.kind === "gather" ? vertex.program : vertex.kind === "variable" && !owner.origin;
    if (vertex.kind === "resource" || isFromProgram) found.add(owner.nameOf(local) + formatPath(rest));
    const visited = seen.get(owner) ?? new Set<Vertex>();
    if (vertex.kind === "resource" || visited.has(vertex)) continue;
    seen.set(owner, visited.add(vertex));
    queue.push(...vertex.links.map((next) => ({ from: owner, link: next })));
    if (vertex.kind !== "gather") continue;
    const called = owner.calls.get(vertex.call);
    if (!called?.expansion.isKnown) found.add(owner.nameOf(`module.${vertex.call.declaration.name}`));
    for (const child of called?.instances.values() ?? []) {
      queue.push(...vertex.outputs.map((output) => ({ from: child, link: { vertex: output, rest: [] } })));
    }
  }
  if (found.size === 0) return "the result of a function such as timestamp or uuid";
  const more = found.size > MOST_NAMED ? ` and ${found.size - MOST_NAMED} more` : "";
  return [...found].slice(0, MOST_NAMED).join(", ") + more;
}

function isUnknownAt(value: Value | undefined, [step, ...rest]: Path): boolean {
  if (!value?.hasUnknown) return false;
  const part = step === undefined ? undefined : childAt(value, step);
  return part ? isUnknownAt(part, rest) : true;
}
