import type { ModuleNode } from "../../config/module-node.ts";
import { cached } from "../../support/memoize.ts";
import { declaredPath } from "../tree/module.ts";

/** The modules under the names that programs call them by. A node stays the same in every phase, as does its graph. */
export class CalledModules {
  private readonly renamed = new Map<string, ModuleNode>();

  at(node: ModuleNode, path: readonly string[]): ModuleNode {
    const key = `${declaredPath(node).join(".")} ${path.join(".")}`;
    return cached(this.renamed, key, () => {
      const children = new Map([...node.children].map(([name, child]) => [name, this.at(child, [...path, name])]));
      return { ...node, path, children };
    });
  }
}
