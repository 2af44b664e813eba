import type { Report } from "../../diagnostics/diagnostic.ts";
import type { Block, BodySchema } from "../../hcl/body.ts";
import type { ListBlock } from "../declarations.ts";
import { configOf } from "./action.ts";
import { BlockReader } from "./block-reader.ts";
import { decodeProviderReference, decodeRepetition, type SourceOf } from "./meta-arguments.ts";

const LIST: BodySchema = {
  attributes: ["provider", "count", "for_each", "limit", "include_resource"],
  required: ["provider"],
  blocks: { config: [] },
};

export function decodeList(block: Block, sourceOf: SourceOf, report: Report): ListBlock | undefined {
  const reader = BlockReader.whole(block, LIST, report);
  const provider = reader.read("provider", decodeProviderReference);
  return (
    provider && {
      type: reader.name(0, "list type name"),
      name: reader.name(1, "list name"),
      range: block.range,
      body: configOf(reader),
      provider,
      providerSource: sourceOf(provider.name, provider.range),
      limit: reader.expression("limit"),
      includeResource: reader.expression("include_resource"),
      ...decodeRepetition(reader, undefined),
    }
  );
}
