import { formatKey, quoteKey } from "../../addresses/resource.ts";
import { TufaError } from "../../diagnostics/diagnostic.ts";
import { sourceText } from "../../diagnostics/range.ts";
import { evaluate } from "../../expressions/evaluate.ts";
import { references } from "../../expressions/references.ts";
import { constantScope, type Reference, type Scope } from "../../expressions/scope.ts";
import type { Expression } from "../../hcl/ast.ts";
import type { Block, Body } from "../../hcl/body.ts";
import type { BlockSchema, NestedSchema } from "../../providers/schema.ts";
import type { JsonInput } from "../../values/json-text.ts";
import { sortedMap } from "../../values/order.ts";
import { type Fields, listIfAny, valueJson } from "./value.ts";

/** The plan was made from this configuration, so anything wrong with it has been reported. */
const ignore = (): void => {};

/** The arguments and nested blocks of a body. Without a schema, the arguments alone. Dynamic blocks are left out. */
export function bodyJson(body: Body, schema: BlockSchema | undefined): ReadonlyMap<string, JsonInput> {
  const labels = [...(schema?.blocks ?? [])].map(([name, { nesting }]) => [name, nesting === "map" ? ["key"] : []]);
  const { attributes, blocks } = schema
    ? body.partialContent({ attributes: [...schema.attributes.keys()], blocks: Object.fromEntries(labels) }, ignore)
    : { attributes: body.attributes(ignore), blocks: [] };
  const fields = new Map<string, JsonInput>(
    [...attributes].map(([name, { expression }]) => [name, expressionJson(expression)]),
  );
  for (const type of new Set(blocks.map((block) => block.type))) {
    const nested = schema?.blocks.get(type);
    const ofType = blocks.filter((block) => block.type === type);
    if (nested) fields.set(type, blocksJson(ofType, nested));
  }
  return sortedMap(fields);
}

function blocksJson(blocks: readonly Block[], { nesting, block: schema }: NestedSchema): JsonInput {
  const convert = (block: Block): JsonInput => bodyJson(block.body, schema);
  if (nesting === "map") return new Map(blocks.map((block) => [block.labels[0] ?? "", convert(block)]));
  const converted = blocks.map(convert);
  return nesting === "list" || nesting === "set" ? converted : (converted[0] ?? null);
}

export function expressionJson(expression: Expression): Fields {
  const referred = references(expression);
  return {
    constant_value: referred.length === 0 ? constantJson(expression, constantScope(new Map())) : undefined,
    references: listIfAny(referred.flatMap(referenceForms)),
  };
}

/** Undefined where the scope does not suffice. */
export function constantJson(expression: Expression, scope: Scope): JsonInput | undefined {
  try {
    return valueJson(evaluate(expression, scope));
  } catch (cause) {
    if (cause instanceof TufaError) return undefined;
    throw cause;
  }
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
