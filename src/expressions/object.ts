import type { Expression, ObjectConstructor } from "../hcl/ast.ts";
import { literalText } from "../hcl/static.ts";
import { memoize } from "../support/memoize.ts";
import { Mismatch, tryConvert } from "../values/convert.ts";
import { mark } from "../values/marks.ts";
import { sortedMap } from "../values/order.ts";
import { stringType } from "../values/type.ts";
import { objectValue, unknownValue, type Value } from "../values/value.ts";
import type { Frame } from "./evaluation.ts";
import { referenceOf } from "./references.ts";

export function evaluateObject(node: ObjectConstructor, frame: Frame): Value {
  const layout = layoutOf(node);
  if (!layout) return evaluateWithComputedKeys(node, frame);
  const values: Value[] = [];
  for (const item of node.items) values.push(frame.value(item.value));
  const entries = new Map<string, Value>();
  for (const { name, position } of layout) entries.set(name, values[position] ?? unknownValue());
  return objectValue(entries);
}

/** The keys in order, each with the position of its item, so that a loop does not sort them for every element. */
type Layout = readonly { readonly name: string; readonly position: number }[];

/** False unless every key is written out, once. */
const layoutOf = memoize((node: ObjectConstructor): Layout | false => {
  const positions = new Map<string, number>();
  for (const [position, { key }] of node.items.entries()) {
    const name = literalText(key);
    if (name !== undefined) positions.set(name, position);
  }
  return (
    positions.size === node.items.length && Array.from(sortedMap(positions), ([name, position]) => ({ name, position }))
  );
});

function evaluateWithComputedKeys(node: ObjectConstructor, frame: Frame): Value {
  const entries = new Map<string, Value>();
  let marks = 0;
  let isKnown = true;
  for (const item of node.items) {
    const start = frame.checkpoint;
    const key = isAmbiguous(item.key)
      ? refuseAmbiguous(item.key, frame)
      : asKey(frame.value(item.key), item.key, frame);
    const isUsable = key.kind === "string" && !frame.failedSince(start);
    const value = frame.value(item.value);
    if (!isUsable) {
      isKnown = false;
      continue;
    }
    if (node.uniqueKeys && entries.has(key.value)) {
      frame.fail(item.key, "Duplicate object attribute", `${nameKey(key, frame)} is already in this object.`);
    }
    marks |= key.marks;
    entries.set(key.value, value);
  }
  return isKnown ? mark(objectValue(entries), marks) : unknownValue();
}

/** A string, or an unknown value where the key is not known yet or is refused. */
export function asKey(given: Value, expression: Expression, frame: Frame): Value {
  const key = given.kind === "null" ? new Mismatch("it is null") : tryConvert(given, stringType);
  return key instanceof Mismatch
    ? frame.fail(expression, "Invalid object key", `This cannot be a key: ${key.reason}.`)
    : key;
}

/** The start of a sentence about a key, which quotes it unless it is a secret. */
export function nameKey(key: Value, frame: Frame): string {
  return key.kind === "string" && key.marks === 0 && !frame.isSecret
    ? `The key ${JSON.stringify(key.value)}`
    : "This key";
}

function isAmbiguous(key: Expression): boolean {
  return key.kind === "variable" && key.steps.length > 0 && referenceOf(key).steps.length === key.steps.length;
}

function refuseAmbiguous(key: Expression, frame: Frame): Value {
  const detail = "Put this key in parentheses to use the value that it refers to, or in quotes to use it as text.";
  return frame.fail(key, "Ambiguous attribute key", detail);
}
