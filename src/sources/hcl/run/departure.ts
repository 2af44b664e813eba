import { formatProvider, type ProviderAddress } from "../../../addresses/provider.ts";
import { formatLocalResource, type InstanceAddress } from "../../../addresses/resource.ts";
import type { Resource } from "../../../config/declarations.ts";
import { fail, warning } from "../../../diagnostics/diagnostic.ts";
import type { Reason } from "../../../engine/plan.ts";
import { APPLYING, PLANNING } from "../../../engine/purpose.ts";
import type { ProviderGoal, Removal } from "../../../engine/source.ts";
import type { Scope } from "../../../expressions/scope.ts";
import { formatObjectId } from "../../../state/state.ts";
import type { Value } from "../../../values/value.ts";
import { departedProvider } from "../../borrowed-providers.ts";
import type { Leaving } from "../../nesting.ts";
import { linksIn } from "../graph/link.ts";
import { providerIn } from "../graph/providers.ts";
import { graphAt, type ModuleGraph, type ResourceVertex } from "../graph/vertex.ts";
import { instanceAt } from "./calls.ts";
import { declaredConfig } from "./declared.ts";
import type { Evaluation } from "./evaluation.ts";
import { expand, instanceScope, shapeOf } from "./expand.ts";
import { ModuleInstance } from "./module-instance.ts";
import { provisionOf } from "./provisioning.ts";
import { isProtected, locatorOf } from "./resource.ts";
import { withSelf } from "./scope.ts";

/** During an apply this evaluates nothing but the provider, since other values may be waiting for the removal. */
export async function removalOf(evaluation: Evaluation, object: Leaving): Promise<Removal> {
  const find = (provider: ProviderAddress | undefined): Promise<ProviderGoal | undefined> =>
    configuredProvider(evaluation, { ...object, provider });
  const provider =
    (await declaredProvider(evaluation, object)) ??
    (await find(object.provider)) ??
    (object.provider && (await departedProvider(evaluation.host, object.provider, find)));
  return { ...(await detailsOf(evaluation, object)), provider: provider ?? refuseLostProvider(object) };
}

function declarationOf(
  { graph }: Evaluation,
  address: InstanceAddress,
): { module?: ModuleGraph; vertex?: ResourceVertex } {
  const module = graphAt(
    graph.root,
    address.module.map(({ name }) => name),
  );
  const found = module?.vertices.get(formatLocalResource(address));
  return { module, vertex: found?.kind === "resource" ? found : undefined };
}

export async function detailsOf(evaluation: Evaluation, object: Leaving): Promise<Omit<Removal, "provider">> {
  const { address } = object;
  const { graph, host } = evaluation;
  const { module, vertex } = declarationOf(evaluation, address);
  const removed = vertex ? undefined : evaluation.removals.covering(address);
  // Only an object that is being imported has no provider on record.
  const config = vertex && !object.provider ? await declaredConfig(evaluation.root, vertex, address) : undefined;
  const request = object.provider
    ? graph.request(module?.node.path ?? [], object.provider.source)
    : vertex?.provider.request;

  // A provisioner that runs on destroy can refer only to its own object, so it needs no living module instance.
  const { scope } = new ModuleInstance(evaluation, module ?? graphAt(graph.root, removed?.module ?? []) ?? graph.root);
  const scopeFor = (self: Value): Scope => withSelf(instanceScope(scope, address.key), self);
  const holder = vertex?.declaration ?? removed?.block;
  const removal = {
    config,
    meta: module && request && (await evaluation.providers.meta(module, request)),
    locate: vertex && locatorOf(vertex.declaration),
    provision: holder && provisionOf(evaluation, holder, "destroy", address, scopeFor),
    forget: removed !== undefined && !removed.block.destroy,
  };
  if (!PLANNING.has(host.purpose)) return removal;
  if (removal.forget && host.purpose === "plan") {
    const detail = `${formatObjectId(object)} will no longer be managed, and will go on existing. To manage it again, import it.`;
    host.report(warning("Resource going to be removed from the state", detail));
  }
  if (!vertex) return removal;
  const reason = host.purpose === "plan" ? await reasonFor(evaluation, vertex.declaration, address) : undefined;
  return { ...removal, reason, preventDestroy: await protects(evaluation, vertex, address) };
}

