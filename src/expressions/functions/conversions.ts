import { Mismatch, tryConvert } from "../../values/convert.ts";
import { mark, unmarkDeep } from "../../values/marks.ts";
import {
  boolType,
  dynamicType,
  listType,
  mapType,
  numberType,
  setType,
  stringType,
  type Type,
} from "../../values/type.ts";
import { describeType } from "../../values/type-relations.ts";
import { isConvertible } from "../../values/unify.ts";
import type { Value } from "../../values/value.ts";
import { applyDefaults, parseTypeConstraint } from "../type-constraint.ts";
import { ANYTHING, declare, type FunctionTable, param, reject } from "./declare.ts";

function converted(value: Value, type: Type): Value {
  const result = tryConvert(value, type);
  if (!(result instanceof Mismatch)) return result;
  // The path to the fault is made of the value's keys.
  return reject(value.deepMarks ? `it is no valid ${describeType(type)}` : result.toError(type).describe(), 0);
}

function conversionTo(type: Type, description: string) {
  return declare({
    description,
    parameters: [param.value("v", { allowNull: true, allowDynamic: true, allowMarked: true })],
    returns([value]) {
      const isPossible = value.kind !== "unknown" || isConvertible(value.type, type);
      return isPossible ? type : reject(`no ${describeType(value.type)} converts to ${describeType(type)}`, 0);
    },
    mayBeNull: true,
    call: ([value]) => converted(value, type),
  });
}

function removed(replacement: string) {
  const advice = `this function was removed from the language; write ${replacement} instead`;
  return declare({
    description: advice,
    parameters: [],
    variadic: param.value("vals", ANYTHING),
    returns: dynamicType,
    call: () => reject(advice),
  });
}

/** Listed nowhere. Old modules can still name them where the error is caught or the branch is not taken. */
export const removedFunctions: FunctionTable = { list: removed("tolist([...])"), map: removed("tomap({...})") };

export const conversionFunctions: FunctionTable = {
  convert: {
    description: "Converts a value to a type, written as in a `variable` block, and fills in `optional` defaults.",
    parameters: [
      { name: "value", type: dynamicType, allowNull: true },
      { name: "type", type: dynamicType },
    ],
    returns: dynamicType,
    callLazily([value, type]) {
      if (!value || !type) reject("a value and a type are required");
      const constraint = parseTypeConstraint(type.expression);
      const given = value.evaluate();
      // As in Terraform, a mark on any part goes on the whole.
      return mark(unmarkDeep(converted(applyDefaults(given, constraint), constraint.type)), given.deepMarks);
    },
  },
  tobool: conversionTo(boolType, 'Converts a bool, or the string `"true"` or `"false"`, to a bool.'),
  tolist: conversionTo(listType(dynamicType), "Converts a tuple or set to a list, whose elements have one type."),
  tomap: conversionTo(mapType(dynamicType), "Converts an object to a map, whose elements have one type."),
  tonumber: conversionTo(numberType, "Converts a number, or a string that spells one in decimal, to a number."),
  toset: conversionTo(setType(dynamicType), "Converts a tuple or list to a set, dropping order and repeats."),
  tostring: conversionTo(stringType, "Converts a string, number or bool to a string."),
};
