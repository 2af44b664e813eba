import { checkLimit, LIMITS } from "../diagnostics/limits.ts";
import type { Expression, For } from "../hcl/ast.ts";
import { addToGroup } from "../support/groups.ts";
import { Mismatch, tryConvert } from "../values/convert.ts";
import { mark } from "../values/marks.ts";
import type { PathStep } from "../values/path.ts";
import { lengthBounds } from "../values/refinements.ts";
import { boolType } from "../values/type.ts";
import { describeOne, isPrimitiveType } from "../values/type-relations.ts";
import {
  intValue,
  isMapping,
  isSequence,
  type Marks,
  objectValue,
  stringValue,
  tupleValue,
  unknownValue,
  type Value,
} from "../values/value.ts";
import type { Frame } from "./evaluation.ts";
import { asKey, nameKey } from "./object.ts";

export function evaluateFor(node: For, frame: Frame): Value {
  const collection = frame.value(node.collection);
  if (collection.kind === "null") {
    return frame.fail(node.collection, "Iteration over null value", "A null value has no elements to go through.");
  }
  if (collection.type.kind === "dynamic") return unknownValue();
  if (isPrimitiveType(collection.type)) {
    const detail = `This is ${describeOne(collection.type)}, which has no elements to go through.`;
    return frame.fail(node.collection, "Iteration over non-iterable value", detail);
  }
  return new Loop(node, collection, frame).result();
}

class Loop {
  /** Those of the collection, the conditions and the keys: all that decides which elements the result has. */
  private marks: Marks;
  private isKnown = true;
  private size = 0;

  constructor(
    private readonly node: For,
    private readonly collection: Value,
    private readonly frame: Frame,
  ) {
    this.marks = collection.marks;
  }

  result(): Value {
    const { node, frame } = this;
    if (node.condition) {
      // Tried once with unknown variables, so that a condition that can never work fails even with no elements.
      const start = frame.checkpoint;
      const trial = this.condition(node.condition, this.enter(unknownValue(), unknownValue()), true);
      if (frame.failedSince(start)) return unknownValue();
      if (this.collection.kind === "unknown") this.marks |= trial.marks;
    }
    if (this.collection.kind === "unknown") return mark(unknownValue(), this.marks);
    const built = node.key ? this.object(node.key) : this.tuple();
    return mark(this.isKnown ? built : unknownValue(), this.marks);
  }

  private enter(key: Value, value: Value): Frame {
    const { keyName, valueName } = this.node;
    return this.frame.enter({ keyName, key, valueName, value }, this.collection.marks !== 0);
  }

  private condition(expression: Expression, frame: Frame, checksUnknown: boolean): Value {
    const given = frame.value(expression);
    if (given.kind === "unknown" && !checksUnknown) return given;
    const value = given.kind === "null" ? new Mismatch("it is null") : tryConvert(given, boolType);
    if (!(value instanceof Mismatch)) return value;
    return frame.fail(expression, "Invalid 'for' condition", `This cannot be a condition: ${value.reason}.`);
  }

  /** Calls back with a frame for each element that passes the condition. */
  private forEachIncluded(use: (frame: Frame) => void): void {
    const { node, collection } = this;
    const isKeyUsed = node.keyName !== undefined && collection.kind !== "set";
    const visit = (item: Value, step: PathStep): void => {
      const frame = this.enter(isKeyUsed ? keyValue(step) : item, item);
      if (node.condition) {
        const include = this.condition(node.condition, frame, node.key !== undefined);
        this.marks |= include.marks;
        if (include.kind !== "bool") this.isKnown = false;
        if (include.kind !== "bool" || !include.value) return;
      }
      use(frame);
    };
    if (isSequence(collection)) collection.items.forEach(visit);
    else if (isMapping(collection)) collection.entries.forEach(visit);
  }

  /** Counts as it goes, so that a result past the limits is refused before it fills the memory. */
  private element(frame: Frame): Value {
    const { value: source, range } = this.node;
    const { built } = frame.run;
    const value = frame.value(source);
    // A reference shares what is there already, and an inner loop has counted its own elements.
    const isNew = source.kind !== "variable" && source.kind !== "for";
    built.elements += 1 + (isNew && "size" in value ? lengthBounds(value).min : 0);
    built.characters += isNew && value.kind === "string" ? value.value.length : 0;
    this.size += "size" in value ? value.size : 1;
    checkLimit(LIMITS.valueSize, this.size, range);
    checkLimit(LIMITS.elements, built.elements, range);
    checkLimit(LIMITS.loopText, built.characters, range);
    return value;
  }

  private tuple(): Value {
    const items: Value[] = [];
    this.forEachIncluded((frame) => items.push(this.element(frame)));
    return tupleValue(items);
  }

  private object(keyExpression: Expression): Value {
    const entries = new Map<string, Value>();
    const groups = new Map<string, Value[]>();
    this.forEachIncluded((frame) => {
      const given = frame.value(keyExpression);
      const key = given.kind === "unknown" ? given : asKey(given, keyExpression, frame);
      this.marks |= key.marks;
      if (key.kind !== "string") {
        this.isKnown = false;
        return;
      }
      const value = this.element(frame);
      if (this.node.grouped) addToGroup(groups, key.value, value);
      else if (!entries.has(key.value)) entries.set(key.value, value);
      else frame.fail(keyExpression, "Duplicate object key", `${nameKey(key, frame)} ${PRODUCED_TWICE}`);
    });
    for (const [key, group] of groups) entries.set(key, tupleValue(group));
    return objectValue(entries);
  }
}

const PRODUCED_TWICE = 'is produced by two elements. To gather the values of each key, put "..." after the value.';

function keyValue(step: PathStep): Value {
  return typeof step === "string" ? stringValue(step) : intValue(step);
}
