import type { StateOutput } from "../../state/state.ts";
import { typeToJson } from "../../values/json.ts";
import { type JsonInput, stringifyJson } from "../../values/json-text.ts";
import { sortedMap } from "../../values/order.ts";
import { mapIfAny, valueJson } from "./value.ts";

/** The document of `output -json`, which holds sensitive values too. */
export function outputsJson(outputs: ReadonlyMap<string, StateOutput>): string {
  return `${stringifyJson(mapIfAny(sortedMap(outputs), outputJson) ?? {}, "  ")}\n`;
}

export function outputJson({ value, sensitive, deprecated }: StateOutput, withValue = true): JsonInput {
  return {
    sensitive,
    deprecated,
    type: typeToJson(value.type),
    value: withValue ? valueJson(value) : undefined,
  };
}
