import { type InstanceAddress, moduleNames, pathWithoutKeys } from "../../addresses/resource.ts";
import { formatTarget, type Target } from "../../addresses/target.ts";
import type { Removed } from "../../config/declarations.ts";
import { hclModules, type ModuleNode } from "../../config/module-node.ts";

interface RemovedBlock {
  readonly block: Removed;
  /** Where the block stands. */
  readonly module: readonly string[];
}

/** The `removed` blocks of a configuration, by what they name. */
export class RemovedBlocks {
  private readonly byName = new Map<string, RemovedBlock & { readonly position: number }>();

  constructor(root: ModuleNode) {
    const all = [...hclModules(root)].flatMap(({ module, path }) =>
      module.removed.map((block) => ({ block, module: path })),
    );
    for (const [position, { block, module }] of all.entries()) {
      const names = [...module, ...moduleNames(block.from)];
      this.byName.set(nameOf(names, block.from.resource), { block, module, position });
    }
  }

  /** The resource's own block speaks for it, but a later one that forgets a module around it spares the object. */
  covering(address: InstanceAddress): RemovedBlock | undefined {
    if (this.byName.size === 0) return undefined;
    const names = moduleNames(address);
    const own = this.byName.get(nameOf(names, address));
    const around = names.flatMap((_, index) => this.byName.get(nameOf(names.slice(0, index + 1))) ?? []);
    const last = [...around, ...(own ? [own] : [])].sort((a, b) => a.position - b.position).at(-1);
    return own && last?.block.destroy ? own : last;
  }
}

function nameOf(names: readonly string[], resource?: Target["resource"]): string {
  const module = pathWithoutKeys(names);
  return formatTarget({ module, resource: resource && { ...resource, key: undefined } });
}
