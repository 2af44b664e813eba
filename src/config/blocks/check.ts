import { formatLocalResource } from "../../addresses/resource.ts";
import { error, type Report } from "../../diagnostics/diagnostic.ts";
import type { Block } from "../../hcl/body.ts";
import type { Check, Resource } from "../declarations.ts";
import { BlockReader } from "./block-reader.ts";
import { decodeRules, type SourceOf } from "./meta-arguments.ts";
import { decodeResource } from "./resource.ts";

export function decodeCheck(block: Block, sourceOf: SourceOf, report: Report): { check: Check; data?: Resource } {
  const reader = BlockReader.whole(block, { blocks: { data: ["type", "name"], assert: [] } }, report);
  const name = reader.name(0, "check block name");
  const dataBlock = reader.single("data");
  const data = dataBlock && decodeResource(dataBlock, sourceOf, report, name);
  const assertBlocks = reader.blocks("assert");
  if (assertBlocks.length === 0)
    report(error("Zero assert blocks", "A check needs at least one assert block.", block.range));
  const asserts = decodeRules(assertBlocks, report);
  return { check: { name, data: data && formatLocalResource(data), asserts, range: block.range }, data };
}
