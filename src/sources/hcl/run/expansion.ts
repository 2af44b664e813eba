import type { InstanceKey } from "../../../addresses/resource.ts";
import type { Repetition } from "../../../config/declarations.ts";
import type { Scope } from "../../../expressions/scope.ts";
import { listType, mapType, type Type } from "../../../values/type.ts";
import { nullValue, objectValue, tupleValue, unknownValue, type Value } from "../../../values/value.ts";
import { type KeyShape, shapeOf } from "../../tree/shape.ts";

/** The instances of a resource or module call. */
export interface Expansion {
  readonly shape: KeyShape;
  /** In order, each with the scope in which `count` or `each` is its own. */
  readonly scopes: ReadonlyMap<InstanceKey, Scope>;
  /** False while validating, when one instance stands for all, and where unknown keys can be put up with. */
  readonly isKnown: boolean;
}

/** The value by which a resource or module call is referred to, from those of its instances. */
export function aggregate(expansion: Expansion, values: ReadonlyMap<InstanceKey, Value>, instanceType: Type): Value {
  const { shape } = expansion;
  if (!expansion.isKnown) {
    if (shape === "single") return unknownValue(instanceType);
    return unknownValue(shape === "count" ? listType(instanceType) : mapType(instanceType));
  }
  if (shape === "single") return values.get(undefined) ?? nullValue(instanceType);
  if (shape === "for_each") return objectValue([...values].map(([key, value]) => [String(key), value]));
  const length = [...values.keys()].reduce<number>((most, key) => Math.max(most, Number(key) + 1), 0);
  return tupleValue(Array.from({ length }, (_, index) => values.get(index) ?? unknownValue(instanceType)));
}

export function unknownExpansion(block: Repetition): Expansion {
  return { shape: shapeOf(block), scopes: new Map(), isKnown: false };
}
