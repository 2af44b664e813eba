import { formatInstance, type InstanceAddress, type InstanceKey } from "../../../addresses/resource.ts";
import type { Resource } from "../../../config/declarations.ts";
import { decodeBlock } from "../../../config/decode-block.ts";
import { fail } from "../../../diagnostics/diagnostic.ts";
import { OBSERVING } from "../../../engine/purpose.ts";
import { isPartial } from "../../../engine/selection.ts";
import type { Goal, Outcome } from "../../../engine/source.ts";
import type { Scope } from "../../../expressions/scope.ts";
import { blockType } from "../../../providers/schema.ts";
import { addToGroup } from "../../../support/groups.ts";
import { mark } from "../../../values/marks.ts";
import { EPHEMERAL, unknownValue, type Value } from "../../../values/value.ts";
import type { ResourceVertex } from "../graph/vertex.ts";
import { locatorOf } from "../locator.ts";
import { flagOf } from "../repetition.ts";
import { invokeTriggered } from "./actions.ts";
import { type ConditionSet, severityIn, tryConditions, validateRules } from "./conditions.ts";
import { isHeldBack } from "./deferral.ts";
import { existingValue, plannedValue } from "./existing.ts";
import { expand, expandAsPlanned } from "./expand.ts";
import { type Expansion, unknownExpansion } from "./expansion.ts";
import type { ModuleInstance } from "./module-instance.ts";
import { boundProvider, providerMeta } from "./provider-goals.ts";
import { provisionOf, validateProvisioners } from "./provisioning.ts";
import { withName, withSelf } from "./scope.ts";
import { Siblings } from "./siblings.ts";
import { isTriggered } from "./triggers.ts";

type SharedGoal = Pick<
  Goal,
  | "dependencies"
  | "waitFor"
  | "forCheck"
  | "hasDestroyProvisioner"
  | "createBeforeDestroy"
  | "skipDestroy"
  | "ignoreChanges"
  | "ignoreUnlessMap"
  | "meta"
  | "locate"
>;

export async function computeResource(instance: ModuleInstance, vertex: ResourceVertex): Promise<Value> {
  const { host, budget } = instance.evaluation;
  const isDeferred = host.deferrals.isActive && (await isHeldBack(instance, vertex));
  const expansion = isDeferred ? unknownExpansion(vertex.declaration) : await expandResource(instance, vertex);
  // The module instances that have yet to begin are ahead in this queue, and get to add to the count.
  if (budget.isAtRisk) await host.pace();
  const shared = await sharedGoal(instance, vertex);
  budget.stopIfOverspent();
  const siblings = new Siblings(vertex, expansion);
  const outcomes = await siblings.registerAll(host, (key, scope) =>
    register(instance, vertex, shared, siblings, key, scope),
  );
  instance.outcomes.set(vertex, outcomes);
  const valueFrom = OBSERVING.has(host.purpose) ? existingValue : plannedValue;
  const value = expansion.isKnown ? await valueFrom(instance, vertex, expansion, outcomes) : unknownValue();
  return vertex.declaration.mode === "ephemeral" && value.kind === "unknown" ? mark(value, EPHEMERAL) : value;
}

/** A plan has no record of ephemeral instances, nor of those outside its selection. */
function expandResource(instance: ModuleInstance, vertex: ResourceVertex): Promise<Expansion> {
  const { purpose, selection, instances } = instance.evaluation.host;
  const { declaration } = vertex;
  const { mode, type, name, count, forEach, enabled } = declaration;
  const isPlanned = purpose === "apply" && mode !== "ephemeral" && !isPartial(selection);
  if (!isPlanned || !(count || forEach || enabled)) return expand(instance, declaration, vertex);
  return expandAsPlanned(instance, declaration, instances.keysOf({ module: instance.path, mode, type, name }));
}

async function sharedGoal(instance: ModuleInstance, vertex: ResourceVertex): Promise<SharedGoal> {
  const { evaluation, graph } = instance;
  const { declaration } = vertex;
  const { dependencies } = evaluation.graph;
  const { ignoreChanges } = declaration;
  const keyed = ignoreChanges === "all" ? [] : ignoreChanges.filter(({ endsInKey }) => endsInKey);
  return {
    dependencies: dependencies.of(vertex),
    waitFor: declaration.mode === "managed" ? undefined : evaluation.waitLists.by(vertex),
    forCheck: declaration.check && instance.nameOf(`check.${declaration.check}`),
    hasDestroyProvisioner: declaration.provisioners.some(({ when }) => when === "destroy"),
    createBeforeDestroy: evaluation.createFirst.has(vertex.name),
    skipDestroy: declaration.skipDestroy,
    ignoreChanges: ignoreChanges === "all" ? "all" : ignoreChanges.map(({ path }) => path),
    ignoreUnlessMap: keyed.map(({ path }) => path.slice(0, -1)),
    meta: await providerMeta(evaluation.host, graph, vertex.provider.request),
    locate: locatorOf(declaration),
  };
}

