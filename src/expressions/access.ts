import { error } from "../diagnostics/diagnostic.ts";
import type { Access, AttributeStep, Expression, IndexStep, TraversalStep, VariableNode } from "../hcl/ast.ts";
import { didYouMean } from "../support/suggest.ts";
import { Mismatch, tryConvert } from "../values/convert.ts";
import { mark } from "../values/marks.ts";
import { isInteger, isNegative, type Num } from "../values/number.ts";
import { lengthBounds } from "../values/refinements.ts";
import { numberType, stringType, type Type } from "../values/type.ts";
import { describeOne } from "../values/type-relations.ts";
import { isMapping, isSequence, stringValue, unknownValue, type Value } from "../values/value.ts";
import { csvHeaderHint } from "./csv-header.ts";
import type { Frame } from "./evaluation.ts";
import { referenceOf } from "./references.ts";
import { evaluateSplat } from "./splat.ts";

export function evaluateVariable(node: VariableNode, frame: Frame): Value {
  const local = frame.loopVariable(node.name);
  if (local) return applySteps(local, node.steps, node, frame);
  const resolved = frame.lookup(referenceOf(node));
  return resolved ? applySteps(resolved.value, node.steps.slice(resolved.consumed), node, frame) : unknownValue();
}

export function evaluateAccess(node: Access, frame: Frame): Value {
  const start = frame.checkpoint;
  return applySteps(frame.value(node.source), node.steps, node, frame, start);
}

/** `owner` is the expression that errors are about, and `start` the checkpoint from before its source. */
function applySteps(
  source: Value,
  steps: readonly TraversalStep[],
  owner: Expression,
  frame: Frame,
  start = frame.checkpoint,
): Value {
  let value = source;
  for (const step of steps) {
    if (step.kind === "attribute") value = getAttribute(value, step, owner, frame);
    else if (step.kind === "index") value = getIndex(value, step, owner, frame);
    else if (frame.failedSince(start)) value = unknownValue();
    else value = evaluateSplat(value, step, (item) => applySteps(item, step.each, owner, frame), owner, frame);
  }
  return value;
}

function suggestKey(key: Value, container: Value, frame: Frame): string {
  const keys = isMapping(container) ? container.entries : container.type.kind === "object" && container.type.attributes;
  const isSecret = (container.marks | key.marks) !== 0 || frame.isSecret;
  if (!keys || key.kind !== "string" || isSecret) return "";
  return csvHeaderHint(key.value, keys.keys()) || didYouMean(key.value, keys.keys());
}

function getAttribute(source: Value, step: AttributeStep, owner: Expression, frame: Frame): Value {
  const { name, range } = step;
  const found = isMapping(source) ? source.entries.get(name) : undefined;
  if (found) return mark(found, source.marks);
  if (source.kind === "null") {
    return frame.fail(owner, "Attempt to get attribute from null value", `A null value has no "${name}".`, range);
  }
  const { type } = source;
  const unknown = source.kind === "unknown" ? unknownAttribute(type, name) : undefined;
  if (unknown) return mark(unknown, source.marks);
  const summary = type.kind === "map" ? "Missing map element" : "Unsupported attribute";
  return frame.report(owner, error(summary, noAttribute(type, name), range), () =>
    suggestKey(stringValue(name), source, frame),
  );
}

function unknownAttribute(type: Type, name: string): Value | undefined {
  if (type.kind === "dynamic") return unknownValue();
  if (type.kind === "map") return unknownValue(type.element);
  const attribute = type.kind === "object" ? type.attributes.get(name) : undefined;
  return attribute && unknownValue(attribute);
}

function noAttribute(type: Type, name: string): string {
  if (type.kind === "object") return `This object has no attribute "${name}".`;
  if (type.kind === "map") return `This map has no key "${name}".`;
  const statement = `This is ${describeOne(type)}, which has no attributes.`;
  if (type.kind === "set") return `${statement} To get "${name}" from every element, write [*].${name}.`;
  if (type.kind !== "list" && type.kind !== "tuple") return statement;
  return `${statement} Pick an element first, as in [0].${name}, or write [*].${name} to get it from all of them.`;
}

function getIndex(source: Value, step: IndexStep, owner: Expression, frame: Frame): Value {
  const key = frame.value(step.key);
  if (source.kind === "null") {
    return frame.fail(owner, "Attempt to index null value", "A null value has no elements.", step.range);
  }
  const result = element(source, key, frame);
  if (typeof result !== "string") return mark(result, source.marks);
  return frame.report(owner, error("Invalid index", result, step.range), () => suggestKey(key, source, frame));
}

/** The element, or why there is none. */
function element(source: Value, given: Value, frame: Frame): Value | string {
  const { type } = source;
  if (given.kind === "null") return "The key is null.";
  if (type.kind === "dynamic" || given.type.kind === "dynamic") return unknownValue();
  if (type.kind === "set") return "A set has no indexes or keys. Iterate over it, or convert it with tolist().";
  const isByPosition = type.kind === "list" || type.kind === "tuple";
  if (!isByPosition && type.kind !== "map" && type.kind !== "object") {
    return `This is ${describeOne(type)}, which has no elements.`;
  }
  const key = tryConvert(given, isByPosition ? numberType : stringType);
  if (key instanceof Mismatch) return `This is no key for ${describeOne(type)}: ${key.reason}.`;
  if (key.kind === "number" && (source.kind !== "unknown" || type.kind === "tuple")) {
    const found = elementAt(source, key.value);
    return found ? mark(found, key.marks) : badPosition(source, key.value);
  }
  if (key.kind !== "string" || !isMapping(source)) return unknownValue("element" in type ? type.element : undefined);
  const found = source.entries.get(key.value);
  // OpenTofu does not pass a key's marks on to an attribute of an object.
  if (found) return source.kind === "map" ? mark(found, key.marks) : found;
  if (key.marks !== 0 || frame.isSecret) return `This ${type.kind} has no such key.`;
  return `This ${type.kind} has no key ${JSON.stringify(key.value)}.`;
}

function elementAt(source: Value, position: Num): Value | undefined {
  if (typeof position !== "number") return undefined;
  if (isSequence(source)) return source.items[position];
  const type = source.type.kind === "tuple" ? source.type.elements[position] : undefined;
  return type && unknownValue(type);
}

function badPosition(source: Value, position: Num): string {
  if (!isInteger(position)) return "An index must be a whole number.";
  if (position !== 0 && isNegative(position)) return "An index must not be negative.";
  if (source.marks !== 0) return `The index is past the end of this ${source.type.kind}.`;
  const length = lengthBounds(source).min;
  if (length === 0) return `This ${source.type.kind} is empty.`;
  return `The index is past the end of this ${source.type.kind}, whose last is ${length - 1}.`;
}
