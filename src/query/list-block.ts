import { configOf } from "../config/blocks/action.ts";
import { BlockReader } from "../config/blocks/block-reader.ts";
import { decodeProviderReference, decodeRepetition } from "../config/blocks/meta-arguments.ts";
import type { OpaqueBlock, ProviderReference, Repetition } from "../config/declarations.ts";
import type { Report } from "../diagnostics/diagnostic.ts";
import type { Expression } from "../hcl/ast.ts";
import type { Block, BodySchema } from "../hcl/body.ts";

const LIST: BodySchema = {
  attributes: ["provider", "count", "for_each", "limit", "include_resource"],
  required: ["provider"],
  blocks: { config: [] },
};

/** A `list` block. Its body is that of the `config` block. */
export interface ListBlock extends OpaqueBlock, Repetition {
  readonly type: string;
  readonly name: string;
  readonly provider: ProviderReference;
  readonly limit?: Expression;
  readonly includeResource?: Expression;
}

export function decodeList(block: Block, report: Report): ListBlock | undefined {
  const reader = BlockReader.whole(block, LIST, report);
  const provider = reader.read("provider", decodeProviderReference);
  return (
    provider && {
      type: reader.name(0, "list type name"),
      name: reader.name(1, "list name"),
      range: block.range,
      body: configOf(reader),
      provider,
      limit: reader.expression("limit"),
      includeResource: reader.expression("include_resource"),
      ...decodeRepetition(reader, undefined),
    }
  );
}
