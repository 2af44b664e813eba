// The tree of modules that a configuration's calls make.

import type { ModuleSource } from "../addresses/module-source.ts";
import type { Scope } from "../expressions/scope.ts";
import type { ModuleCall, ModuleConfig, VersionConstraint } from "./declarations.ts";

/** One place in the tree of modules. Calls of the same folder share one `ModuleConfig`. */
export interface ModuleNode {
  /** The names of the calls that lead here; empty for the root. */
  readonly path: readonly string[];
  /** The value of `path.module`: relative to the root module, with forward slashes, and `.` for the root. */
  readonly dir: string;
  readonly module: ModuleConfig;
  /** Absent for the root. */
  readonly caller?: Caller;
  /** By the name of the call. */
  readonly children: ReadonlyMap<string, ModuleNode>;
  /** Variables, locals, `path` and `terraform`, as far as they are known without any provider or state. */
  readonly staticScope: Scope;
}

export interface Caller {
  readonly parent: ModuleNode;
  readonly call: ModuleCall;
  readonly source: ModuleSource;
  /** The evaluated `source` argument. */
  readonly sourceText: string;
  readonly versionConstraint?: VersionConstraint;
  /** The installed version of a registry module. */
  readonly version?: string;
}

/** The node and everything below it, parents first. */
export function* allModules(node: ModuleNode): Generator<ModuleNode> {
  yield node;
  for (const child of node.children.values()) yield* allModules(child);
}

/** The same, without what programs call: they name those calls only as they run. */
export function* hclModules(node: ModuleNode): Generator<ModuleNode> {
  if (node.module.program) return;
  yield node;
  for (const child of node.children.values()) yield* hclModules(child);
}

export function moduleAt(root: ModuleNode, path: readonly string[]): ModuleNode | undefined {
  return path.reduce<ModuleNode | undefined>((node, name) => node?.children.get(name), root);
}
