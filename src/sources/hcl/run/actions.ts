// Evaluates `action` blocks, and decides which of them a change triggers.

import { type ActionAddress, formatAction, isBefore, type TriggerEvent } from "../../../addresses/action.ts";
import {
  ANY_KEY,
  formatInstance,
  formatModule,
  type InstanceAddress,
  moduleNames,
} from "../../../addresses/resource.ts";
import { type Target, targetOfInstance } from "../../../addresses/target.ts";
import type { ActionTrigger } from "../../../config/declarations.ts";
import { decodeBlock } from "../../../config/decode-block.ts";
import { fail } from "../../../diagnostics/diagnostic.ts";
import type { Range } from "../../../diagnostics/range.ts";
import { does } from "../../../engine/actions.ts";
import { describeDeferred } from "../../../engine/deferral/deferrals.ts";
import type { ActionGoal, ActionInvocation } from "../../../engine/provider-actions.ts";
import type { Scope } from "../../../expressions/scope.ts";
import { markSensitive } from "../../../providers/schema-values.ts";
import { cached } from "../../../support/memoize.ts";
import { nullValue, type Value } from "../../../values/value.ts";
import type { Graph } from "../graph/graph.ts";
import { type ActionVertex, actionIn, allVertices, graphAt, type TriggerVertex } from "../graph/vertex.ts";
import { locatorOf } from "../locator.ts";
import { flagOf, instanceKeyOf } from "../repetition.ts";
import { expand } from "./expand.ts";
import type { Expansion } from "./expansion.ts";
import type { ModuleInstance, Triggering } from "./module-instance.ts";
import { boundProvider } from "./provider-goals.ts";

/** Only validation looks at an action that nothing invokes. */
export async function computeAction(instance: ModuleInstance, vertex: ActionVertex): Promise<Value> {
  const { host } = instance.evaluation;
  if (host.purpose !== "validate") return nullValue();
  for (const address of await instancesOf(instance, vertex))
    await host.actions.validate(await goalOf(instance, address));
  return nullValue();
}

/** An instance that has changed gets its actions even if another of the same resource has failed. */
export async function computeTrigger(instance: ModuleInstance, { resource }: TriggerVertex): Promise<Value> {
  const { host } = instance.evaluation;
  await Promise.allSettled([instance.force(resource)]);
  const work = (instance.triggering.get(resource) ?? []).map(async (changed) => {
    if (host.purpose === "plan") await planTriggered(instance, resource.declaration.actionTriggers, changed);
    if (host.purpose === "apply") await invokeTriggered(instance, changed.address, "after");
  });
  await host.failures.all(work);
  return nullValue();
}

/** Runs what the plan lists, one after another. The first that fails stops the rest. */
export async function invokeTriggered(
  instance: ModuleInstance,
  resource: InstanceAddress,
  when: "before" | "after",
): Promise<void> {
  for (const planned of instance.evaluation.host.actions.triggeredBy(resource)) {
    if (planned.trigger && isBefore(planned.trigger.event) === (when === "before")) await invoke(instance, planned);
  }
}

/** Plans every instance that the address covers. Without an address, invokes those that have been planned so. */
export async function runDirectly(root: ModuleInstance, wanted: ActionAddress | undefined): Promise<void> {
  const { actions } = root.evaluation.host;
  if (!wanted) {
    for (const planned of actions.triggeredBy(undefined)) await invoke(await moduleOf(root, planned.address), planned);
    return;
  }
  const instance = await moduleOf(root, wanted);
  const vertex = actionIn(instance.graph, `${wanted.type}.${wanted.name}`);
  const addresses = wanted.key === undefined ? await instancesOf(instance, vertex) : [wanted];
  if (addresses.length === 0) fail("No such action", `${formatAction(wanted)} has no instances.`, vertex.range);
  for (const address of addresses) {
    const goal = await goalOf(instance, address);
    const detail = `${formatAction(address)} needs a value that the state does not have. Apply the configuration first.`;
    if (goal.config.hasUnknown) fail("Action needs an unknown value", detail, vertex.range);
    await actions.plan(goal);
  }
}

/** In every instance of their modules. An action that is not declared is reported when it is planned. */
export function resourcesBehind({ root, dependencies }: Graph, action: ActionAddress): Target[] {
  const vertex = graphAt(root, moduleNames(action))?.vertices.get(`action ${action.type}.${action.name}`);
  const names = new Set(vertex ? dependencies.of(vertex) : []);
  return [...allVertices(root)].flatMap((each) => {
    if (each.kind !== "resource" || !names.has(each.name)) return [];
    const { mode, type, name } = each.declaration;
    const module = each.module.node.path.map((step) => ({ name: step, key: ANY_KEY }));
    return [{ module, resource: { mode, type, name, key: undefined } }];
  });
}

