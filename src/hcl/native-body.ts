import { error, type Report } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/range.ts";
import { didYouMean } from "../support/suggest.ts";
import {
  type Attribute,
  type Block,
  type Body,
  type BodySchema,
  type Content,
  labelNames,
  type PartialContent,
  reportMissing,
} from "./body.ts";

export interface NativeBlock extends Block {
  readonly body: NativeBody;
}

export class NativeBody implements Body {
  constructor(
    readonly assigned: ReadonlyMap<string, Attribute>,
    readonly blocks: readonly NativeBlock[],
    readonly range: Range,
    /** The schemas that have already taken their part; a misspelt name may have been meant for one of them. */
    private readonly earlier: readonly BodySchema[] = [],
  ) {}

  content(schema: BodySchema, report: Report): Content {
    const content = this.partialContent(schema, report);
    content.rest.reportAllUnsupported(report);
    return content;
  }

  partialContent(schema: BodySchema, report: Report): PartialContent & { readonly rest: NativeBody } {
    const attributes = new Map<string, Attribute>();
    const otherAttributes = new Map<string, Attribute>();
    const wanted = new Set(schema.attributes);
    for (const [name, attribute] of this.assigned)
      (wanted.has(name) ? attributes : otherAttributes).set(name, attribute);
    reportMissing(schema, attributes, this.range, report);

    const blocks: NativeBlock[] = [];
    const otherBlocks: NativeBlock[] = [];
    for (const block of this.blocks) {
      const labels = labelNames(schema, block.type);
      if (!labels) otherBlocks.push(block);
      else if (labels.length === block.labels.length) blocks.push(block);
      else reportLabels(block, labels, report);
    }
    const rest = new NativeBody(otherAttributes, otherBlocks, this.range, [...this.earlier, schema]);
    return { attributes, blocks, rest };
  }

  attributes(report: Report): ReadonlyMap<string, Attribute> {
    for (const { type, typeRange } of this.blocks) {
      const detail = `Only arguments are allowed here. To give "${type}" a value, write "${type} = ...".`;
      report(error(`Unexpected "${type}" block`, detail, typeRange));
    }
    return this.assigned;
  }

  private reportAllUnsupported(report: Report): void {
    if (this.assigned.size === 0 && this.blocks.length === 0) return;
    const attributeNames = this.earlier.flatMap((schema) => schema.attributes ?? []);
    const blockTypes = this.earlier.flatMap((schema) => Object.keys(schema.blocks ?? {}));
    for (const { name, nameRange } of this.assigned.values()) {
      const advice = blockTypes.includes(name)
        ? ` It is a block, so write "${name} { ... }" without the equals sign.`
        : didYouMean(name, attributeNames);
      report(error("Unsupported argument", `An argument named "${name}" is not expected here.${advice}`, nameRange));
    }
    for (const { type, typeRange } of this.blocks) {
      const advice = attributeNames.includes(type)
        ? ` It is an argument, so write "${type} = ..." with an equals sign.`
        : didYouMean(type, blockTypes);
      report(error("Unsupported block type", `Blocks of type "${type}" are not expected here.${advice}`, typeRange));
    }
  }
}

function reportLabels(block: Block, names: readonly string[], report: Report): void {
  const form = [block.type, ...names.map((name) => `"${name.toUpperCase()}"`)].join(" ");
  const detail = `This kind of block is written as: ${form} { ... }`;
  const extra = block.labelRanges[names.length];
  if (extra) report(error(`Extraneous label for ${block.type}`, detail, extra));
  else report(error(`Missing ${names[block.labels.length]} for ${block.type}`, detail, block.range));
}
