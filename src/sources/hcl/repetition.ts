// The values of `count`, `for_each` and `enabled`, and the keys that choose an instance.

import type { InstanceKey } from "../../addresses/resource.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import { checkLimit, LIMITS } from "../../diagnostics/limits.ts";
import type { Range } from "../../diagnostics/range.ts";
import type { Expression } from "../../hcl/ast.ts";
import { Mismatch, tryConvert } from "../../values/convert.ts";
import { isInteger, toFloat } from "../../values/number.ts";
import { boolType, numberType, type Type } from "../../values/type.ts";
import { describeOne } from "../../values/type-relations.ts";
import { EPHEMERAL, isMapping, SENSITIVE, type Value } from "../../values/value.ts";

function refuse(argument: string, problem: string, range: Range): never {
  return fail(`Invalid ${argument} argument`, `The value of ${argument} ${problem}`, range);
}

export function refuseUnknown(argument: string, range: Range, origin?: string): never {
  const problem =
    `depends on ${origin ?? "something"}, which is known only after an apply, so the instances cannot be planned. ` +
    `Base it on values that are known sooner${origin ? ", or apply in rounds with -allow-deferral" : ""}.`;
  return refuse(argument, problem, range);
}

function secrecyOf({ marks }: Value): string {
  return marks & SENSITIVE ? "sensitive" : "ephemeral";
}

function scalar(argument: string, value: Value, type: Type, range: Range): Value {
  const converted = tryConvert(value, type);
  if (converted instanceof Mismatch) return refuse(argument, `must be ${describeOne(type)}.`, range);
  return converted.kind === "null" ? refuse(argument, `must be ${describeOne(type)}, not null.`, range) : converted;
}

/** Undefined while it is unknown. It may be sensitive, as when it says whether a secret was given. */
export function countOf(value: Value, range: Range, argument = "count"): number | undefined {
  if (value.marks & EPHEMERAL)
    refuse(
      argument,
      "is ephemeral, so it may differ between the plan and the apply, or from one run to the next.",
      range,
    );
  const number = scalar(argument, value, numberType, range);
  if (number.kind !== "number") return undefined;
  const count = toFloat(number.value);
  if (!isInteger(number.value) || count < 0) refuse(argument, "must be a whole number that is not negative.", range);
  checkLimit(LIMITS.instances, count, range);
  return count;
}

/** Undefined while it is unknown. */
export function flagOf(argument: string, value: Value, range: Range): boolean | undefined {
  if (value.marks !== 0) refuse(argument, `is ${secrecyOf(value)}, and the plan would give it away.`, range);
  const flag = scalar(argument, value, boolType, range);
  return flag.kind === "bool" ? flag.value : undefined;
}

/** Each key with `each.value`. Undefined while the keys are unknown. */
export function knownEntries(value: Value, range: Range): ReadonlyMap<InstanceKey, Value> | undefined {
  if (value.marks !== 0) {
    refuse("for_each", `is ${secrecyOf(value)}, and its keys would show in the instances' addresses.`, range);
  }
  const { type } = value;
  if (value.kind === "null") refuse("for_each", "must be a map or a set of strings, not null.", range);
  if (!["map", "object", "set", "dynamic"].includes(type.kind)) {
    const remedy = type.kind === "list" || type.kind === "tuple" ? " toset() makes a set of a list." : "";
    refuse("for_each", `must be a map or a set of strings, not ${describeOne(type)}.${remedy}`, range);
  }
  if (
    type.kind === "set" &&
    type.element.kind !== "string" &&
    type.element.kind !== "dynamic" &&
    value.kind === "set"
  ) {
    refuse("for_each", `is a set made to hold ${describeOne(type.element)}, where only strings can be keys.`, range);
  }
  if (isMapping(value)) return value.entries;
  if (value.kind !== "set" || value.hasUnknown) return undefined;
  return new Map(
    value.items.map((item) => {
      if (item.kind === "string") return [item.value, item];
      const found = item.kind === "null" ? "null" : describeOne(item.type);
      return refuse("for_each", `is a set that holds ${found}, where only strings can be keys.`, range);
    }),
  );
}

export function forEachEntries(value: Value, range: Range): ReadonlyMap<InstanceKey, Value> {
  return knownEntries(value, range) ?? refuseUnknown("for_each", range);
}

/** A known string or whole number, as instance keys and the steps of a path are. */
export function instanceKeyOf(value: Value, { range }: Expression): string | number {
  if (value.marks === 0 && value.kind === "string") return value.value;
  if (value.marks === 0 && value.kind === "number" && Number.isInteger(toFloat(value.value)))
    return toFloat(value.value);
  return fail("Invalid instance key", "A key must be a known string or whole number that is not sensitive.", range);
}
