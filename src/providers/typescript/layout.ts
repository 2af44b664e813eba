// Turns the `attributes` of a definition into a schema, and into what planning needs beyond one.
import { messageOf } from "../../diagnostics/diagnostic.ts";
import { parseTypeConstraint } from "../../expressions/type-constraint.ts";
import { parseExpression } from "../../hcl/parse.ts";
import type { DefinitionReader, Handler } from "../../loader/definition-reader.ts";
import { convert } from "../../values/convert.ts";
import { sortedMap } from "../../values/order.ts";
import { fromPlain } from "../../values/plain.ts";
import type { Type } from "../../values/type.ts";
import { hasDynamic, withoutOptional } from "../../values/type-relations.ts";
import type { Value } from "../../values/value.ts";
import { type AttributeSchema, type BlockSchema, blockType, type NestedSchema, nestedType } from "../schema.ts";
import { attributeConstraint, containsFlag } from "../schema-values.ts";

const DESCRIBED = ["description", "deprecated", "forcesReplacement"];
const FLAGS = [...DESCRIBED, "required", "optional", "computed", "stable", "sensitive", "writeOnly", "default"];

export interface ObjectLayout {
  readonly schema: BlockSchema;
  /** Attributes and blocks alike. */
  readonly members: ReadonlyMap<string, LayoutMember>;
}

export interface LayoutMember {
  /** Absent for a block. */
  readonly attribute?: AttributeSchema;
  readonly nested?: NestedSchema & { readonly layout: ObjectLayout };
  readonly forcesReplacement: boolean;
  readonly stable?: boolean;
  readonly default?: Value;
  readonly equivalent?: Handler;
}

/** Reads the table of attributes that the owner has under that name. */
export function readLayout(owner: DefinitionReader, name: string): ObjectLayout {
  const members = sortedMap(owner.table(name, readMember));
  const attributes = new Map<string, AttributeSchema>();
  const blocks = new Map<string, NestedSchema>();
  for (const [key, { attribute, nested }] of members) {
    if (attribute) attributes.set(key, attribute);
    else if (nested) blocks.set(key, nested);
  }
  return { members, schema: { attributes, blocks, description: owner.text("description") } };
}

export function readType(owner: DefinitionReader, name: string): Type {
  const text = owner.text(name) ?? owner.refuse(`needs a "${name}"`);
  try {
    return withoutOptional(parseTypeConstraint(parseExpression({ name, text })).type);
  } catch {
    return owner.refuse(`has "${text}" as "${name}", which is not a type such as "string" or "list(number)"`);
  }
}

function readMember(definition: DefinitionReader): LayoutMember {
  const forcesReplacement = definition.flag("forcesReplacement");
  if (definition.get("block") !== undefined) {
    definition.allowOnly([...DESCRIBED, "block", "attributes", "minItems", "maxItems"]);
    const nested = readNested(definition, definition.choice("block", ["single", "list", "set"]));
    const block = { ...nested.block, deprecated: definition.flag("deprecated") };
    const limits = { minItems: definition.count("minItems"), maxItems: definition.count("maxItems") };
    return { forcesReplacement, nested: { ...nested, ...limits, block } };
  }
  const isNested = definition.get("nested") !== undefined;
  definition.allowOnly([...FLAGS, "equivalent", "nested", ...(isNested ? ["attributes"] : ["type", "block"])]);
  const nested = isNested
    ? readNested(definition, definition.choice("nested", ["single", "list", "set", "map"]))
    : undefined;
  if (nested?.block.blocks.size) definition.refuse("is a nested attribute, and so cannot hold blocks");
  const equivalent = definition.handler("equivalent");
  if (equivalent && nested && holdsComputed(nested.layout))
    definition.refuse('holds a computed attribute, and so cannot have "equivalent"', " Give that to its members.");
  const attribute = {
    ...readFlags(definition),
    nested,
    type: nested ? nestedType(nested) : readType(definition, "type"),
  };
  return {
    attribute,
    nested,
    forcesReplacement,
    stable: definition.flag("stable"),
    default: readDefault(definition, attribute),
    equivalent,
  };
}

/** One that only the provider knows. To keep the old object would be to keep its old value. */
function holdsComputed({ members }: ObjectLayout): boolean {
  return [...members.values()].some(
    (member) =>
      (member.attribute?.computed && !member.default) || (member.nested && holdsComputed(member.nested.layout)),
  );
}

function readNested(
  definition: DefinitionReader,
  nesting: NestedSchema["nesting"],
): NonNullable<LayoutMember["nested"]> {
  const layout = readLayout(definition, "attributes");
  if (nesting !== "single" && hasDynamic(blockType(layout.schema)))
    definition.refuse('repeats, and so cannot hold the type "any"');
  if (nesting === "set" && containsFlag(layout.schema, "writeOnly"))
    definition.refuse("is a set, and so cannot hold write-only attributes");
  return { nesting, layout, block: layout.schema };
}

function readFlags(definition: DefinitionReader): Omit<AttributeSchema, "type"> {
  const hasDefault = definition.get("default") !== undefined;
  const required = definition.flag("required");
  // The protocol lets a provider plan a value that the configuration lacks only for a computed attribute.
  const computed = definition.flag("computed") || hasDefault;
  const optional = definition.flag("optional") || hasDefault || !(required || computed);
  const writeOnly = definition.flag("writeOnly");
  if (required && (optional || computed))
    definition.refuse("is required, and so cannot be optional or computed or have a default");
  if (writeOnly && (computed || definition.flag("forcesReplacement"))) {
    definition.refuse("is write-only, and so cannot be computed, have a default or force a replacement");
  }
  const documented = { description: definition.text("description"), deprecated: definition.flag("deprecated") };
  return { ...documented, required, optional, computed, writeOnly, sensitive: definition.flag("sensitive") };
}

function readDefault(definition: DefinitionReader, attribute: AttributeSchema): Value | undefined {
  const given = definition.get("default");
  try {
    return given === undefined ? undefined : convert(fromPlain(given), attributeConstraint(attribute));
  } catch (cause) {
    return definition.refuse(`has a default that does not fit its type: ${messageOf(cause)}`);
  }
}
