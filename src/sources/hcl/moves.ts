import { formatLocalResource, isWithin, moduleNames } from "../../addresses/resource.ts";
import { formatTarget, type Target } from "../../addresses/target.ts";
import type { ModuleConfig } from "../../config/declarations.ts";
import { hclModules, type ModuleNode, moduleAt } from "../../config/module-node.ts";
import { type Diagnostic, error, TufaError } from "../../diagnostics/diagnostic.ts";
import { stillDeclaredError } from "../../engine/planning/moves.ts";
import { OBSERVING, type Purpose } from "../../engine/purpose.ts";
import type { Move } from "../../engine/source.ts";
import type { State } from "../../state/state.ts";
import { withImpliedMoves } from "../tree/moves.ts";
import { shapeOf } from "../tree/shape.ts";

/** Those of a module and of the HCL below it. */
export function movesOf(root: ModuleNode, state: State): Move[] {
  const written = [...hclModules(root)].flatMap((node) =>
    node.module.moved.map((moved) => ({ ...moved, module: node.path })),
  );
  return withImpliedMoves(written, state, (path, name) => {
    const names = path.slice(root.path.length).map((step) => step.name);
    const module = isWithin(path, root.path) ? hclAt(root, names) : undefined;
    const block = name.startsWith("module.")
      ? module?.calls.get(name.slice("module.".length))
      : module?.resources.get(name);
    return block && shapeOf(block);
  });
}

/** Undefined if the way there leads through a program. */
function hclAt(node: ModuleNode | undefined, [name, ...rest]: readonly string[]): ModuleConfig | undefined {
  if (!node || node.module.program) return undefined;
  return name === undefined ? node.module : hclAt(node.children.get(name), rest);
}

/** What is removed or moved as a whole must have lost its block, even a block that has no instance. */
export function refuseStillDeclared(root: ModuleNode, purpose: Purpose): void {
  const errors: Diagnostic[] = [];
  for (const node of hclModules(root)) {
    // A refresh makes the moves, but removes nothing.
    const removed = OBSERVING.has(purpose) ? [] : node.module.removed;
    for (const { from, range } of removed.filter((block) => isDeclared(node, block.from))) {
      const summary = `Removed ${from.resource ? "resource" : "module"} block still exists`;
      errors.push(error(summary, `${formatTarget(from)} is still declared. Delete its block, or this one.`, range));
    }
    for (const { from, to, range } of node.module.moved) {
      if (hasKey(from) || hasKey(to) || !isDeclared(node, from)) continue;
      errors.push(stillDeclaredError(formatTarget(from), formatTarget(to), range));
    }
  }
  if (errors.length > 0) throw new TufaError(errors);
}

function hasKey({ module, resource }: Target): boolean {
  return resource?.key !== undefined || module.some((step) => step.key !== undefined);
}

function isDeclared(node: ModuleNode, target: Target): boolean {
  const found = moduleAt(node, moduleNames(target));
  return found !== undefined && (!target.resource || found.module.resources.has(formatLocalResource(target.resource)));
}
