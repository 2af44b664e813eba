import { error, type Report } from "../../diagnostics/diagnostic.ts";
import { attempt } from "../../diagnostics/problems.ts";
import { formatPlace } from "../../diagnostics/range.ts";
import type { Expression } from "../../hcl/ast.ts";
import type { Attribute, Block, Body, BodySchema, Content } from "../../hcl/body.ts";
import { isIdentifier } from "../../hcl/characters.ts";
import { joinBodies } from "../../hcl/merged-body.ts";
import { constantBool } from "../constant.ts";

export const NAME_RULE =
  "A name starts with a letter or underscore, and has only letters, digits, underscores and dashes.";

/** The arguments and inner blocks of one block. What is wrong with one of them is reported, and reading goes on. */
export class BlockReader {
  private constructor(
    readonly block: Block,
    private readonly content: Content,
    readonly report: Report,
  ) {}

  /** For a block that holds nothing but what the schema names. */
  static whole(block: Block, schema: BodySchema, report: Report): BlockReader {
    return new BlockReader(block, block.body.content(schema, report), report);
  }

  /**
   * For a block that mixes the language's own arguments with somebody else's, which make up `body`.
   * Those whose names collide can be written in a block named `_`.
   */
  static mixed(block: Block, schema: BodySchema, report: Report): { reader: BlockReader; body: Body } {
    const content = block.body.partialContent({ ...schema, blocks: { ...schema.blocks, _: [] } }, report);
    const reader = new BlockReader(block, content, report);
    const escaped = reader.single("_");
    return { reader, body: escaped ? joinBodies(content.rest, escaped.body) : content.rest };
  }

  /** A label that must be an identifier. */
  name(index: number, what: string): string {
    const name = this.block.labels[index] ?? "";
    if (!isIdentifier(name)) this.report(error(`Invalid ${what}`, NAME_RULE, this.block.labelRanges[index]));
    return name;
  }

  attribute(name: string): Attribute | undefined {
    return this.content.attributes.get(name);
  }

  expression(name: string): Expression | undefined {
    return this.attribute(name)?.expression;
  }

  /** Undefined if the argument is absent or invalid. */
  read<T>(name: string, decode: (expression: Expression, report: Report) => T): T | undefined {
    const expression = this.expression(name);
    return expression && attempt(this.report, () => decode(expression, this.report));
  }

  flag(name: string, fallback = false): boolean {
    return this.read(name, constantBool) ?? fallback;
  }

  blocks(type: string): Block[] {
    return this.content.blocks.filter((block) => block.type === type);
  }

  single(type: string): Block | undefined {
    return onlyBlock(this.blocks(type), this.report);
  }

  /** The inner block of this type, of which there may be one. */
  inner(type: string, schema: BodySchema): BlockReader | undefined {
    const block = this.single(type);
    return block && BlockReader.whole(block, schema, this.report);
  }

  refuseReserved(...types: string[]): void {
    for (const { type, typeRange } of types.flatMap((reserved) => this.blocks(reserved))) {
      const summary = `Reserved block type name in ${this.block.type} block`;
      this.report(error(summary, `The language keeps the block type "${type}" for itself here.`, typeRange));
    }
  }
}

/** The first block; any further one is an error. */
export function onlyBlock(blocks: readonly Block[], report: Report): Block | undefined {
  const [first, ...others] = blocks;
  if (!first) return undefined;
  for (const { type, range } of others) {
    const detail = `Only one ${type} block is allowed, and there is one at ${formatPlace(first.range)}. Merge them.`;
    report(error(`Duplicate ${type} block`, detail, range));
  }
  return first;
}
