import { formatKey, quoteKey } from "../../addresses/resource.ts";
import { type BlockLayout, type GroupLayout, layoutOf } from "../../config/block-layout.ts";
import { layoutReferences } from "../../config/block-references.ts";
import { unlessFailing } from "../../diagnostics/causes.ts";
import { sourceText } from "../../diagnostics/range.ts";
import { evaluate } from "../../expressions/evaluate.ts";
import { references } from "../../expressions/references.ts";
import { constantScope, type Reference, type Scope } from "../../expressions/scope.ts";
import type { Expression } from "../../hcl/ast.ts";
import { type Body, ignoreProblems } from "../../hcl/body.ts";
import type { BlockSchema } from "../../providers/schema.ts";
import type { JsonInput } from "../../values/json-text.ts";
import { sortedMap } from "../../values/order.ts";
import { type JsonMembers, listIfAny, valueJson } from "./value.ts";

/** The arguments and nested blocks of a body. Without a schema, the arguments alone. Dynamic blocks are left out. */
export function bodyJson(body: Body, schema: BlockSchema | undefined): ReadonlyMap<string, JsonInput> {
  if (schema) return layoutJson(layoutOf(body, schema).layout);
  return sortedMap(
    [...body.attributes(ignoreProblems)].map(([name, { expression }]) => [name, expressionJson(expression)]),
  );
}

function layoutJson(layout: BlockLayout): ReadonlyMap<string, JsonInput> {
  const fields = new Map<string, JsonInput>(
    layout.attributes.map(({ name, expression }) => [name, expressionJson(expression)]),
  );
  for (const group of withoutDynamicBlocks(layout)) {
    fields.set(group.name, group.isAttribute ? blocksAsExpression(layout, group) : blocksJson(group));
  }
  return sortedMap(fields);
}

function withoutDynamicBlocks({ groups }: BlockLayout): GroupLayout[] {
  return groups
    .map((group) => ({ ...group, blocks: group.blocks.filter(({ dynamic }) => !dynamic) }))
    .filter(({ blocks }) => blocks.length > 0);
}

function blocksJson({ nested: { nesting }, blocks }: GroupLayout): JsonInput {
  if (nesting === "map") {
    return new Map(blocks.map(({ label, layout }) => [String(label && constantJson(label)), layoutJson(layout)]));
  }
  const converted = blocks.map(({ layout }) => layoutJson(layout));
  return nesting === "list" || nesting === "set" ? converted : (converted[0] ?? null);
}

/** Blocks that stand for a list of objects are described as the one expression that they replace. */
function blocksAsExpression(parent: BlockLayout, group: GroupLayout): JsonMembers {
  const referred = layoutReferences({ ...parent, attributes: [], groups: [group] });
  if (referred.length > 0) return { references: referred.flatMap(referenceForms) };
  const objectsOf = ({ blocks }: GroupLayout): JsonInput => blocks.map(({ layout }) => objectOf(layout));
  const objectOf = (layout: BlockLayout): JsonInput => {
    const fields = new Map<string, JsonInput | undefined>(
      [...layout.unset].map(([name, value]) => [name, valueJson(value)]),
    );
    for (const { name, expression } of layout.attributes) fields.set(name, constantJson(expression));
    for (const inner of withoutDynamicBlocks(layout)) fields.set(inner.name, objectsOf(inner));
    return fields;
  };
  return { constant_value: objectsOf(group) };
}

export function expressionJson(expression: Expression): JsonMembers {
  const referred = references(expression);
  return {
    constant_value: referred.length === 0 ? constantJson(expression) : undefined,
    references: listIfAny(referred.flatMap(referenceForms)),
  };
}

/** Undefined where the scope does not suffice. */
export function constantJson(expression: Expression, scope: Scope = constantScope(new Map())): JsonInput | undefined {
  return unlessFailing(() => valueJson(evaluate(expression, scope)));
}

/** The thing that a reference names, without the attributes that it goes on to read. */
export function referenceSubject(reference: Reference): string {
  const [name, key] = reference.steps.slice(nameLength(reference) - 1);
  const isKeyed = name !== undefined && key !== undefined && isIndex(reference, nameLength(reference));
  return prefix(reference, nameLength(reference) + (isKeyed && !NAMED_VALUES.has(reference.root) ? 1 : 0));
}

const NAMED_VALUES: ReadonlySet<string> = new Set([
  "var",
  "local",
  "count",
  "each",
  "path",
  "terraform",
  "tofu",
  "self",
]);

/** How many steps after the root it takes to name a declaration. */
function nameLength({ root }: Reference): number {
  if (root === "self") return 0;
  return root === "data" || root === "ephemeral" ? 2 : 1;
}

/** The reference and each shorter form of it, down to the declaration, so that tools can match any of them. */
function referenceForms(reference: Reference): string[] {
  const { root, steps } = reference;
  // An output belongs to one instance of a module, so the forms stop at that instance.
  const isInstanceOutput = root === "module" && steps.length > 2 && isIndex(reference, 1);
  const shortest = Math.min(steps.length, isInstanceOutput ? 2 : nameLength(reference));
  return Array.from({ length: steps.length - shortest + 1 }, (_, dropped) => prefix(reference, steps.length - dropped));
}

function prefix(reference: Reference, length: number): string {
  const steps = reference.steps.slice(0, length);
  return reference.root + steps.map((step, at) => (isIndex(reference, at) ? formatKey(step) : `.${step}`)).join("");
}

/** A path does not tell `.a` from `["a"]`; the source does. */
function isIndex(reference: Reference, at: number): boolean {
  const step = reference.steps[at];
  if (typeof step !== "string") return true;
  return at >= nameLength(reference) && sourceText(reference.range).replaceAll('\\"', '"').includes(quoteKey(step));
}
