import { formatKey, type InstanceKey } from "../../../addresses/resource.ts";
import type { ReplaceTrigger, Resource } from "../../../config/declarations.ts";
import { fail, warning } from "../../../diagnostics/diagnostic.ts";
import type { AttributeRead } from "../../../engine/provenance/reads.ts";
import type { Outcome } from "../../../engine/source.ts";
import { evaluate } from "../../../expressions/evaluate.ts";
import type { Scope } from "../../../expressions/scope.ts";
import type { Expression } from "../../../hcl/ast.ts";
import type { Path } from "../../../values/path.ts";
import { childAt, type Value } from "../../../values/value.ts";
import { triggersReplacement } from "../../tree/triggers.ts";
import { instanceKeyOf } from "../repetition.ts";
import type { ModuleInstance } from "./module-instance.ts";

/** Whether anything that `replace_triggered_by` lists is planned to change. */
export function isTriggered(instance: ModuleInstance, declaration: Resource, scope: Scope): boolean {
  return declaration.replaceTriggeredBy.length > 0 && !firedTriggers(instance, declaration, scope).next().done;
}

export function* firedTriggers(
  instance: ModuleInstance,
  { replaceTriggeredBy }: Resource,
  scope: Scope,
): Generator<AttributeRead> {
  const stepOf = (expression: Expression): string | number => instanceKeyOf(evaluate(expression, scope), expression);
  for (const trigger of replaceTriggeredBy) {
    const { type, name } = trigger;
    const path = trigger.path.map(({ key }) => stepOf(key));
    const partOf = path.length > 0 ? (object: Value) => partAt(instance, object, trigger, path) : undefined;
    for (const [key, outcome] of watched(instance, trigger, trigger.key && stepOf(trigger.key))) {
      if (!triggersReplacement(outcome, partOf)) continue;
      yield { kind: "attribute", address: { module: instance.path, mode: "managed", type, name, key }, path };
    }
  }
}

/** OpenTofu finds a map's key only in brackets, and an object's attribute only after a dot. Finding more would replace more. */
function partAt({ evaluation }: ModuleInstance, object: Value, trigger: ReplaceTrigger, path: Path): Value | undefined {
  let part: Value | undefined = object;
  for (const [index, step] of path.entries()) {
    if (part.kind === "unknown") return part;
    if (part.kind === (trigger.path[index]?.isAttribute ? "map" : "object")) {
      const remedy = part.kind === "map" ? `["${step}"] for a key of a map` : `.${step} for an attribute of an object`;
      const detail = `As it is written, this never causes a replacement. Write ${remedy}.`;
      evaluation.host.report(warning("Ineffective replace_triggered_by element", detail, trigger.range));
      return undefined;
    }
    part = childAt(part, step);
    if (!part) return undefined;
  }
  return part;
}

/** What is neither declared nor being deleted is a mistake, since it could never trigger anything. */
function watched(
  instance: ModuleInstance,
  { type, name, range }: ReplaceTrigger,
  key: InstanceKey,
): [InstanceKey, Outcome][] {
  const vertex = instance.graph.vertices.get(`${type}.${name}`);
  const all = vertex && instance.outcomes.get(vertex);
  const one = all?.get(key);
  if (one) return [[key, one]];
  if (key === undefined && all && all.size > 0) return [...all];
  const stored = instance.evaluation.host.instances.keysOf({ module: instance.path, mode: "managed", type, name });
  if (key === undefined ? stored.size > 0 : stored.has(key)) return [];
  const detail = `There is no instance of ${instance.nameOf(`${type}.${name}`)}${formatKey(key)} to watch.`;
  return fail("Invalid replace_triggered_by expression", detail, range);
}
