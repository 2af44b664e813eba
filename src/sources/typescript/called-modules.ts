import type { ModuleNode } from "../../config/declarations.ts";
import { declaredPath } from "../tree/module.ts";

/** The modules under the names that programs call them by. A node stays the same in every phase, as does its graph. */
export class CalledModules {
  private readonly renamed = new Map<string, ModuleNode>();

  at(node: ModuleNode, path: readonly string[]): ModuleNode {
    const key = `${declaredPath(node).join(".")} ${path.join(".")}`;
    const known = this.renamed.get(key);
    if (known) return known;
    const children = new Map([...node.children].map(([name, child]) => [name, this.at(child, [...path, name])]));
    const renamed = { ...node, path, children };
    this.renamed.set(key, renamed);
    return renamed;
  }
}
