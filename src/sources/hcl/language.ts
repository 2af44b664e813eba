import type { ModuleNode } from "../../config/module-node.ts";
import type { LanguageFactory } from "../tree/module-tree.ts";
import type { Graphs } from "./graph/graphs.ts";
import { HclRun } from "./hcl-run.ts";
import { movesOf, refuseStillDeclared } from "./moves.ts";

export function hclLanguage(graphs: Graphs): LanguageFactory {
  return (tree) => {
    const called = new Set<ModuleNode>();
    return {
      invoke(invocation) {
        const { node } = invocation;
        // The moves of the root module are known before anything runs.
        if (node.path.length > 0 && !called.has(node)) {
          called.add(node);
          refuseStillDeclared(node, tree.host.purpose);
          tree.moves.push((state) => movesOf(node, state));
        }
        return new HclRun(tree, invocation, () => graphs.of(invocation, tree.host));
      },
    };
  };
}