async function reasonFor(
  { root }: Evaluation,
  declaration: Resource,
  { module, key }: InstanceAddress,
): Promise<Reason> {
  if (!(await instanceAt(root, module))) return "delete_because_no_module";
  const shape = shapeOf(declaration);
  if (typeof key === "number" && shape === "count") return "delete_because_count_index";
  if (typeof key === "string" && shape === "for_each") return "delete_because_each_key";
  return key === undefined && declaration.enabled ? "delete_because_enabled_false" : "delete_because_wrong_repetition";
}

/** Where the module instance is gone, only what is known statically can speak for it. */
async function protects(
  { root }: Evaluation,
  { declaration, module }: ResourceVertex,
  address: InstanceAddress,
): Promise<boolean> {
  if (!declaration.preventDestroy) return false;
  const links = linksIn(module, [declaration.preventDestroy]);
  const instance = links.length > 0 ? await instanceAt(root, address.module) : undefined;
  await instance?.follow(links);
  return isProtected(
    instance ?? root,
    declaration,
    instanceScope(instance?.scope ?? module.node.staticScope, address.key),
  );
}

/** A resource that is still declared goes by its block, except that only state knows a provider's instance. */
export async function declaredProvider(evaluation: Evaluation, object: Leaving): Promise<ProviderGoal | undefined> {
  const { vertex } = declarationOf(evaluation, object.address);
  if (!vertex || APPLYING.has(evaluation.host.purpose)) return undefined;
  const { provider } = vertex;
  if (!provider.key) return evaluation.providers.get(provider.vertex, provider.request, undefined);
  return object.provider?.key === undefined ? chooseProvider(evaluation, vertex, object.address) : undefined;
}

/** The configuration that the state names, if this HCL still has it. */
export async function configuredProvider(evaluation: Evaluation, object: Leaving): Promise<ProviderGoal | undefined> {
  const { graph, providers, host } = evaluation;
  const recorded = object.provider;
  const module = recorded && graphAt(graph.root, recorded.module);
  const found = module && providerIn(module, recorded);
  if (!recorded || !found) return undefined;
  // An empty default configuration does not stand in for one that a program has recorded.
  if (!found.declaration && (recorded.module.length > 0 || host.recordedProvider(recorded))) return undefined;
  if (found.instances ? found.instances.has(recorded.key) : recorded.key === undefined) {
    const names = object.address.module.map(({ name }) => name);
    return providers.get(found, graph.request(names, recorded.source), recorded.key);
  }
  return fail("Provider instance not present", describeLoss(object, recorded));
}

export function refuseLostProvider(object: Leaving): never {
  const { provider } = object;
  if (!provider)
    fail("Resource not in the configuration", `${formatObjectId(object)} needs a resource block that declares it.`);
  return fail("Provider configuration not present", describeLoss(object, provider));
}

function describeLoss(object: Leaving, provider: ProviderAddress): string {
  return (
    `${formatObjectId(object)} was made with ${formatProvider(provider)}, which the configuration no longer has. ` +
    "Put that back until the object has been destroyed."
  );
}

async function chooseProvider(
  { root, providers }: Evaluation,
  vertex: ResourceVertex,
  address: InstanceAddress,
): Promise<ProviderGoal | undefined> {
  const instance = await instanceAt(root, address.module);
  await instance?.follow(vertex.links);
  const scope = instance && (await expand(instance, vertex.declaration)).scopes.get(address.key);
  return instance && scope && providers.bound(instance, vertex.provider, scope);
}
