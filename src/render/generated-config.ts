import { formatInstance, type InstanceAddress, quoteKey } from "../addresses/resource.ts";
import { formatSource } from "../hcl/format.ts";
import type { AttributeSchema, BlockSchema, NestedSchema } from "../providers/schema.ts";
import { isPlainName } from "../values/path.ts";
import { primitiveText } from "../values/primitive-text.ts";
import { isMapping, isSequence, SENSITIVE, type Value } from "../values/value.ts";
import { entriesOf, itemsOf } from "../values/walk.ts";
import { blockHeader } from "./change.ts";
import { hasSensitiveMark } from "./diff/pair.ts";
import { embeddedJson } from "./json/value.ts";

/**
 * A `resource` block, without a final newline, whose arguments describe an imported object.
 * `provider` is the value of its `provider` argument, where the type does not imply it.
 */
export function generateConfig(
  address: InstanceAddress,
  provider: string | undefined,
  value: Value,
  schema: BlockSchema,
): string {
  const lines = [...(provider === undefined ? [] : [`provider = ${provider}`]), ...bodyLines(value, schema)];
  return formatSource({ name: "generated.tf", text: `${blockHeader(address)} {\n${joined(lines)}}` }).trimEnd();
}

/** An `import` block, without a final newline, that names an object by its identity. */
export function generateImport(address: InstanceAddress, provider: string, identity: Value): string {
  const lines = [`to = ${formatInstance(address)}`, `provider = ${provider}`, `identity = ${literal(identity)}`];
  return formatSource({ name: "generated.tf", text: `import {\n${joined(lines)}}` }).trimEnd();
}

function bodyLines(value: Value, schema: BlockSchema): string[] {
  const entries = entriesOf(value);
  const attributes = [...schema.attributes]
    .filter(([name, attribute]) => isArgument(name, attribute))
    .map(([name, attribute]) => `${name} = ${argument(entries.get(name), attribute)}`);
  const blocks = [...schema.blocks]
    .filter(([, nested]) => !nested.block.deprecated)
    .flatMap(([name, nested]) => blockLines(name, entries.get(name), nested));
  return [...attributes, ...blocks];
}

export function isArgument(name: string, attribute: AttributeSchema): boolean {
  // The legacy SDK declares `id` as optional on every resource, and then refuses it.
  if (name === "id" && attribute.optional && attribute.computed) return false;
  return Boolean(attribute.required || attribute.optional) && !attribute.deprecated;
}

function argument(value: Value | undefined, attribute: AttributeSchema): string {
  const { nested, writeOnly } = attribute;
  const isSecret = attribute.sensitive || (nested ? hasSensitiveMark(value) : (value?.deepMarks ?? 0) & SENSITIVE);
  if (isSecret) return `null # sensitive${writeOnly ? " write-only" : ""}`;
  if (writeOnly) return "null # write-only";
  if (!value || value.kind === "null" || value.kind === "unknown") return "null";
  if (nested) return nestedArgument(value, nested);
  const json = embeddedJson(value);
  return json ? `jsonencode(${literal(json)})` : literal(value);
}

function nestedArgument(value: Value, { nesting, block }: NestedSchema): string {
  const object = (member: Value): string => `{\n${joined(bodyLines(member, block))}}`;
  if (nesting === "single" || nesting === "group") return object(value);
  if (nesting === "map") return mapping(value, object);
  return `[\n${joined(itemsOf(value).map((item) => `${object(item)},`))}]`;
}

function blockLines(name: string, value: Value | undefined, { nesting, block }: NestedSchema): string[] {
  if (!value || value.kind === "null" || value.kind === "unknown") return [];
  const write = (header: string, member: Value): string => {
    return hasSensitiveMark(member) ? `${header} {} # sensitive` : `${header} {\n${joined(bodyLines(member, block))}}`;
  };
  if (nesting === "single" || nesting === "group" || hasSensitiveMark(value)) return [write(name, value)];
  if (nesting === "map") return [...entriesOf(value)].map(([key, member]) => write(`${name} ${quoteKey(key)}`, member));
  return itemsOf(value).map((member) => write(name, member));
}

function literal(value: Value): string {
  if (isSequence(value)) return `[${value.items.map(literal).join(", ")}]`;
  if (isMapping(value)) return mapping(value, literal);
  return primitiveText(value, quoteKey) ?? "null";
}

function mapping(value: Value, write: (entry: Value) => string): string {
  // An object that starts with a bare `for` would be read as a `for` expression.
  const keyText = (key: string): string => (isPlainName(key) && key !== "for" ? key : quoteKey(key));
  const lines = [...entriesOf(value)].map(([key, entry]) => `${keyText(key)} = ${write(entry)}`);
  return lines.length === 0 ? "{}" : `{\n${joined(lines)}}`;
}

function joined(lines: readonly string[]): string {
  return lines.map((line) => `${line}\n`).join("");
}
