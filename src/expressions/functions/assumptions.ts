// Promises about a value that is not known yet. A plan relies on them, and they are checked once the value is known.

import { Mismatch, tryConvert } from "../../values/convert.ts";
import { equals, satisfiesRefinements } from "../../values/equality.ts";
import { lengthBounds, refine, safePrefix } from "../../values/refinements.ts";
import { dynamicType, listType, mapType, setType, stringType, type Type } from "../../values/type.ts";
import type { Value } from "../../values/value.ts";
import { ANYTHING, declare, type FunctionTable, param, reject } from "./declare.ts";

const AS_GIVEN = { ...ANYTHING, allowMarked: true };

function assumePrefix(value: Value, prefix: string): Value {
  const known = value.kind === "unknown" ? (value.refinements?.prefix ?? "") : undefined;
  if (known === undefined) return holding(value, value.kind === "null" || satisfiesRefinements(value, { prefix }));
  if (known.startsWith(prefix)) return value;
  const certain = safePrefix(prefix);
  return holding(certain.length > known.length ? refine(value, { prefix: certain }) : value, prefix.startsWith(known));
}

function assumeLength(value: Value, least: number, most: number | undefined): Value {
  if (least < 0) reject("a length cannot be negative", 1);
  if (most !== undefined && most < least) reject("the greatest length is below the least");
  if (value.kind === "null") return value;
  const { min, max } = lengthBounds(value);
  const minLength = Math.max(min, least);
  const maxLength = max === undefined || most === undefined ? (max ?? most) : Math.min(max, most);
  holding(value, maxLength === undefined || minLength <= maxLength);
  return refine(value, { minLength, maxLength });
}

function holding(value: Value, holds: boolean): Value {
  return holds ? value : reject("the assumption does not hold", 0);
}

function lengthFunctions(kind: string, type: Type): FunctionTable {
  const collection = param.value(kind, { ...AS_GIVEN, type });
  const [least, most] = [param.integer("min_length"), param.integer("max_length")];
  const common = { returns: ([value]: readonly Value[]) => value?.type ?? type, mayBeNull: true };
  return {
    [`assume${kind}length`]: declare({
      ...common,
      description: `Promises that the length of a ${kind} lies between two bounds, which are included.`,
      parameters: [collection, least, most],
      call: ([value, min, max]) => assumeLength(value, min, max),
    }),
    [`assume${kind}lengthmax`]: declare({
      ...common,
      description: `Promises that a ${kind} has at most so many elements.`,
      parameters: [collection, most],
      call: ([value, max]) => assumeLength(value, 0, max),
    }),
    [`assume${kind}lengthmin`]: declare({
      ...common,
      description: `Promises that a ${kind} has at least so many elements.`,
      parameters: [collection, least],
      call: ([value, min]) => assumeLength(value, min, undefined),
    }),
  };
}

export const assumptionFunctions: FunctionTable = {
  assumeequal: declare({
    description: "Promises that the first value will equal the second, and returns the second, with only its marks.",
    parameters: [param.value("actual_value", AS_GIVEN), param.value("expected_value", AS_GIVEN)],
    returns: ([, expected]) => expected.type,
    mayBeNull: true,
    call([actual, expected]) {
      const converted = tryConvert(actual, expected.type);
      if (converted instanceof Mismatch) reject("it does not convert to the type of the expected value", 0);
      const verdict = equals(converted, expected);
      return holding(expected, verdict.kind !== "bool" || verdict.value);
    },
  }),
  assumenotnull: declare({
    description: "Promises that a value is not null. If even its type is unknown, give it one with `convert` first.",
    parameters: [param.value("value", AS_GIVEN)],
    returns: ([value]) => value.type,
    call: ([value]) => holding(value, value.kind !== "null"),
  }),
  assumestringprefix: declare({
    description: "Promises that a string starts with a prefix.",
    parameters: [param.value("string", { ...AS_GIVEN, type: stringType }), param.string("expected_prefix")],
    returns: stringType,
    mayBeNull: true,
    call: ([value, prefix]) => assumePrefix(value, prefix),
  }),
  ...lengthFunctions("list", listType(dynamicType)),
  ...lengthFunctions("map", mapType(dynamicType)),
  ...lengthFunctions("set", setType(dynamicType)),
};
