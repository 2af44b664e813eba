import { formatLocalResource, formatModuleNames, type InstanceKey, isWithin } from "../../addresses/resource.ts";
import { formatTarget, type Target } from "../../addresses/target.ts";
import { hclModules, type ModuleNode, moduleAt, type Repetition } from "../../config/declarations.ts";
import { type Diagnostic, error, TufaError } from "../../diagnostics/diagnostic.ts";
import type { Move } from "../../engine/source.ts";
import type { State } from "../../state/state.ts";

/** The `moved` blocks, and the moves to or from index zero that adding or removing `count` implies. */
export function movesOf(root: ModuleNode, state: State): Move[] {
  const written = [...hclModules(root)].flatMap((node) =>
    node.module.moved.map((moved) => ({ ...moved, module: node.path })),
  );
  const mentioned = new Set(written.flatMap((move) => [nameOf(move.module, move.from), nameOf(move.module, move.to)]));
  const implied = new Map<string, Move>();
  const consider = (
    node: ModuleNode,
    block: Repetition | undefined,
    key: InstanceKey,
    at: (key: InstanceKey) => Target,
  ): void => {
    if (!block || block.forEach || key !== (block.count ? undefined : 0)) return;
    const name = nameOf(node.path, at(key));
    if (!mentioned.has(name))
      implied.set(name, { module: node.path, from: at(key), to: at(block.count ? 0 : undefined) });
  };

  for (const { address } of state.objects()) {
    if (!isWithin(address.module, root.path)) continue;
    let node: ModuleNode | undefined = root;
    for (const { name, key } of address.module.slice(root.path.length)) {
      if (node?.module.program) node = undefined;
      if (node) consider(node, node.module.calls.get(name), key, (other) => ({ module: [{ name, key: other }] }));
      node = node?.children.get(name);
    }
    const { mode, type, name } = address;
    const resource = node?.module.resources.get(formatLocalResource(address));
    if (node) consider(node, resource, address.key, (key) => ({ module: [], resource: { mode, type, name, key } }));
  }
  return [...written, ...implied.values()];
}

/** What is removed or moved as a whole must have lost its block, even a block that has no instance. */
export function refuseStillDeclared(root: ModuleNode): void {
  const errors: Diagnostic[] = [];
  for (const node of hclModules(root)) {
    for (const { from, range } of node.module.removed.filter((removed) => isDeclared(node, removed.from))) {
      const summary = `Removed ${from.resource ? "resource" : "module"} block still exists`;
      errors.push(error(summary, `${formatTarget(from)} is still declared. Delete its block, or this one.`, range));
    }
    for (const { from, to, range } of node.module.moved) {
      if (hasKey(from) || hasKey(to) || !isDeclared(node, from)) continue;
      const detail = `${formatTarget(from)} is still declared. Declare it as ${formatTarget(to)} instead.`;
      errors.push(error("Moved object still exists", detail, range));
    }
  }
  if (errors.length > 0) throw new TufaError(errors);
}

function hasKey({ module, resource }: Target): boolean {
  return resource?.key !== undefined || module.some((step) => step.key !== undefined);
}

function isDeclared(node: ModuleNode, { module, resource }: Target): boolean {
  const found = moduleAt(
    node,
    module.map((step) => step.name),
  );
  return found !== undefined && (!resource || found.module.resources.has(formatLocalResource(resource)));
}

function nameOf(declaring: readonly string[], { module, resource }: Target): string {
  const names = formatModuleNames([...declaring, ...module.map((step) => step.name)]);
  return resource ? `${names} ${formatLocalResource(resource)}` : names;
}
