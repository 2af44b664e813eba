import type { RemoteObject } from "../../providers/provider.ts";
import { identical } from "../../values/equality.ts";
import { children, isMapping, isSequence, type Value } from "../../values/value.ts";
import { isZero, sizeOf } from "../../values/walk.ts";
import { sameSensitivity } from "../objects/diff.ts";
import { partOf } from "../objects/parts.ts";

export function isSameObject(a: RemoteObject, b: RemoteObject): boolean {
  return identical(a.value, b.value) && sameSensitivity(a.value, b.value);
}

/** Whether all the drift is nulls that have become empty, as on the first refresh of most objects. Nothing is lost. */
export function onlyFillsNulls(before: Value, now: Value): boolean {
  if (before.kind === "null") return isZero(now);
  if (!isSequence(before) && !isMapping(before)) return identical(before, now);
  if (before.kind !== now.kind || sizeOf(before) !== sizeOf(now)) return false;
  if (isMapping(before) && isMapping(now) && [...before.entries.keys()].some((key) => !now.entries.has(key)))
    return false;
  return [...children(before)].every(([step, part]) => onlyFillsNulls(part, partOf(now, step)));
}
