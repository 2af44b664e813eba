import { formatInstance, type InstanceAddress, type InstanceKey } from "../../../addresses/resource.ts";
import { rangeOfPath } from "../../../config/block-references.ts";
import type { Resource } from "../../../config/declarations.ts";
import { decodeBlock } from "../../../config/decode-block.ts";
import { fail } from "../../../diagnostics/diagnostic.ts";
import type { Goal, Locate, Outcome } from "../../../engine/source.ts";
import type { Scope } from "../../../expressions/scope.ts";
import { blockType } from "../../../providers/schema.ts";
import { mark } from "../../../values/marks.ts";
import { EPHEMERAL, unknownValue, type Value } from "../../../values/value.ts";
import type { ResourceVertex } from "../graph/vertex.ts";
import { flagOf } from "../repetition.ts";
import { rehearse, severityIn, type Trial, tryConditions } from "./conditions.ts";
import { aggregate, type Expansion, expand } from "./expand.ts";
import type { ModuleInstance } from "./module-instance.ts";
import { provisionOf, validateProvisioners } from "./provisioning.ts";
import { withName, withSelf } from "./scope.ts";
import { isTriggered } from "./triggers.ts";

type SharedGoal = Pick<
  Goal,
  | "dependencies"
  | "waitFor"
  | "forCheck"
  | "createBeforeDestroy"
  | "ignoreChanges"
  | "ignoreUnlessMap"
  | "meta"
  | "locate"
>;

export function locatorOf({ body, range }: Resource): Locate {
  return (path) => (path.length > 0 ? rangeOfPath(body, path) : range);
}

export async function computeResource(instance: ModuleInstance, vertex: ResourceVertex): Promise<Value> {
  const { host } = instance.evaluation;
  const expansion = await expand(instance, vertex.declaration, vertex);
  const shared = await sharedGoal(instance, vertex);
  instance.evaluation.budget.stopIfOverspent();
  const registering = [...expansion.scopes].map(
    async ([key, scope]) => [key, await register(instance, vertex, shared, key, scope)] as const,
  );
  const outcomes = new Map(await host.failures.all(registering));
  instance.outcomes.set(vertex, outcomes);
  const value = resourceValue(instance, vertex, expansion, outcomes);
  return vertex.declaration.mode === "ephemeral" && value.kind === "unknown" ? mark(value, EPHEMERAL) : value;
}

function resourceValue(
  { evaluation }: ModuleInstance,
  vertex: ResourceVertex,
  expansion: Expansion,
  outcomes: ReadonlyMap<InstanceKey, Outcome>,
): Value {
  if (!expansion.isKnown) return unknownValue();
  let values = [...outcomes].map(([key, outcome]) => [key, outcome.value] as const);
  // Where nothing is going to be created, an instance without an object is simply not there.
  const { mode, phase } = evaluation.host;
  if (expansion.shape !== "single" && (mode === "refresh-only" || phase === "evaluate")) {
    values = values.filter(([, value]) => value.kind !== "unknown");
    if (values.length === 0 && outcomes.size > 0 && phase === "evaluate") return unknownValue();
  }
  return aggregate(expansion, new Map(values), blockType(vertex.schema.block));
}

async function sharedGoal(instance: ModuleInstance, vertex: ResourceVertex): Promise<SharedGoal> {
  const { evaluation, graph } = instance;
  const { declaration } = vertex;
  const { dependencies } = evaluation.graph;
  const { ignoreChanges } = declaration;
  const keyed = ignoreChanges === "all" ? [] : ignoreChanges.filter(({ endsInKey }) => endsInKey);
  return {
    dependencies: dependencies.of(vertex),
    waitFor: declaration.mode === "managed" ? undefined : dependencies.awaitedBy(vertex),
    forCheck: declaration.check && instance.nameOf(`check.${declaration.check}`),
    createBeforeDestroy: evaluation.createFirst.has(vertex.name),
    ignoreChanges: ignoreChanges === "all" ? "all" : ignoreChanges.map(({ path }) => path),
    ignoreUnlessMap: keyed.map(({ path }) => path.slice(0, -1)),
    meta: await evaluation.providers.meta(graph, vertex.provider.request),
    locate: locatorOf(declaration),
  };
}

async function register(
  instance: ModuleInstance,
  vertex: ResourceVertex,
  shared: SharedGoal,
  key: InstanceKey,
  scope: Scope,
): Promise<Outcome> {
  const { evaluation } = instance;
  const { host } = evaluation;
  const { declaration } = vertex;
  const { mode, type, name } = declaration;
  const address: InstanceAddress = { module: instance.path, mode, type, name, key };
  const provider = await evaluation.providers.bound(instance, vertex.provider, scope);
  const { dependencies, waitFor } = await evaluation.complete({
    dependencies: shared.dependencies,
    waitFor: shared.waitFor ?? [],
  });
  const skipped = evaluation.skips(address, dependencies);
  const isPlanning = host.phase === "plan" && host.mode === "normal" && !skipped;
  const isValidating = host.phase === "validate";
  const checksProtection = declaration.preventDestroy !== undefined && (isPlanning || isValidating);
  if (skipped) evaluation.checks.passOver(vertex);
  const verify = skipped || evaluation.isOnDemand ? undefined : await checkConditions(instance, vertex, address, scope);
  const scopeFor = (self: Value): Scope =>
    withSelf(key === undefined ? withName(scope, type, name, self) : scope, self);
  if (isValidating) {
    const anySelf = withSelf(scope, unknownValue(blockType(vertex.schema.block)));
    await validateProvisioners(evaluation, declaration, address, withName(anySelf, type, name, unknownValue()));
  }

  const outcome = await host.register({
    address,
    ...shared,
    provider,
    dependencies,
    waitFor,
    config: () => evaluation.functions.withAnswers(() => decodeBlock(declaration.body, vertex.schema.block, scope)),
    skipped,
    preventDestroy: checksProtection && (await isProtected(instance, declaration, scope)),
    replaceTriggered: isPlanning && isTriggered(instance, declaration, scope),
    importId: isPlanning ? evaluation.imports.claim(address) : undefined,
    provision: provisionOf(evaluation, declaration, "create", address, scopeFor),
    verify,
  });
  if (outcome.action !== "no-op") evaluation.changed.add(instance, vertex);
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
  if (preconditions.length + postconditions.length === 0) return undefined;
  if (instance.evaluation.host.phase === "validate") {
    await rehearse(instance, preconditions, scope);
    await rehearse(instance, postconditions, withSelf(scope, unknownValue(blockType(vertex.schema.block))));
    return undefined;
  }
  const verdicts = instance.evaluation.checks.open(vertex, formatInstance(address));
  const trial: Trial = {
    rules: preconditions,
    scope,
    verdicts,
    summary: "Resource precondition failed",
    severity: severityIn(instance),
  };
  await tryConditions(instance, trial);
  return ({ value }) =>
    tryConditions(instance, {
      ...trial,
      rules: postconditions,
      scope: withSelf(scope, value),
      summary: "Resource postcondition failed",
    });
}

export async function isProtected(
  instance: ModuleInstance,
  { preventDestroy }: Resource,
  scope: Scope,
): Promise<boolean> {
  if (!preventDestroy) return false;
  const flag = flagOf("prevent_destroy", await instance.evaluate(preventDestroy, scope), preventDestroy.range);
  if (flag !== undefined || instance.evaluation.host.phase === "validate") return flag === true;
  return fail(
    "Invalid prevent_destroy argument",
    "The value of prevent_destroy must be known while planning.",
    preventDestroy.range,
  );
}
