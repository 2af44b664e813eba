import {
  formatLocalResource,
  formatModuleNames,
  type InstanceAddress,
  type InstanceKey,
  isWithin,
} from "../../addresses/resource.ts";
import { formatTarget, type Target, withLastKey } from "../../addresses/target.ts";
import { hclModules, type ModuleNode, moduleAt, type Repetition } from "../../config/declarations.ts";
import { type Diagnostic, error, TufaError } from "../../diagnostics/diagnostic.ts";
import { distinctMoves } from "../../engine/planning/moves.ts";
import type { Move } from "../../engine/source.ts";
import type { State } from "../../state/state.ts";

/** The `moved` blocks, and the moves to or from index zero that adding or removing `count` implies. */
export function movesOf(root: ModuleNode, state: State): Move[] {
  const written = [...hclModules(root)].flatMap((node) =>
    node.module.moved.map((moved) => ({ ...moved, module: node.path })),
  );
  const mentioned = new Set(written.flatMap(mentionsOf));
  const isMentioned = ({ module, resource }: Target): boolean => {
    const names = module.map(({ name }) => name);
    const depths = [...module.keys(), module.length];
    return depths.some((depth) =>
      mentioned.has(nameOf(names.slice(0, depth), { module: module.slice(depth), resource })),
    );
  };
  const implied = state.objects().flatMap(({ address }) => [...impliedMoves(root, address)]);
  return [...written, ...distinctMoves(implied).filter(({ from }) => !isMentioned(from))];
}

/** What a written move takes charge of: a resource with all its instances, or the instances of a module that it names. */
function mentionsOf({ module, from, to }: Move): string[] {
  const isWholeCall = [from, to].every((end) => !end.resource && end.module.at(-1)?.key === undefined);
  const ends = isWholeCall ? [from, to, withLastKey(from, 0), withLastKey(to, 0)] : [from, to];
  return ends.map((end) => nameOf(module, end));
}

/** For the instance, and for each instance of a module around it. */
function* impliedMoves(root: ModuleNode, { module, ...resource }: InstanceAddress): Generator<Move> {
  if (!isWithin(module, root.path)) return;
  let node: ModuleNode | undefined = root;
  for (const [depth, { name, key }] of module.entries()) {
    if (depth < root.path.length) continue;
    if (!node || node.module.program) return;
    yield* toOrFromZero(node.module.calls.get(name), key, { module: module.slice(0, depth + 1) });
    node = node.children.get(name);
  }
  yield* toOrFromZero(node?.module.resources.get(formatLocalResource(resource)), resource.key, { module, resource });
}

function toOrFromZero(block: Repetition | undefined, key: InstanceKey, from: Target): Move[] {
  if (!block || block.forEach) return [];
  const [before, now] = block.count ? [undefined, 0] : [0, undefined];
  return key === before ? [{ module: [], from, to: withLastKey(from, now) }] : [];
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

function nameOf(declaring: readonly string[], target: Target): string {
  return `${formatModuleNames(declaring)} ${formatTarget(target.resource ? withLastKey(target, undefined) : target)}`;
}
