import { checkLimit, LIMITS } from "../../diagnostics/limits.ts";
import { lengthBounds, safePrefix } from "../../values/refinements.ts";
import { listType, stringType } from "../../values/type.ts";
import { isSequence, listValue, stringValue, unknownValue, type Value } from "../../values/value.ts";
import { ANYTHING, declare, type FunctionTable, isSequenceType, param, reject } from "./declare.ts";
import { printf } from "./printf.ts";

/** How many strings `formatlist` makes, or undefined while an argument's length or kind is not known. */
function rowCount(values: readonly Value[]): number | undefined {
  let count: number | undefined;
  let isCertain = true;
  for (const [index, value] of values.entries()) {
    if (value.kind === "unknown" && value.type.kind === "dynamic") isCertain = false;
    if (value.kind === "null" || !isSequenceType(value.type)) continue;
    const { min, max } = lengthBounds(value);
    isCertain &&= min === max && value.kind !== "unknown";
    if (min !== max) continue;
    if (count !== undefined && count !== min) reject("all lists must be of the same length", index + 1);
    count = min;
  }
  return isCertain ? (count ?? 1) : undefined;
}

function formatList(format: string, values: readonly Value[]): Value {
  const length = rowCount(values);
  if (length === undefined) return unknownValue(listType(stringType));
  let characters = 0;
  const items = Array.from({ length }, (_, index) => {
    const row = values.map((value) => (isSequence(value) ? (value.items[index] ?? value) : value));
    if (row.some((value) => value.hasUnknown)) return unknownValue(stringType, { notNull: true });
    const text = printf(format, row);
    characters += text.length;
    checkLimit(LIMITS.stringLength, characters);
    return stringValue(text);
  });
  return listValue(stringType, items);
}

export const formattingFunctions: FunctionTable = {
  format: declare({
    description:
      "Fills in the directives of a format string, such as `%s`, `%q`, `%d`, `%05.2f`, `%x`, `%t`, `%v` and `%[2]s`.",
    parameters: [param.string("format")],
    variadic: param.value("args", ANYTHING),
    returns: stringType,
    call([format, ...values]) {
      if (!values.some((value) => value.hasUnknown)) return printf(format, values);
      const literalStart = format.slice(0, Math.max(0, format.indexOf("%")));
      return unknownValue(stringType, { prefix: safePrefix(literalStart) });
    },
  }),
  formatlist: declare({
    description: "Applies `format` to lists of one length, element by element. Any other argument is used every time.",
    parameters: [param.string("format")],
    variadic: param.value("args", ANYTHING),
    returns: listType(stringType),
    call: ([format, ...values]) => formatList(format, values),
  }),
};
