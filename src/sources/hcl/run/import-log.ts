import { formatInstance, type InstanceAddress } from "../../../addresses/resource.ts";
import type { Import } from "../../../config/declarations.ts";
import { fail } from "../../../diagnostics/diagnostic.ts";
import { formatPlace } from "../../../diagnostics/range.ts";
import type { ImportId } from "../../../engine/source.ts";
import type { ResourceVertex } from "../graph/vertex.ts";

export const NO_TARGET = "Configuration for import target does not exist";

export interface WantedImport {
  readonly address: InstanceAddress;
  /** An id, or an identity. */
  readonly id: ImportId;
  readonly declaration: Import;
}

/** The objects that `import` blocks ask for, until their resources come for them. */
export class ImportLog {
  private readonly wanted = new Map<string, WantedImport>();
  /** The resources whose imports are not known yet, each with the value that it waits for. */
  readonly deferred = new Map<ResourceVertex, string>();
  private readonly claimed = new Set<string>();

  add(wanted: WantedImport): void {
    const name = formatInstance(wanted.address);
    const earlier = this.wanted.get(name)?.declaration;
    if (earlier) {
      const detail = `The block at ${formatPlace(earlier.range)} already imports an object into ${name}.`;
      fail("Duplicate import configuration", detail, wanted.declaration.range);
    }
    this.wanted.set(name, wanted);
  }

  /** An empty id is how a configuration turns an import off. */
  claim(address: InstanceAddress): ImportId | undefined {
    if (this.wanted.size === 0) return undefined;
    this.claimed.add(formatInstance(address));
    return this.wanted.get(formatInstance(address))?.id || undefined;
  }

  /** Those whose instance the configuration turned out not to have, or not to have selected. */
  unclaimed(): WantedImport[] {
    return [...this.wanted].flatMap(([name, wanted]) => (this.claimed.has(name) ? [] : [wanted]));
  }
}
