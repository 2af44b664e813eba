import { applyOverride } from "../config/overrides.ts";
import { error, type Report } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/range.ts";
import type { Expression } from "../hcl/ast.ts";
import type { Block, Body } from "../hcl/body.ts";

/** Something to encrypt, and the methods for it. */
export interface EncryptionTarget {
  readonly range: Range;
  readonly method?: Expression;
  readonly fallback?: EncryptionTarget;
  /** From every layer, since an override cannot lift it. */
  readonly enforced: readonly Expression[];
}

export interface EncryptionBlocks {
  /** By address: `key_provider.pbkdf2.main`, `method.aes_gcm.main`. */
  readonly declarations: Map<string, Block>;
  /** `state`, `plan`, and for remote states `default` and `remote_state_data_source.NAME`. */
  readonly targets: Map<string, EncryptionTarget>;
}

const LABELS = ["type", "name"];
const LAYER = { blocks: { key_provider: LABELS, method: LABELS, state: [], plan: [], remote_state_data_sources: [] } };
const REMOTE = { blocks: { default: [], remote_state_data_source: ["name"] } };

/** Merges the bodies of `encryption` blocks, each overriding those before it. */
export function readEncryptionBlocks(layers: readonly Body[], report: Report): EncryptionBlocks {
  const { declarations, targets }: EncryptionBlocks = { declarations: new Map(), targets: new Map() };
  for (const layer of layers) {
    const blocks = layer
      .content(LAYER, report)
      .blocks.flatMap((block) =>
        block.type === "remote_state_data_sources" ? block.body.content(REMOTE, report).blocks : [block],
      );
    for (const [address, block] of byAddress(blocks, report)) {
      if (block.type === "key_provider" || block.type === "method") {
        const base = declarations.get(address);
        declarations.set(address, base ? applyOverride(base, block, report) : block);
      } else {
        targets.set(address, readTarget(block, targets.get(address), report));
      }
    }
  }
  return { declarations, targets };
}

function byAddress(blocks: readonly Block[], report: Report): Map<string, Block> {
  const found = new Map<string, Block>();
  for (const block of blocks) {
    const address = [block.type, ...block.labels].join(".");
    if (found.has(address)) report(error("Duplicate block", `There is a ${address} block here already.`, block.range));
    found.set(address, block);
  }
  return found;
}

function readTarget(block: Block, base: EncryptionTarget | undefined, report: Report): EncryptionTarget {
  const names = block.type === "state" || block.type === "plan" ? ["method", "enforced"] : ["method"];
  const { attributes, blocks } = block.body.content({ attributes: names, blocks: { fallback: [] } }, report);
  const fallback = byAddress(blocks, report).get("fallback");
  const enforced = attributes.get("enforced")?.expression;
  return {
    range: block.range,
    method: attributes.get("method")?.expression ?? base?.method,
    fallback: fallback ? readTarget(fallback, undefined, report) : base?.fallback,
    enforced: [...(base?.enforced ?? []), ...(enforced ? [enforced] : [])],
  };
}
