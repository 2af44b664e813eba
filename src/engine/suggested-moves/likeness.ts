// Whether a planned object would be just like one that exists.

import { identical } from "../../values/equality.ts";
import { unmarkDeep } from "../../values/marks.ts";
import { toPlain } from "../../values/plain.ts";
import { isMapping, isSequence, nullValue, type Value } from "../../values/value.ts";
import { isZero } from "../../values/walk.ts";

/** Equal for known values that differ at most in what is unset. Values that differ otherwise may share it too. */
export function fingerprint(value: Value | undefined): string {
  if (!value || isZero(value)) return "";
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
  if (planned.kind === "null" || existing.kind === "null") return isZero(planned) && isZero(existing);
  if (isMapping(planned) && isMapping(existing)) {
    const isKnownName = planned.kind === "object" || planned.entries.size === existing.entries.size;
    const extra = [...existing.entries].filter(([name, entry]) => !planned.entries.has(name) && !isZero(entry));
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
