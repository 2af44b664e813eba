import type { ResourceMode } from "../addresses/resource.ts";
import { memoize } from "../support/memoize.ts";
import type { Path } from "../values/path.ts";
import { dynamicType, listType, mapType, type ObjectType, objectType, setType, type Type } from "../values/type.ts";
import { hasDynamic } from "../values/type-relations.ts";

/** In the order by which the plugin protocol numbers them, from 1. */
export const NESTINGS = ["single", "list", "set", "map", "group"] as const;
export type Nesting = (typeof NESTINGS)[number];

export interface Documented {
  readonly description?: string;
  readonly markdown?: boolean;
  readonly deprecated?: boolean;
  /** What the provider advises instead. */
  readonly deprecation?: string;
}

export interface AttributeSchema extends Documented {
  /** The type of its values, also where `nested` describes them. It has no optional attributes. */
  readonly type: Type;
  /** Protocol 6 nested attributes. Their block has attributes only. */
  readonly nested?: NestedSchema;
  readonly required?: boolean;
  readonly optional?: boolean;
  readonly computed?: boolean;
  readonly sensitive?: boolean;
  readonly writeOnly?: boolean;
}

export interface NestedSchema {
  readonly nesting: Nesting;
  readonly block: BlockSchema;
  readonly minItems?: number;
  readonly maxItems?: number;
}

/** Both maps iterate in key order. */
export interface BlockSchema extends Documented {
  readonly attributes: ReadonlyMap<string, AttributeSchema>;
  readonly blocks: ReadonlyMap<string, NestedSchema>;
}

export interface ResourceSchema {
  readonly version: number;
  readonly block: BlockSchema;
}

export interface ParameterSchema {
  readonly name: string;
  readonly type: Type;
  readonly allowNull?: boolean;
  readonly allowUnknown?: boolean;
  readonly description?: string;
}

export interface FunctionSchema {
  readonly parameters: readonly ParameterSchema[];
  readonly variadic?: ParameterSchema;
  readonly returnType: Type;
  readonly summary?: string;
  readonly description?: string;
  readonly deprecation?: string;
}

/** The attributes by which a provider knows the objects of one type. */
export interface IdentitySchema {
  readonly version: number;
  readonly type: ObjectType;
  readonly attributes: ReadonlyMap<string, IdentityAttribute>;
}

export interface IdentityAttribute {
  readonly type: Type;
  readonly description?: string;
  /** Whether an import must give it, or may. */
  readonly required?: boolean;
  readonly optional?: boolean;
}

/** Types are looked up one at a time, so that a large schema is decoded only where it is used. */
export interface ProviderSchema {
  readonly config: BlockSchema;
  readonly meta?: BlockSchema;
  resource(mode: ResourceMode, type: string): ResourceSchema | undefined;
  resourceTypes(mode: ResourceMode): readonly string[];
  function(name: string): FunctionSchema | undefined;
  functionNames(): readonly string[];
  /** The `config` block of an action, or of a list of objects. Only plugins have either. */
  action?(type: string): BlockSchema | undefined;
  actionTypes?(): readonly string[];
  list?(type: string): ResourceSchema | undefined;
  listTypes?(): readonly string[];
}

/** The type of the values that a block describes. */
export const blockType = memoize((block: BlockSchema): ObjectType => {
  const attributes = new Map<string, Type>();
  for (const [name, attribute] of block.attributes) attributes.set(name, attribute.type);
  for (const [name, nested] of block.blocks) attributes.set(name, nestedBlockType(nested));
  return objectType(attributes);
});

/** The type of a nested attribute's values. */
export function nestedType({ nesting, block }: NestedSchema): Type {
  const element = blockType(block);
  if (nesting === "list") return listType(element);
  if (nesting === "set") return setType(element);
  return nesting === "map" ? mapType(element) : element;
}

/** Repeated blocks whose types may differ are held in a tuple or an object, so their type is left open. */
export function nestedBlockType(nested: NestedSchema): Type {
  const mayVary = (nested.nesting === "list" || nested.nesting === "map") && hasDynamic(blockType(nested.block));
  return mayVary ? dynamicType : nestedType(nested);
}

/** Whether the path leads to, or into, an attribute that has the flag. */
export function hasFlagAlong(block: BlockSchema, [name, ...rest]: Path, flag: "computed" | "writeOnly"): boolean {
  const attribute = block.attributes.get(String(name));
  const nested = attribute?.nested ?? block.blocks.get(String(name));
  if (attribute?.[flag] || !nested) return attribute?.[flag] === true;
  const isKeyed = nested.nesting === "list" || nested.nesting === "map";
  return hasFlagAlong(nested.block, isKeyed ? rest.slice(1) : rest, flag);
}
