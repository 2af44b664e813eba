import type { BlockSchema, NestedSchema } from "../providers/schema.ts";
import { mapNested, noBlocks } from "../providers/schema-values.ts";
import type { ImportedObject } from "../sources/tree/options.ts";
import { unmarkDeep } from "../values/marks.ts";
import { toPlain } from "../values/plain.ts";
import { isMapping, isSequence, nullValue, type Value } from "../values/value.ts";
import { entriesOf, mapChildren } from "../values/walk.ts";
import { isArgument } from "./generated-config.ts";

const INDENT = "  ";

/** A program's declaration of an imported object, without a final newline, and the arguments that it gives. */
export function generateCode({ handle, address, id, value, block }: ImportedObject): { text: string; config: Value } {
  const config = argumentsOf(value, block);
  const key = address.key === undefined ? "" : `key: ${JSON.stringify(address.key)}, `;
  const names = [address.type, address.name].map((name) => JSON.stringify(name)).join(", ");
  const options = `{ ${key}importId: ${JSON.stringify(id)} }`;
  return {
    text: `${handle.replaceAll("-", "_")}.resource(${names}, ${bodyText(config, value, block)}, ${options});`,
    config,
  };
}

/** The object with null for whatever cannot be set, or must not be written down. */
function argumentsOf(object: Value, block: BlockSchema): Value {
  return unmarkDeep(
    mapChildren(object, (value, step) => {
      const name = String(step);
      const attribute = block.attributes.get(name);
      const nested = attribute?.nested ?? block.blocks.get(name);
      const isKept = attribute
        ? isArgument(name, attribute) && !isSecret(value, block, name)
        : !nested?.block.deprecated && value.marks === 0;
      if (!isKept) return nested && !attribute ? noBlocks(nested) : nullValue(value.type);
      return nested ? mapNested(value, nested, (inner) => argumentsOf(inner, nested.block)) : value;
    }),
  );
}

function isSecret(value: Value | undefined, { attributes }: BlockSchema, name: string): boolean {
  const { sensitive, writeOnly, nested } = attributes.get(name) ?? {};
  return Boolean(sensitive || writeOnly || (nested ? value?.marks : value?.deepMarks));
}

function bodyText(config: Value, imported: Value | undefined, block: BlockSchema): string {
  const lines = [...entriesOf(config)].flatMap(([name, value]) => {
    const attribute = block.attributes.get(name);
    const nested = attribute?.nested ?? block.blocks.get(name);
    if (attribute && isArgument(name, attribute) && isSecret(entriesOf(imported).get(name), block, name)) {
      return `// ${name} is sensitive, and is left out.`;
    }
    if (value.kind === "null" || (!attribute && isSequence(value) && value.items.length === 0)) return [];
    return `${keyText(name)}: ${nested ? nestedText(value, nested) : literal(value)},`;
  });
  return enclosed("{", lines, "}");
}

function nestedText(value: Value, { nesting, block }: NestedSchema): string {
  const body = (object: Value): string => bodyText(object, undefined, block);
  return nesting === "single" || nesting === "group" ? body(value) : collection(value, body);
}

function literal(value: Value): string {
  if (isSequence(value) || isMapping(value)) return collection(value, literal);
  const plain = toPlain(value);
  return typeof plain === "bigint" ? `${plain}n` : JSON.stringify(plain);
}

function collection(value: Value, write: (item: Value) => string): string {
  if (isSequence(value))
    return enclosed(
      "[",
      value.items.map((item) => `${write(item)},`),
      "]",
    );
  return enclosed(
    "{",
    [...entriesOf(value)].map(([key, item]) => `${keyText(key)}: ${write(item)},`),
    "}",
  );
}

function keyText(key: string): string {
  // Written plainly, this one would set the object's prototype.
  if (key === "__proto__") return '["__proto__"]';
  return /^[a-z_]\w*$/i.test(key) ? key : JSON.stringify(key);
}

function enclosed(open: string, lines: readonly string[], close: string): string {
  if (lines.length === 0) return open + close;
  return `${open}\n${lines.map((line) => `${INDENT}${line.replaceAll("\n", `\n${INDENT}`)}\n`).join("")}${close}`;
}
