import { compareKeys, type InstanceKey } from "../../../addresses/resource.ts";
import type { Declared, Repetition } from "../../../config/declarations.ts";
import { error, TufaError } from "../../../diagnostics/diagnostic.ts";
import type { Range } from "../../../diagnostics/range.ts";
import { LatentError } from "../../../engine/failures.ts";
import type { Scope } from "../../../expressions/scope.ts";
import type { Expression } from "../../../hcl/ast.ts";
import { listType, mapType, numberType, stringType, type Type } from "../../../values/type.ts";
import {
  intValue,
  nullValue,
  objectValue,
  stringValue,
  tupleValue,
  unknownValue,
  type Value,
} from "../../../values/value.ts";
import type { Vertex } from "../graph/vertex.ts";
import { countOf, entriesOf, flagOf, forEachEntries, refuseUnknown } from "../repetition.ts";
import type { ModuleInstance } from "./module-instance.ts";
import { withObject } from "./scope.ts";

/** The instances of a resource or module call. */
export interface Expansion {
  readonly shape: "single" | "count" | "for_each";
  /** In order, each with the scope in which `count` or `each` is its own. */
  readonly scopes: ReadonlyMap<InstanceKey, Scope>;
  /** False while validating, when one instance stands for all, and where unknown keys can be put up with. */
  readonly isKnown: boolean;
}

export function shapeOf({ count, forEach }: Repetition): Expansion["shape"] {
  if (count) return "count";
  return forEach ? "for_each" : "single";
}

const KEY_TYPES: Readonly<Record<Expansion["shape"], string>> = {
  single: "undefined",
  count: "number",
  for_each: "string",
};

export function fitsShape(key: InstanceKey, shape: Expansion["shape"]): boolean {
  return typeof key === KEY_TYPES[shape];
}

/** With `vertex`, unknown keys are put up with if a program's exclusions leave it alone anyway. */
export async function expand(
  instance: ModuleInstance,
  block: Repetition & Declared,
  vertex?: Vertex,
): Promise<Expansion> {
  const shape = shapeOf(block);
  const expression = block.count ?? block.forEach ?? block.enabled;
  const { scope, evaluation } = instance;
  const repetition = expression && (await instance.evaluate(expression));
  evaluation.budget.stopIfOverspent();
  const entries = repetition ? keysOf(shape, repetition, expression.range) : new Map([[undefined, undefined]]);

  if (evaluation.host.purpose === "validate") {
    return { shape, scopes: new Map([[undefined, anyInstanceScope(scope, shape)]]), isKnown: false };
  }
  const isExcluded = vertex && evaluation.bridge && (await evaluation.bridge.excludes(vertex));
  if (!entries && expression && !evaluation.isOnDemand && !isExcluded)
    refuseUnknown(shape === "single" ? "enabled" : shape, expression.range);
  evaluation.budget.spend(entries?.size ?? 0, (expression ?? block).range);
  const scopes = new Map([...(entries ?? [])].map(([key, value]) => [key, instanceScope(scope, key, value)]));
  return { shape, scopes, isKnown: entries !== undefined };
}

/**
 * The instances of a resource in an apply, which are those of the plan: `count` and `for_each` may read files that have
 * changed since. An `each.value` that can no longer be had is an error only where it is used.
 */
export async function expandAsPlanned(
  instance: ModuleInstance,
  block: Repetition,
  keys: ReadonlySet<InstanceKey>,
): Promise<Expansion> {
  const { forEach } = block;
  const values = forEach && (await eachValues(instance, forEach).catch(LatentError.from));
  const scopeOf = (key: InstanceKey): Scope => {
    const value = values instanceof LatentError ? undefined : values?.get(key);
    const scope = instanceScope(instance.scope, key, value);
    if (value || !forEach) return scope;
    const detail = `for_each had the key "${key}" when the plan was made, and has it no longer. Plan again.`;
    const lost = new TufaError([error("each.value is not available", detail, forEach.range)]);
    return withoutEachValue(scope, values instanceof LatentError ? values : new LatentError(lost));
  };
  const scopes = new Map([...keys].sort(compareKeys).map((key) => [key, scopeOf(key)]));
  return { shape: shapeOf(block), scopes, isKnown: true };
}

async function eachValues(instance: ModuleInstance, forEach: Expression): Promise<ReadonlyMap<InstanceKey, Value>> {
  return forEachEntries(await instance.evaluate(forEach), forEach.range);
}

function withoutEachValue(scope: Scope, failure: LatentError): Scope {
  return {
    ...scope,
    lookup(reference) {
      if (reference.root === "each" && reference.steps[0] !== "key") throw failure;
      return scope.lookup(reference);
    },
  };
}

function keysOf(
  shape: Expansion["shape"],
  value: Value,
  range: Range,
): ReadonlyMap<InstanceKey, Value | undefined> | undefined {
  if (shape === "for_each") return entriesOf(value, range);
  if (shape === "single") {
    const enabled = flagOf("enabled", value, range);
    return enabled === undefined ? undefined : new Map(enabled ? [[undefined, undefined]] : []);
  }
  const length = countOf(value, range);
  return length === undefined ? undefined : new Map(Array.from({ length }, (_, index) => [index, undefined]));
}

export function instanceScope(scope: Scope, key: InstanceKey, value: Value = unknownValue()): Scope {
  if (typeof key === "number") return withObject(scope, "count", { index: intValue(key) });
  return key === undefined ? scope : withObject(scope, "each", { key: stringValue(key), value });
}

function anyInstanceScope(scope: Scope, shape: Expansion["shape"]): Scope {
  if (shape === "count") return withObject(scope, "count", { index: unknownValue(numberType) });
  return shape === "single"
    ? scope
    : withObject(scope, "each", { key: unknownValue(stringType), value: unknownValue() });
}

/** The value by which a resource or module call is referred to, from those of its instances. */
export function aggregate(expansion: Expansion, values: ReadonlyMap<InstanceKey, Value>, instanceType: Type): Value {
  const { shape } = expansion;
  if (!expansion.isKnown) {
    if (shape === "single") return unknownValue(instanceType);
    return unknownValue(shape === "count" ? listType(instanceType) : mapType(instanceType));
  }
  if (shape === "single") return values.get(undefined) ?? nullValue(instanceType);
  if (shape === "for_each") return objectValue([...values].map(([key, value]) => [String(key), value]));
  const length = [...values.keys()].reduce<number>((most, key) => Math.max(most, Number(key) + 1), 0);
  return tupleValue(Array.from({ length }, (_, index) => values.get(index) ?? unknownValue(instanceType)));
}
