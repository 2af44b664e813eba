// Whether a planned object would be just like one that exists.

import { identical } from "../../values/equality.ts";
import { unmarkDeep } from "../../values/marks.ts";
import { toFloat } from "../../values/number.ts";
import { toPlain } from "../../values/plain.ts";
import type { Value } from "../../values/value.ts";
import { isMapping, isSequence, nullValue } from "../../values/value.ts";

/** Providers on the older SDK store an argument that is not set as its type's zero. */
function isUnset(value: Value): boolean {
  if (value.kind === "null") return true;
  if (value.kind === "string" || value.kind === "bool") return !value.value;
  if (value.kind === "number") return toFloat(value.value) === 0;
  return (isSequence(value) && value.items.length === 0) || (isMapping(value) && value.entries.size === 0);
}

/** Equal for known values that differ at most in what is unset. Values that differ otherwise may share it too. */
export function fingerprint(value: Value | undefined): string {
  if (!value || isUnset(value)) return "";
  if (isMapping(value)) {
    const entries = [...value.entries].map(([name, entry]) => [name, fingerprint(entry)]);
    return `{${entries.filter(([, text]) => text !== "").join()}}`;
  }
  if (!isSequence(value)) return String(toPlain(unmarkDeep(value)));
  const items = value.items.map(fingerprint);
  return `[${(value.kind === "set" ? items.sort() : items).join()}]`;
}

/** What is unknown fits anything. */
export function fits(planned: Value, existing: Value = nullValue()): boolean {
  if (planned.kind === "unknown") return true;
  if (planned.kind === "null" || existing.kind === "null") return isUnset(planned) && isUnset(existing);
  if (isMapping(planned) && isMapping(existing)) {
    const isKnownName = planned.kind === "object" || planned.entries.size === existing.entries.size;
    const extra = [...existing.entries].filter(([name, entry]) => !planned.entries.has(name) && !isUnset(entry));
    return (
      isKnownName &&
      extra.length === 0 &&
      [...planned.entries].every(([name, entry]) => fits(entry, existing.entries.get(name)))
    );
  }
  if (!isSequence(planned) || !isSequence(existing)) return identical(unmarkDeep(planned), unmarkDeep(existing));
  if (planned.items.length !== existing.items.length) return false;
  return planned.items.every((item, index) =>
    planned.kind === "set" ? existing.items.some((other) => fits(item, other)) : fits(item, existing.items[index]),
  );
}
