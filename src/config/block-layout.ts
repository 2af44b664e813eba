import { type Diagnostic, error, fail, type Report } from "../diagnostics/diagnostic.ts";
import { attempt } from "../diagnostics/problems.ts";
import type { Range } from "../diagnostics/range.ts";
import type { Expression } from "../hcl/ast.ts";
import { type Attribute, type Block, type Body, type BodySchema, ignoreProblems } from "../hcl/body.ts";
import { stringLiteral } from "../hcl/literals.ts";
import { keywordOf, staticList } from "../hcl/static.ts";
import type { AttributeSchema, BlockSchema, NestedSchema } from "../providers/schema.ts";
import { emptyValue } from "../providers/schema-values.ts";
import { cached } from "../support/memoize.ts";
import { didYouMean } from "../support/suggest.ts";
import { listType, mapType, objectType, setType, type Type } from "../values/type.ts";
import type { Value } from "../values/value.ts";
import { BlockReader } from "./blocks/block-reader.ts";

/** A body matched against a schema: all that decoding it takes, apart from a scope. */
export interface BlockLayout {
  /** The value of each attribute and kind of block when it is not written. */
  readonly unset: ReadonlyMap<string, Value>;
  readonly range: Range;
  readonly attributes: readonly AttributeLayout[];
  /** The kinds of inner block that are written or required. */
  readonly groups: readonly GroupLayout[];
}

export interface AttributeLayout extends Attribute {
  /** What the value is converted to. */
  readonly constraint: Type;
  readonly readOnly: boolean;
}

export interface GroupLayout {
  readonly name: string;
  readonly nested: NestedSchema;
  /** The schema has a list or set of objects here, which the legacy SDK lets users write as blocks. */
  readonly isAttribute: boolean;
  readonly blocks: InnerBlock[];
}

export interface InnerBlock {
  readonly layout: BlockLayout;
  readonly range: Range;
  /** The key of a block in a map. */
  readonly label?: Expression;
  readonly dynamic?: { readonly forEach: Expression; readonly iterator: string };
}

interface Matched {
  readonly layout: BlockLayout;
  readonly problems: readonly Diagnostic[];
}

function memoized<K extends object, V>(compute: (key: K) => V): (key: K) => V {
  const cache = new WeakMap<K, V>();
  return (key) => {
    return cached(cache, key, () => compute(key));
  };
}

const unsetValues = memoized((schema: BlockSchema) => emptyValue(schema).entries);

const matchers = memoized((schema: BlockSchema) =>
  memoized((body: Body): Matched => {
    const problems: Diagnostic[] = [];
    const layout = match(body, schema, couldBeLegacy(schema), (problem) => problems.push(problem));
    return { layout, problems };
  }),
);

/** Worked out once for all the instances of a resource. */
export function layoutOf(body: Body, schema: BlockSchema): Matched {
  return matchers(schema)(body);
}

/** Whether the legacy SDK could have made the schema. It has no types that are structured in other ways. */
const couldBeLegacy: (schema: BlockSchema) => boolean = memoized(
  (schema) =>
    [...schema.attributes.values()].every(({ type, nested }) => !nested && isLegacyType(type)) &&
    [...schema.blocks.values()].every(({ block }) => couldBeLegacy(block)),
);

function isLegacyType(type: Type): boolean {
  if (!("element" in type)) return type.kind !== "object" && type.kind !== "tuple";
  const { element } = type;
  if (element.kind === "object") return type.kind !== "map";
  return !("element" in element) || ["string", "number", "bool"].includes(element.element.kind);
}

/** The attributes that are lists or sets of objects, each as the schema of the blocks that can stand for it. */
const attributesAsBlocks = memoized((schema: BlockSchema) => {
  const found = new Map<string, NestedSchema>();
  for (const [name, { type }] of schema.attributes) {
    if ((type.kind !== "list" && type.kind !== "set") || type.element.kind !== "object") continue;
    const attributes = new Map(
      [...type.element.attributes].map(([key, member]) => [key, { type: member, optional: true }]),
    );
    found.set(name, { nesting: type.kind, block: { attributes, blocks: new Map() } });
  }
  return found;
});

