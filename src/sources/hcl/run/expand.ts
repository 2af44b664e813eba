import { compareKeys, type InstanceKey } from "../../../addresses/resource.ts";
import type { Declared, Repetition } from "../../../config/declarations.ts";
import { error, TufaError } from "../../../diagnostics/diagnostic.ts";
import type { Range } from "../../../diagnostics/range.ts";
import { LatentError } from "../../../engine/failures.ts";
import type { Scope } from "../../../expressions/scope.ts";
import type { Expression } from "../../../hcl/ast.ts";
import { numberType, stringType } from "../../../values/type.ts";
import { intValue, stringValue, unknownValue, type Value } from "../../../values/value.ts";
import { type KeyShape, shapeOf } from "../../tree/shape.ts";
import { linksIn } from "../graph/link.ts";
import type { CallVertex, ResourceVertex } from "../graph/vertex.ts";
import { countOf, flagOf, forEachEntries, knownEntries, refuseUnknown } from "../repetition.ts";
import { deferUnknown } from "./deferral.ts";
import type { Expansion } from "./expansion.ts";
import type { ModuleInstance } from "./module-instance.ts";
import { withObject } from "./scope.ts";
import { unknownOrigin } from "./unknown-origin.ts";

/** With `vertex`, unknown keys are put up with if `-exclude` leaves it alone anyway, or if it can be deferred. */
export async function expand(
  instance: ModuleInstance,
  block: Repetition & Declared,
  vertex?: ResourceVertex | CallVertex,
  scope = instance.scope,
): Promise<Expansion> {
  const shape = shapeOf(block);
  const expression = block.count ?? block.forEach ?? block.enabled;
  const { evaluation } = instance;
  const repetition = expression && (await instance.evaluate(expression, scope));
  evaluation.budget.stopIfOverspent();
  const entries = repetition ? keysOf(shape, repetition, expression.range) : new Map([[undefined, undefined]]);

  if (evaluation.host.purpose === "validate") {
    return { shape, scopes: new Map([[undefined, anyInstanceScope(scope, shape)]]), isKnown: false };
  }
  if (!entries && expression && !evaluation.isOnDemand) {
    const isExcluded = vertex && evaluation.tree.selector.followsExcluded(await evaluation.dependenciesOf(vertex));
    const origin = unknownOrigin(instance, [expression]);
    const isPutOff = isExcluded || (vertex && deferUnknown(instance, vertex, origin));
    if (!isPutOff) refuseUnknown(shape === "single" ? "enabled" : shape, expression.range, origin);
  }
  if (entries && block.forEach) noteKeys(instance, block.forEach, entries.keys());
  evaluation.budget.spend(entries?.size ?? 0, (expression ?? block).range);
  const scopes = new Map([...(entries ?? [])].map(([key, value]) => [key, instanceScope(scope, key, value)]));
  return { shape, scopes, isKnown: entries !== undefined };
}

function noteKeys({ evaluation, graph }: ModuleInstance, forEach: Expression, keys: Iterable<InstanceKey>): void {
  const readsResource = (): boolean => {
    const vertices = linksIn(graph, [forEach]).map(({ vertex }) => vertex);
    return evaluation.graph.dependencies.ofAll(vertices).length > 0;
  };
  for (const key of keys) evaluation.options.secrets?.keys.note(key, readsResource);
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

function keysOf(shape: KeyShape, value: Value, range: Range): ReadonlyMap<InstanceKey, Value | undefined> | undefined {
  if (shape === "for_each") return knownEntries(value, range);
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

function anyInstanceScope(scope: Scope, shape: KeyShape): Scope {
  if (shape === "count") return withObject(scope, "count", { index: unknownValue(numberType) });
  return shape === "single"
    ? scope
    : withObject(scope, "each", { key: unknownValue(stringType), value: unknownValue() });
}
