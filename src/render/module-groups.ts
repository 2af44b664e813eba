import { formatModule, type InstanceAddress, type ModulePath } from "../addresses/resource.ts";
import { compareStrings } from "../values/order.ts";

export interface ModuleGroup<T> {
  /** Empty for the root. */
  readonly address: string;
  readonly items: T[];
  /** In order of address. */
  readonly children: ModuleGroup<T>[];
}

/** Groups items by their module instance, and keeps their order within each. */
export function groupByModule<T extends { readonly address: InstanceAddress }>(items: readonly T[]): ModuleGroup<T> {
  const trees = new Map<string, ModuleGroup<T>>();
  const treeAt = (path: ModulePath): ModuleGroup<T> => {
    const address = formatModule(path);
    const known = trees.get(address);
    if (known) return known;
    const tree: ModuleGroup<T> = { address, items: [], children: [] };
    trees.set(address, tree);
    if (path.length > 0) treeAt(path.slice(0, -1)).children.push(tree);
    return tree;
  };
  for (const item of items) treeAt(item.address.module).items.push(item);
  for (const { children } of trees.values()) children.sort((a, b) => compareStrings(a.address, b.address));
  return treeAt([]);
}
