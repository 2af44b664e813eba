import type { PathStep } from "../../values/path.ts";
import type { Type } from "../../values/type.ts";
import { isMapping, isSequence, nullValue, unknownValue, type Value } from "../../values/value.ts";

/** An attribute or element. Of an unknown it is unknown, and where there is none it is null. */
export function partOf(whole: Value, step: PathStep, type?: Type): Value {
  if (whole.kind === "unknown") return unknownValue(type);
  if (typeof step === "string") return (isMapping(whole) && whole.entries.get(step)) || nullValue(type);
  return (isSequence(whole) && whole.items[step]) || nullValue(type);
}

export function sizeOf(whole: Value): number {
  if (isMapping(whole)) return whole.entries.size;
  return isSequence(whole) ? whole.items.length : 0;
}

export function isPresent(value: Value): boolean {
  return value.kind !== "null" && value.kind !== "unknown";
}
