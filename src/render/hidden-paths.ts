import type { ResourceChange } from "../engine/plan.ts";
import { identical } from "../values/equality.ts";
import type { Path } from "../values/path.ts";
import { stringValue, type Value } from "../values/value.ts";
import { mapChildren, valueAt } from "../values/walk.ts";

/** The change with a word in place of each value that its source has asked to keep out of listings. */
export function withoutHiddenValues(change: ResourceChange): ResourceChange {
  let { before, after } = change;
  for (const path of change.hiddenPaths ?? []) {
    const [old, now] = [valueAt(before, path), valueAt(after, path)];
    const differs = old && now && !identical(old, now);
    before = replaceAt(before, path, stringValue("(hidden)"));
    after = replaceAt(after, path, stringValue(differs ? "(hidden, changed)" : "(hidden)"));
  }
  return change.hiddenPaths ? { ...change, before, after } : change;
}

function replaceAt(value: Value, [first, ...rest]: Path, replacement: Value): Value {
  if (first === undefined) return value.kind === "null" ? value : replacement;
  return mapChildren(value, (child, step) => (step === first ? replaceAt(child, rest, replacement) : child));
}
