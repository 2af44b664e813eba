import { unlessFailing } from "../../../diagnostics/causes.ts";
import type { Reads } from "../../../engine/provenance/reads.ts";
import { evaluate } from "../../../expressions/evaluate.ts";
import { childScope, type Reference, type Scope } from "../../../expressions/scope.ts";
import type { Expression } from "../../../hcl/ast.ts";
import { toFloat } from "../../../values/number.ts";
import type { PathStep } from "../../../values/path.ts";
import {
  children,
  intValue,
  isMapping,
  isSequence,
  stringValue,
  unknownValue,
  type Value,
} from "../../../values/value.ts";
import { EVERY, type Part } from "../../tree/derivation.ts";

/** Where an expression stands: the values of its names, and what is behind each. */
export interface Site {
  readonly scope: Scope;
  /** `part` has all the steps that follow the reference's root. */
  follow(reference: Reference, part: Part): Reads;
}

export interface Binding {
  readonly value: Value;
  readsAt(part: Part): Reads;
}

/** One element of what a loop goes over. */
export interface Element {
  readonly key: Value;
  readonly value: Value;
  /** From the collection to it. */
  readonly step: PathStep | typeof EVERY;
}

export function bind(site: Site, bindings: ReadonlyMap<string, Binding>): Site {
  return {
    scope: childScope(site.scope, new Map([...bindings].map(([name, { value }]) => [name, value]))),
    follow: (reference, part) => bindings.get(reference.root)?.readsAt(part) ?? site.follow(reference, part),
  };
}

/** Undefined if it fails, as it may inside a `try`. */
export function valueIn(scope: Scope, expression: Expression): Value | undefined {
  return unlessFailing(() => evaluate(expression, scope));
}

/** A key that is unknown could be any, and one that is secret must stay out of the record. */
export function stepOf(key: Value | undefined): PathStep | typeof EVERY {
  if (key?.marks !== 0) return EVERY;
  if (key.kind === "number") return toFloat(key.value);
  return key.kind === "string" ? key.value : EVERY;
}

/** One unknown element stands for all those of a collection that is unknown or secret. */
export function elementsOf(collection: Value | undefined): Element[] {
  const isOpen = collection && collection.marks === 0 && (isMapping(collection) || isSequence(collection));
  if (!isOpen) return [{ key: unknownValue(), value: unknownValue(), step: EVERY }];
  return [...children(collection)].map(([step, value]) => {
    if (collection.kind === "set") return { key: value, value, step: EVERY };
    return { key: typeof step === "number" ? intValue(step) : stringValue(step), value, step };
  });
}
