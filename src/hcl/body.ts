import { type Diagnostic, error, type Report } from "../diagnostics/diagnostic.ts";
import { formatPlace, type Range } from "../diagnostics/range.ts";
import type { Expression } from "./ast.ts";

export interface Attribute {
  readonly name: string;
  readonly expression: Expression;
  readonly nameRange: Range;
  readonly range: Range;
}

export interface Block {
  readonly type: string;
  readonly labels: readonly string[];
  readonly body: Body;
  readonly typeRange: Range;
  readonly labelRanges: readonly Range[];
  /** The header: the type and the labels. */
  readonly range: Range;
}

/** What a reader expects of a body. JSON needs it to tell arguments from blocks. */
export interface BodySchema {
  readonly attributes?: readonly string[];
  /** Those of `attributes` that must be present. */
  readonly required?: readonly string[];
  /** Each block type, with the names of its labels. */
  readonly blocks?: Readonly<Record<string, readonly string[]>>;
}

export interface Content {
  /** In source order, as are the blocks. */
  readonly attributes: ReadonlyMap<string, Attribute>;
  readonly blocks: readonly Block[];
}

export interface PartialContent extends Content {
  /** Everything that the schema did not name. */
  readonly rest: Body;
}

/** The inside of a file or block, in either syntax or merged from several. Problems are reported, never thrown. */
export interface Body {
  /** Where to point when something is missing: the opening brace. */
  readonly range: Range;
  /** Anything that the schema does not name is an error. */
  content(schema: BodySchema, report: Report): Content;
  partialContent(schema: BodySchema, report: Report): PartialContent;
  /** For bodies of free-form arguments, such as `locals`. A block is an error. */
  attributes(report: Report): ReadonlyMap<string, Attribute>;
}

export function labelNames(schema: BodySchema, type: string): readonly string[] | undefined {
  return schema.blocks && Object.hasOwn(schema.blocks, type) ? schema.blocks[type] : undefined;
}

export function reportMissing(schema: BodySchema, found: Content["attributes"], range: Range, report: Report): void {
  for (const name of schema.required ?? []) {
    if (!found.has(name)) report(error("Missing required argument", `The argument "${name}" must be set here.`, range));
  }
}

/** Adds the attribute, unless its name is taken. */
export function addAttribute(attributes: Map<string, Attribute>, attribute: Attribute, report: Report): void {
  const first = attributes.get(attribute.name);
  if (first) report(redefined(first, attribute));
  else attributes.set(attribute.name, attribute);
}

function redefined(first: Attribute, second: Attribute): Diagnostic {
  const detail = `The argument "${first.name}" is already set at ${formatPlace(first.nameRange)}. Keep only one.`;
  return error("Attribute redefined", detail, second.nameRange);
}

/** For reading a body again after its problems have been reported, or before they will be. */
export const ignoreProblems: Report = () => {};
