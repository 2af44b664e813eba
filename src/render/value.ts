import type { StateOutput } from "../state/state.ts";
import { formatNumber } from "../values/number-text.ts";
import { sortedMap } from "../values/order.ts";
import { quote } from "../values/quote.ts";
import type { Type } from "../values/type.ts";
import { describeType } from "../values/type-relations.ts";
import { EPHEMERAL, isMapping, isSequence, SENSITIVE, type Value } from "../values/value.ts";

/** A value as `output` and `console` print it: an expression that gives the same value and type. */
export function renderValue(value: Value, indent = ""): string {
  if (value.kind === "unknown") return "(known after apply)";
  if (value.marks & SENSITIVE) return "(sensitive value)";
  if (value.marks & EPHEMERAL) return "(ephemeral value)";
  const inner = `${indent}  `;
  if (isSequence(value)) {
    const lines = value.items.map((item) => `${inner}${renderValue(item, inner)},`);
    return converted(value.type, enclose("[", lines, "]", indent));
  }
  if (isMapping(value)) {
    const lines = [...value.entries].map(([key, entry]) => `${inner}${quote(key)} = ${renderValue(entry, inner)}`);
    return converted(value.type, enclose("{", lines, "}", indent));
  }
  if (value.kind === "null") return renderNull(value.type);
  if (value.kind === "number") return formatNumber(value.value);
  if (value.kind === "bool") return String(value.value);
  return value.value.includes("\n") ? heredoc(value.value, indent) : quote(value.value);
}

/** A `name = value` entry for each output, in order of name. */
export function renderOutputs(
  outputs: ReadonlyMap<string, StateOutput>,
  options: { readonly showSensitive?: boolean } = {},
): string {
  const entries = [...sortedMap(outputs)].map(([name, { value, sensitive }]) => {
    return `${name} = ${sensitive && !options.showSensitive ? "<sensitive>" : renderValue(value)}\n`;
  });
  return entries.join("");
}

function enclose(open: string, lines: readonly string[], close: string, indent: string): string {
  return lines.length === 0 ? open + close : `${open}\n${lines.join("\n")}\n${indent}${close}`;
}

function converted(type: Type, literal: string): string {
  return type.kind === "tuple" || type.kind === "object" ? literal : `to${type.kind}(${literal})`;
}

function renderNull(type: Type): string {
  if (type.kind === "dynamic") return "null";
  if (type.kind === "tuple" || type.kind === "object") return `null /* ${type.kind} */`;
  return converted(type, "null") + ("element" in type ? ` /* of ${describeType(type.element)} */` : "");
}

function heredoc(text: string, indent: string): string {
  const lines = text.split("\n");
  const taken = new Set(lines.map((line) => line.trim()));
  let delimiter = "EOT";
  while (taken.has(delimiter)) delimiter += "_";
  return [`${indent === "" ? "<<" : "<<-"}${delimiter}`, ...lines, delimiter].join(`\n${indent}`);
}