async function moduleOf(root: ModuleInstance, { module }: ActionAddress): Promise<ModuleInstance> {
  return (await root.descendant(module)) ?? fail("No such action", `There is no ${formatModule(module)}.`);
}

async function invoke(instance: ModuleInstance, planned: ActionInvocation): Promise<void> {
  await instance.evaluation.host.actions.invoke(await goalOf(instance, planned.address), planned);
}

/** A replacement creates an object, and so counts as a create. */
function eventsOf({ outcome }: Triggering): TriggerEvent[] {
  if (outcome.status !== "planned") return [];
  if (does(outcome.action, "create")) return ["before_create", "after_create"];
  return does(outcome.action, "update") ? ["before_update", "after_update"] : [];
}

async function planTriggered(
  instance: ModuleInstance,
  triggers: readonly ActionTrigger[],
  changed: Triggering,
): Promise<void> {
  const { address: resource, scope } = changed;
  for (const event of eventsOf(changed)) {
    for (const [block, trigger] of triggers.entries()) {
      if (!trigger.events.includes(event) || !(await holds(instance, trigger, scope))) continue;
      for (const [item, { action, key, range }] of trigger.actions.entries()) {
        const vertex = actionIn(instance.graph, action);
        await refuseDeferredNeed(instance, vertex, resource, range);
        const { type, name } = vertex.declaration;
        const address = {
          module: instance.path,
          type,
          name,
          key: key && instanceKeyOf(await instance.evaluate(key, scope), key),
        };
        await instance.evaluation.host.actions.plan(await goalOf(instance, address, range), {
          resource,
          event,
          block,
          item,
        });
      }
    }
  }
}

/** The next round would no longer see the change that triggers the action, so it would never run. */
async function refuseDeferredNeed(
  { evaluation }: ModuleInstance,
  vertex: ActionVertex,
  resource: InstanceAddress,
  range: Range,
): Promise<void> {
  const { deferrals } = evaluation.host;
  const cause =
    deferrals.isActive && deferrals.behind(targetOfInstance(resource), await evaluation.dependenciesOf(vertex));
  if (!cause) return;
  const detail =
    `It needs ${describeDeferred(cause)}, which is left for a later round, but ${formatInstance(resource)} changes in this one. ` +
    "Add that to the resource's depends_on, so that both wait.";
  fail("Action needs something that is deferred", detail, range);
}

async function holds(instance: ModuleInstance, { condition }: ActionTrigger, scope: Scope): Promise<boolean> {
  if (!condition) return true;
  const flag = flagOf("condition", await instance.evaluate(condition, scope), condition.range);
  return (
    flag ?? fail("Condition must be known", "A trigger's condition must be known while planning.", condition.range)
  );
}

async function instancesOf(instance: ModuleInstance, vertex: ActionVertex): Promise<ActionAddress[]> {
  const { type, name } = vertex.declaration;
  return [...(await scopesOf(instance, vertex)).keys()].map((key) => ({ module: instance.path, type, name, key }));
}

async function scopesOf(instance: ModuleInstance, vertex: ActionVertex): Promise<Expansion["scopes"]> {
  await instance.follow(vertex.links);
  const expansion = cached(instance.actionExpansions, vertex, () => expand(instance, vertex.declaration));
  return (await expansion).scopes;
}

async function goalOf(instance: ModuleInstance, address: ActionAddress, namedAt?: Range): Promise<ActionGoal> {
  const { host, functions } = instance.evaluation;
  const vertex = actionIn(instance.graph, `${address.type}.${address.name}`);
  const { body, range, providerSource } = vertex.declaration;
  const { schema } = vertex;
  const missing = `There is no instance ${formatAction(address)}. Check its count or for_each.`;
  const scope =
    (await scopesOf(instance, vertex)).get(address.key) ?? fail("No such action", missing, namedAt ?? range);
  const config = markSensitive(await functions.withAnswers(() => decodeBlock(body, schema, scope)), schema);
  const bound = await boundProvider(instance, vertex.provider, scope);
  const provider = await (host.purpose === "validate" ? host.unconfigured(bound.request) : host.configure(bound));
  return { address, providerSource, schema, config, provider, locate: locatorOf(vertex.declaration) };
}