async function register(
  instance: ModuleInstance,
  vertex: ResourceVertex,
  shared: SharedGoal,
  siblings: Siblings,
  key: InstanceKey,
  scope: Scope,
): Promise<Outcome> {
  const { evaluation } = instance;
  const { host, tree } = evaluation;
  const { declaration } = vertex;
  const { mode, type, name } = declaration;
  const address: InstanceAddress = { module: instance.path, mode, type, name, key };
  const provider = await boundProvider(instance, vertex.provider, scope);
  const { dependencies, waitFor } = evaluation.meetsPrograms
    ? await evaluation.complete(shared.dependencies, shared.waitFor)
    : shared;
  if (evaluation.caller) tree.trace(vertex.name, dependencies, () => declaration.range);
  // A program above may need what the graph does not select. Otherwise only a test's assertion reaches that.
  const isReached = evaluation.caller !== undefined || evaluation.selected.has(vertex);
  const skipped = !isReached || tree.selector.skips(address, dependencies);
  const isPlanning = host.purpose === "plan" && !skipped;
  const isValidating = host.purpose === "validate";
  const checksProtection = declaration.preventDestroy !== undefined && (isPlanning || isValidating);
  if (skipped) evaluation.checks.passOver(vertex);
  const hasConditions = declaration.preconditions.length + declaration.postconditions.length > 0;
  const isChecked = hasConditions && !skipped && !evaluation.isOnDemand;
  const verify = isChecked ? await checkConditions(instance, vertex, address, scope) : undefined;
  if (isValidating) {
    const anySelf = withSelf(scope, unknownValue(blockType(vertex.schema.block)));
    await validateProvisioners(evaluation, declaration, address, withName(anySelf, type, name, unknownValue()));
  }

  const hasTriggers = declaration.actionTriggers.length > 0;
  if (hasTriggers && host.purpose === "apply") await invokeTriggered(instance, address, "before");
  const outcome = await host.register({
    address,
    ...shared,
    provider,
    dependencies,
    waitFor,
    config: () =>
      evaluation.functions.withAnswers(() => {
        evaluation.budget.stopIfOverspent();
        return decodeBlock(declaration.body, vertex.schema.block, scope);
      }),
    skipped,
    preventDestroy: checksProtection && (await isProtected(instance, declaration, scope)),
    replaceTriggered: isPlanning && isTriggered(instance, declaration, scope),
    importId: isPlanning ? evaluation.imports.claim(address) : undefined,
    provision: provisionOf(evaluation, declaration, "create", address, (self) => siblings.scopeFor(key, scope, self)),
    verify,
  });
  if (hasTriggers) addToGroup(instance.triggering, vertex, { address, outcome, scope });
  return outcome;
}

/** Tries the preconditions now, and returns what tries the postconditions. */
async function checkConditions(
  instance: ModuleInstance,
  vertex: ResourceVertex,
  address: InstanceAddress,
  scope: Scope,
): Promise<Goal["verify"]> {
  const { preconditions, postconditions } = vertex.declaration;
  if (instance.evaluation.host.purpose === "validate") {
    await validateRules(instance, preconditions, scope);
    await validateRules(instance, postconditions, withSelf(scope, unknownValue(blockType(vertex.schema.block))));
    return undefined;
  }
  const verdicts = instance.evaluation.checks.open(vertex, formatInstance(address));
  const conditions: ConditionSet = {
    rules: preconditions,
    scope,
    verdicts,
    summary: "Resource precondition failed",
    severity: severityIn(instance),
  };
  await tryConditions(instance, conditions);
  return ({ value }) =>
    tryConditions(instance, {
      ...conditions,
      rules: postconditions,
      scope: withSelf(scope, value),
      summary: "Resource postcondition failed",
    });
}

export async function isProtected(
  instance: ModuleInstance,
  { preventDestroy, skipDestroy }: Resource,
  scope: Scope,
): Promise<boolean> {
  if (!preventDestroy || skipDestroy) return false;
  const flag = flagOf("prevent_destroy", await instance.evaluate(preventDestroy, scope), preventDestroy.range);
  if (flag !== undefined || instance.evaluation.host.purpose === "validate") return flag === true;
  return fail(
    "Invalid prevent_destroy argument",
    "The value of prevent_destroy must be known while planning.",
    preventDestroy.range,
  );
}
