import type { PathStep } from "../../values/path.ts";
import type { Type } from "../../values/type.ts";
import { nullValue, unknownValue, type Value } from "../../values/value.ts";
import { entriesOf, itemsOf } from "../../values/walk.ts";

/** An attribute or element. Of an unknown it is unknown, and where there is none it is null. */
export function partOf(whole: Value, step: PathStep, type?: Type): Value {
  if (whole.kind === "unknown") return unknownValue(type);
  return (typeof step === "string" ? entriesOf(whole).get(step) : itemsOf(whole)[step]) ?? nullValue(type);
}

export function isPresent(value: Value): boolean {
  return value.kind !== "null" && value.kind !== "unknown";
}
