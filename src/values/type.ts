import { sortedMap } from "./order.ts";

export interface PrimitiveType {
  readonly kind: "string" | "number" | "bool";
}

/** Stands for any type: in a constraint it accepts everything, and in a value the type is not yet known. */
export interface DynamicType {
  readonly kind: "dynamic";
}

export interface CollectionType {
  readonly kind: "list" | "set" | "map";
  readonly element: Type;
}

export interface TupleType {
  readonly kind: "tuple";
  readonly elements: readonly Type[];
}

export interface ObjectType {
  readonly kind: "object";
  /** Iterates in key order. */
  readonly attributes: ReadonlyMap<string, Type>;
  /** Only constraints have optional attributes; the type of a value never does. */
  readonly optional?: ReadonlySet<string>;
}

export type Type = PrimitiveType | DynamicType | CollectionType | TupleType | ObjectType;

export const stringType: PrimitiveType = { kind: "string" };
export const numberType: PrimitiveType = { kind: "number" };
export const boolType: PrimitiveType = { kind: "bool" };
export const dynamicType: DynamicType = { kind: "dynamic" };

export const listType = (element: Type): CollectionType => ({ kind: "list", element });
export const setType = (element: Type): CollectionType => ({ kind: "set", element });
export const mapType = (element: Type): CollectionType => ({ kind: "map", element });
export const tupleType = (elements: readonly Type[]): TupleType => ({ kind: "tuple", elements });

export function objectType(attributes: Iterable<readonly [string, Type]>, optional?: ReadonlySet<string>): ObjectType {
  return { kind: "object", attributes: sortedMap(attributes), optional };
}