/** The members of a nested attribute may be left out unless they are required. */
const constraintOf: (attribute: AttributeSchema) => Type = memoized(({ type, nested }) => {
  if (!nested) return type;
  const members = [...nested.block.attributes];
  const optional = new Set(members.filter(([, member]) => !member.required).map(([name]) => name));
  const element = objectType(
    members.map(([name, member]) => [name, constraintOf(member)]),
    optional,
  );
  if (nested.nesting === "list") return listType(element);
  if (nested.nesting === "set") return setType(element);
  return nested.nesting === "map" ? mapType(element) : element;
});

/** The schema's blocks, and those of its attributes that this body does not assign and so may write as blocks. */
function blockKinds(body: Body, schema: BlockSchema, legacy: boolean): ReadonlyMap<string, NestedSchema> {
  const candidates = attributesAsBlocks(schema);
  if (!legacy || candidates.size === 0) return schema.blocks;
  const assigned = body.partialContent({ attributes: [...candidates.keys()] }, ignoreProblems).attributes;
  return new Map([...schema.blocks, ...[...candidates].filter(([name]) => !assigned.has(name))]);
}

function bodySchemaOf(schema: BlockSchema, kinds: ReadonlyMap<string, NestedSchema>): BodySchema {
  const attributes = [...schema.attributes.keys()].filter((name) => !kinds.has(name));
  const labels = [...kinds].map(([name, { nesting }]) => [name, nesting === "map" ? ["key"] : []]);
  return {
    attributes,
    required: attributes.filter((name) => schema.attributes.get(name)?.required),
    blocks: { ...Object.fromEntries(labels), dynamic: ["type"] },
  };
}

function match(body: Body, schema: BlockSchema, legacy: boolean, report: Report): BlockLayout {
  const kinds = blockKinds(body, schema, legacy);
  const content = body.content(bodySchemaOf(schema, kinds), report);
  const attributes = [...content.attributes.values()].flatMap((attribute) => {
    const declared = schema.attributes.get(attribute.name);
    if (!declared) return [];
    const readOnly = declared.computed === true && !declared.optional && !declared.required;
    return { ...attribute, constraint: constraintOf(declared), readOnly };
  });

  const groups = new Map<string, GroupLayout>();
  for (const [name, nested] of kinds)
    groups.set(name, { name, nested, isAttribute: !schema.blocks.has(name), blocks: [] });
  for (const block of content.blocks) {
    const name = block.type === "dynamic" ? (block.labels[0] ?? "") : block.type;
    const group = groups.get(name);
    if (!group) {
      const detail = `Blocks of type "${name}" are not expected here.${didYouMean(name, kinds.keys())}`;
      report(error("Unsupported block type", detail, block.labelRanges[0]));
      continue;
    }
    const inner = attempt(report, () => matchInner(block, group, legacy, report));
    if (inner) group.blocks.push(inner);
  }
  const relevant = [...groups.values()].filter(({ blocks, nested }) => blocks.length > 0 || (nested.minItems ?? 0) > 0);
  return { unset: unsetValues(schema), range: body.range, attributes, groups: relevant };
}

function matchInner(
  block: Block,
  { name, nested }: GroupLayout,
  legacy: boolean,
  report: Report,
): InnerBlock | undefined {
  const { range } = block;
  const layoutFor = (body: Body): BlockLayout =>
    match(body, nested.block, legacy && couldBeLegacy(nested.block), report);
  if (block.type !== "dynamic") {
    const [key] = block.labels;
    return { layout: layoutFor(block.body), range, label: key === undefined ? undefined : stringLiteral(key, range) };
  }
  const required = nested.nesting === "map" ? ["for_each", "labels"] : ["for_each"];
  const reader = BlockReader.whole(
    block,
    { attributes: [...required, "iterator"], required, blocks: { content: [] } },
    report,
  );
  const content = reader.single("content");
  if (!content)
    fail("Missing dynamic content block", "A dynamic block needs a content block inside it.", block.body.range);
  const forEach = reader.expression("for_each");
  const iterator = reader.read("iterator", decodeIterator) ?? name;
  const label = reader.read("labels", decodeLabel);
  return forEach && { layout: layoutFor(content.body), range, label, dynamic: { forEach, iterator } };
}

function decodeIterator(expression: Expression): string {
  const detail = "The iterator is a single name, without quotes.";
  return keywordOf(expression) ?? fail("Invalid dynamic iterator name", detail, expression.range);
}

function decodeLabel(expression: Expression): Expression {
  const [label, extra] = staticList(expression);
  return label && !extra
    ? label
    : fail("Invalid dynamic block labels", "These blocks have exactly one label.", expression.range);
}
