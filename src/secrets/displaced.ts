import { childAt, children, isSequence, type Value } from "../values/value.ts";
import type { Secrets } from "./secrets.ts";
import { allTexts, textOf } from "./texts.ts";

/** The old texts of the unmarked places that now hold a copy of a secret, and so presumably held its old value. */
export function* displacedTexts(before: Value, after: Value, secrets: Secrets): Generator<string> {
  if (after.marks !== 0) return;
  if (secrets.occursIn(textOf(after) ?? "")) yield* allTexts(before);
  // Items may have shifted.
  if (isSequence(before) && isSequence(after) && before.items.length !== after.items.length) return;
  for (const [step, child] of children(after)) {
    const old = childAt(before, step);
    if (old) yield* displacedTexts(old, child, secrets);
  }
}
