// Schemas in the form of `providers schema -json`, which saved plans hold too.
import { ValueError } from "../values/errors.ts";
import { typeFromJson, typeToJson } from "../values/json.ts";
import type { Json } from "../values/json-text.ts";
import { sortedMap } from "../values/order.ts";
import {
  type AttributeSchema,
  type BlockSchema,
  type Documented,
  NESTINGS,
  type NestedSchema,
  type Nesting,
  nestedType,
  type ResourceSchema,
} from "./schema.ts";

type Members = Readonly<Record<string, Json | undefined>>;

/** `withAdvice` adds what the provider advises in the place of something deprecated. */
export function schemaToJson({ version, block }: ResourceSchema, withAdvice = false): Json {
  return new Map<string, Json>([
    ["version", version],
    ["block", blockToJson(block, withAdvice)],
  ]);
}

export function blockToJson(block: BlockSchema, withAdvice: boolean): Json {
  return withoutEmpty({
    attributes: attributesToJson(block, withAdvice),
    block_types: tableToJson(block.blocks, ({ nesting, block: inner, minItems, maxItems }) =>
      withoutEmpty({
        nesting_mode: nesting,
        block: blockToJson(inner, withAdvice),
        min_items: minItems,
        max_items: maxItems,
      }),
    ),
    ...documentationToJson(block, withAdvice),
  });
}

function attributesToJson({ attributes }: BlockSchema, withAdvice: boolean): Json | undefined {
  return tableToJson(attributes, (attribute) => attributeToJson(attribute, withAdvice));
}

function attributeToJson(attribute: AttributeSchema, withAdvice: boolean): Json {
  const { type, nested } = attribute;
  return withoutEmpty({
    type: nested ? undefined : typeToJson(type),
    nested_type:
      nested && withoutEmpty({ attributes: attributesToJson(nested.block, withAdvice), nesting_mode: nested.nesting }),
    ...documentationToJson(attribute, withAdvice),
    required: attribute.required,
    optional: attribute.optional,
    computed: attribute.computed,
    sensitive: attribute.sensitive,
    write_only: attribute.writeOnly,
  });
}

function documentationToJson(
  { description, markdown, deprecated, deprecation }: Documented,
  withAdvice: boolean,
): Members {
  return {
    description,
    description_kind: markdown ? "markdown" : "plain",
    deprecated,
    deprecation_message: withAdvice && deprecation,
  };
}

function tableToJson<T>(table: ReadonlyMap<string, T>, toJson: (item: T) => Json): Json | undefined {
  return table.size === 0 ? undefined : new Map([...table].map(([name, item]) => [name, toJson(item)]));
}

/** The format leaves out whatever is false, zero or empty. */
function withoutEmpty(members: Members): Json {
  const kept = new Map<string, Json>();
  for (const [name, member] of Object.entries(members)) if (member) kept.set(name, member);
  return kept;
}

/** Throws a ValueError if the data is not a schema. */
export function schemaFromJson(json: Json): ResourceSchema {
  const members = membersOf(json);
  return { version: Number(members.version ?? 0), block: blockFromJson(members.block) };
}

function blockFromJson(json: Json | undefined): BlockSchema {
  const members = membersOf(json);
  return {
    ...documentationFromJson(members),
    attributes: tableFromJson(members.attributes, attributeFromJson),
    blocks: tableFromJson(members.block_types, (nested) => ({
      nesting: nestingFromJson(nested.nesting_mode),
      block: blockFromJson(nested.block),
      minItems: Number(nested.min_items ?? 0),
      maxItems: Number(nested.max_items ?? 0),
    })),
  };
}

function attributeFromJson(members: Members): AttributeSchema {
  const nested: NestedSchema | undefined = members.nested_type
    ? {
        nesting: nestingFromJson(membersOf(members.nested_type).nesting_mode),
        block: blockFromJson(members.nested_type),
      }
    : undefined;
  return {
    ...documentationFromJson(members),
    type: nested ? nestedType(nested) : typeFromJson(members.type ?? null),
    nested,
    required: members.required === true,
    optional: members.optional === true,
    computed: members.computed === true,
    sensitive: members.sensitive === true,
    writeOnly: members.write_only === true,
  };
}

function documentationFromJson({ description, description_kind, deprecated }: Members): Documented {
  return {
    description: typeof description === "string" ? description : undefined,
    markdown: description_kind === "markdown",
    deprecated: deprecated === true,
  };
}

function nestingFromJson(json: Json | undefined): Nesting {
  const nesting = NESTINGS.find((candidate) => candidate === json);
  if (!nesting) throw new ValueError("a schema has an unknown nesting mode");
  return nesting;
}

function tableFromJson<T>(json: Json | undefined, fromJson: (members: Members) => T): ReadonlyMap<string, T> {
  return sortedMap(Object.entries(membersOf(json)).map(([name, item]) => [name, fromJson(membersOf(item))]));
}

function membersOf(json: Json | undefined): Members {
  if (json === undefined) return {};
  if (json instanceof Map) return Object.fromEntries(json);
  throw new ValueError("a schema has something else where an object belongs");
}
