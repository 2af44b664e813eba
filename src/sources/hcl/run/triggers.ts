import type { InstanceKey } from "../../../addresses/resource.ts";
import type { ReplaceTrigger, Resource } from "../../../config/declarations.ts";
import { fail } from "../../../diagnostics/diagnostic.ts";
import { isReplace } from "../../../engine/plan.ts";
import type { Outcome } from "../../../engine/source.ts";
import { evaluate } from "../../../expressions/evaluate.ts";
import type { Scope } from "../../../expressions/scope.ts";
import type { Expression } from "../../../hcl/ast.ts";
import { identical } from "../../../values/equality.ts";
import { toFloat } from "../../../values/number.ts";
import type { Value } from "../../../values/value.ts";
import { valueAt } from "../../../values/walk.ts";
import type { ModuleInstance } from "./module-instance.ts";

/** A known string or whole number, as instance keys and the steps of a path are. */
export function keyOf(value: Value, { range }: Expression): string | number {
  if (value.marks === 0 && value.kind === "string") return value.value;
  if (value.marks === 0 && value.kind === "number" && Number.isInteger(toFloat(value.value)))
    return toFloat(value.value);
  return fail("Invalid instance key", "A key must be a known string or whole number that is not sensitive.", range);
}

/** Whether anything that `replace_triggered_by` lists is planned to change. */
export function isTriggered(instance: ModuleInstance, { replaceTriggeredBy }: Resource, scope: Scope): boolean {
  const stepOf = (expression: Expression): string | number => keyOf(evaluate(expression, scope), expression);
  return replaceTriggeredBy.some((trigger) => {
    const path = trigger.path.map(stepOf);
    return watched(instance, trigger, trigger.key && stepOf(trigger.key)).some(({ action, before, value }) => {
      if (action !== "update" && !isReplace(action)) return false;
      const [old, now] = [valueAt(before, path), valueAt(value, path)];
      return path.length === 0 || (old && now ? !identical(old, now) : old !== now);
    });
  });
}

function watched({ graph, outcomes }: ModuleInstance, { type, name }: ReplaceTrigger, key: InstanceKey): Outcome[] {
  const vertex = graph.vertices.get(`${type}.${name}`);
  const all = vertex && outcomes.get(vertex);
  if (key === undefined) return [...(all?.values() ?? [])];
  const one = all?.get(key);
  return one ? [one] : [];
}
