import { error, type Report } from "../diagnostics/diagnostic.ts";
import { formatPlace } from "../diagnostics/range.ts";
import type { Declared } from "./declarations.ts";

/** Declarations by their keys. A second one under a key is an error. */
export function unique<T extends Declared>(
  kind: string,
  items: readonly T[],
  keyOf: (item: T) => string,
  report: Report,
): Map<string, T> {
  const found = new Map<string, T>();
  for (const item of items) {
    const key = keyOf(item);
    const first = found.get(key);
    if (!first) found.set(key, item);
    else report(error(`Duplicate ${kind}`, `"${key}" is already declared at ${formatPlace(first.range)}.`, item.range));
  }
  return found;
}
