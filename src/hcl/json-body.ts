import { error, type Report } from "../diagnostics/diagnostic.ts";
import { type Range, spanning } from "../diagnostics/range.ts";
import { didYouMean } from "../support/suggest.ts";
import type { Expression } from "./ast.ts";
import {
  type Attribute,
  addAttribute,
  type Block,
  type Body,
  type BodySchema,
  type Content,
  ignoreProblems,
  labelNames,
  type PartialContent,
  reportMissing,
} from "./body.ts";

const COMMENT = "//";
const WRONG_TYPE = "Incorrect JSON value type";

const isNull = (node: Expression): boolean => node.kind === "literal" && node.value.kind === "null";

/** A body in the JSON syntax: an object, or an array of objects. */
export class JsonBody implements Body {
  readonly range: Range;

  constructor(
    private readonly node: Expression,
    /** The names that schemas have already taken. */
    private readonly taken: ReadonlySet<string> = new Set(),
  ) {
    const { file, start, end } = node.range;
    this.range = node.kind === "object" ? { file, start: end - 1, end } : { file, start, end: start + 1 };
  }

  content(schema: BodySchema, report: Report): Content {
    const content = this.partialContent(schema, report);
    for (const { name, nameRange } of content.rest.properties(ignoreProblems)) {
      const detail = `No argument or block type is named "${name}" here.${didYouMean(name, content.rest.taken)}`;
      report(error("Extraneous JSON object property", detail, nameRange));
    }
    return content;
  }

  partialContent(schema: BodySchema, report: Report): PartialContent & { readonly rest: JsonBody } {
    const attributes = new Map<string, Attribute>();
    const blocks: Block[] = [];
    const wanted = new Set(schema.attributes);
    for (const property of this.properties(report)) {
      const labels = labelNames(schema, property.name);
      if (wanted.has(property.name)) addAttribute(attributes, property, report);
      else if (labels) for (const block of blocksOf(property, [], labels, report)) blocks.push(block);
    }
    reportMissing(schema, attributes, this.range, report);
    const taken = new Set([...this.taken, ...wanted, ...Object.keys(schema.blocks ?? {})]);
    return { attributes, blocks, rest: new JsonBody(this.node, taken) };
  }

  attributes(report: Report): ReadonlyMap<string, Attribute> {
    const attributes = new Map<string, Attribute>();
    if (this.node.kind === "object") {
      for (const property of this.properties(report)) addAttribute(attributes, property, report);
    } else {
      report(error(WRONG_TYPE, "A JSON object of names and values is required here.", this.range));
    }
    return attributes;
  }

  private properties(report: Report): Attribute[] {
    const all = propertiesOf(this.node, "arguments and blocks", report);
    return all.filter(({ name }) => name !== COMMENT && !this.taken.has(name));
  }
}

function propertiesOf(node: Expression, meaning: string, report: Report): Attribute[] {
  if (isNull(node)) return [];
  return (node.kind === "tuple" ? node.items : [node]).flatMap((object) => {
    if (object.kind !== "object") {
      report(error(WRONG_TYPE, `A JSON object of ${meaning} is required here, or an array of them.`, object.range));
      return [];
    }
    return object.items.map(({ key, value }) => ({
      name: key.kind === "json" ? key.text : "",
      expression: value,
      nameRange: key.range,
      range: spanning(key.range, value.range),
    }));
  });
}

/** Each label is one more level of objects. `labels` holds the properties that lead to the present level. */
function blocksOf(type: Attribute, labels: readonly Attribute[], names: readonly string[], report: Report): Block[] {
  const node = (labels.at(-1) ?? type).expression;
  const nextName = names[labels.length];
  if (nextName !== undefined) {
    const properties = propertiesOf(node, `${type.name} blocks by their ${nextName}`, report);
    if (properties.length === 0) {
      report(error("Missing block label", `A property that gives the block's ${nextName} is required.`, node.range));
    }
    return properties.flatMap((label) => blocksOf(type, [...labels, label], names, report));
  }
  if (isNull(node)) return [];
  if (node.kind !== "object" && node.kind !== "tuple") {
    report(error(WRONG_TYPE, `A ${type.name} block is a JSON object, and several are an array of them.`, node.range));
    return [];
  }
  return (node.kind === "tuple" ? node.items : [node]).map((content) => ({
    type: type.name,
    labels: labels.map((label) => label.name),
    body: new JsonBody(content),
    typeRange: type.nameRange,
    labelRanges: labels.map((label) => label.nameRange),
    range: { ...node.range, end: node.range.start + 1 },
  }));
}
