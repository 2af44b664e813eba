// Generated configuration that the provider accepts.

import type { InstanceAddress } from "../../addresses/resource.ts";
import { decodeBlock } from "../../config/decode-block.ts";
import type { Locate } from "../../engine/source.ts";
import { constantScope, type Scope } from "../../expressions/scope.ts";
import { ignoreProblems } from "../../hcl/body.ts";
import { parseFile } from "../../hcl/parse.ts";
import type { Provider } from "../../providers/provider.ts";
import type { AttributeSchema, BlockSchema } from "../../providers/schema.ts";
import { unmarkDeep } from "../../values/marks.ts";
import type { Path } from "../../values/path.ts";
import { children, nullValue, type Value } from "../../values/value.ts";
import { mapChildren, valueAt } from "../../values/walk.ts";
import { locatorOf } from "./locator.ts";

/** The name of a block's text in ranges, until it has a place in a file. */
export const GENERATED_BLOCK = "generated configuration";

export interface GeneratedBlock {
  readonly text: string;
  readonly config: Value;
  readonly locate: Locate;
}

interface GenerationSubject {
  readonly address: InstanceAddress;
  readonly schema: BlockSchema;
  readonly provider: Provider;
  readonly functions: Pick<Scope, "function">;
}

/**
 * An object's attributes are often not valid as arguments: two conflict, or an empty string stands for "not set". This
 * leaves out what the provider objects to, as long as leaving it out plans no change.
 */
export async function acceptableBlock(
  object: Value,
  write: (value: Value) => string,
  subject: GenerationSubject,
): Promise<GeneratedBlock> {
  const { address, schema, provider } = subject;
  const block = decode(write(object), subject);
  const { diagnostics } = await provider.validate({ address, config: unmarkDeep(block.config) });
  const refused = diagnostics.flatMap(({ severity, path = [] }) => {
    const [attribute, value] = [attributeAt(schema, path), valueAt(object, path)];
    return severity === "error" && attribute?.optional && value && value.kind !== "null"
      ? [{ path, attribute, value }]
      : [];
  });
  const empty = refused.filter(({ value }) => isEmpty(value));
  // Of two that conflict and both have values, one must stay.
  const dropped = empty.length > 0 ? empty : refused.filter(({ attribute }) => attribute.computed).slice(-1);
  if (dropped.length === 0) return block;
  const rest = dropped.reduce((value, { path }) => withNullAt(value, path), object);
  return acceptableBlock(rest, write, subject);
}

function decode(text: string, { schema, functions }: GenerationSubject): GeneratedBlock {
  const file = parseFile({ name: GENERATED_BLOCK, text: `${text}\n` });
  const [block] = file.content({ blocks: { resource: ["type", "name"] } }, ignoreProblems).blocks;
  const body = block?.body.partialContent({ attributes: ["provider"] }, ignoreProblems).rest ?? file;
  const config = decodeBlock(body, schema, { ...constantScope(), function: functions.function });
  return { text, config, locate: locatorOf({ body, range: block?.range }) };
}

function attributeAt(block: BlockSchema, [step, ...rest]: Path): AttributeSchema | undefined {
  const attribute = block.attributes.get(String(step));
  if (rest.length === 0) return attribute;
  const nested = attribute?.nested ?? block.blocks.get(String(step));
  return (
    nested &&
    attributeAt(nested.block, nested.nesting === "single" || nested.nesting === "group" ? rest : rest.slice(1))
  );
}

/** The values that the plugin SDK does not tell from null. */
function isEmpty(value: Value): boolean {
  if (value.kind === "string" || value.kind === "bool" || value.kind === "number") return !value.value;
  return [...children(value)].length === 0;
}

function withNullAt(value: Value, [step, ...rest]: Path): Value {
  if (step === undefined) return nullValue(value.type);
  return mapChildren(value, (child, key) => (key === step ? withNullAt(child, rest) : child));
}
