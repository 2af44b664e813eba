// What HCL says of an object that it has not registered.

import { formatProvider } from "../../../addresses/provider.ts";
import { formatLocalResource, type InstanceAddress, moduleNames } from "../../../addresses/resource.ts";
import type { Removed, Resource } from "../../../config/declarations.ts";
import type { Reason } from "../../../engine/plan.ts";
import { APPLYING, PLANNING, type Purpose } from "../../../engine/purpose.ts";
import type { ProviderGoal, Subject } from "../../../engine/source.ts";
import type { Scope } from "../../../expressions/scope.ts";
import type { Value } from "../../../values/value.ts";
import type { DeclaredRemoval, ModuleRun, Placement, RecordedObject, RemovalTarget } from "../../tree/module.ts";
import { joinDependencies } from "../../tree/module.ts";
import { deletionReason, forgettingWarning, isNeededToRemove, refuseLostProvider } from "../../tree/removals.ts";
import { shapeOf } from "../../tree/shape.ts";
import { linksIn } from "../graph/link.ts";
import { providerIn } from "../graph/providers.ts";
import { graphAt, type ModuleGraph, programAround, type ResourceVertex } from "../graph/vertex.ts";
import { locatorOf } from "../locator.ts";
import { declaredConfig } from "./declared.ts";
import { expand, instanceScope } from "./expand.ts";
import { programOf } from "./language-bridge.ts";
import type { ModuleInstance } from "./module-instance.ts";
import { boundProvider, providerGoal, providerMeta } from "./provider-goals.ts";
import { provisionOf } from "./provisioning.ts";
import { isProtected } from "./resource.ts";
import { moduleScope, withSelf } from "./scope.ts";

function declarationOf(
  { graph }: ModuleInstance,
  address: InstanceAddress,
): { module?: ModuleGraph; vertex?: ResourceVertex } {
  const module = graphAt(graph, moduleNames(address));
  const found = module?.vertices.get(formatLocalResource(address));
  return { module, vertex: found?.kind === "resource" ? found : undefined };
}

export async function placementOf(root: ModuleInstance, address: InstanceAddress): Promise<Placement | undefined> {
  const { evaluation } = root;
  let module = root.graph;
  let instance: ModuleInstance | undefined = root;
  for (const { name, key } of address.module.slice(root.path.length)) {
    const child = module.children.get(name);
    if (!child?.entry) break;
    module = child;
    instance = instance?.calls.get(child.entry)?.instances.get(key);
    if (instance && child.node.module.program) return instance.program?.placementOf(address);
  }
  const { vertex } = declarationOf(root, address);
  return {
    isDeclared: vertex !== undefined,
    isNeeded: vertex !== undefined && evaluation.selected.has(vertex),
    dependencies: await evaluation.dependenciesOf(vertex ?? module.entry),
    isStatic: vertex !== undefined && !evaluation.followsProgram(vertex),
  };
}

/** Undefined if its block names another provider configuration now. Which instance of one it names is not known yet. */
export async function foreseenSubject(
  root: ModuleInstance,
  { address }: RecordedObject,
  provider: ProviderGoal,
): Promise<Subject | undefined> {
  const { module, vertex } = declarationOf(root, address);
  if (vertex) {
    const {
      request,
      vertex: { module: holder, source, alias },
    } = vertex.provider;
    const declared = formatProvider({ module: holder.node.path, source, alias, key: provider.address.key });
    if (declared !== formatProvider(provider.address) || request.version !== provider.request.version) return undefined;
  }
  const meta = module && (await providerMeta(root.evaluation.host, module, provider.request));
  return { provider, meta, locate: vertex && locatorOf(vertex.declaration) };
}

/** During an apply this evaluates as little as it can, since other values may be waiting for the removal. */
export async function removalOf(root: ModuleInstance, object: RemovalTarget): Promise<DeclaredRemoval> {
  const { evaluation } = root;
  const own = await ownRemoval(root, object);
  const program = programAround(root.graph, object.address.module);
  if (!program) return own;
  const isNeeded = isNeededToRemove(program.node, object);
  if (APPLYING.has(evaluation.host.purpose) && !isNeeded) return own;
  const inner = await (await programAt(root, program, object.address))?.removal(object);
  const after = isNeeded ? joinDependencies([await evaluation.dependenciesOf(program.entry), inner?.after ?? []]) : [];
  return { ...own, ...inner, after, forget: own.forget || inner?.forget, provision: inner?.provision ?? own.provision };
}

async function programAt(
  root: ModuleInstance,
  program: ModuleGraph,
  { module }: InstanceAddress,
): Promise<ModuleRun | undefined> {
  const instance = await root.descendant(module.slice(0, program.node.path.length));
  return instance?.graph === program ? programOf(instance) : undefined;
}

async function ownRemoval(root: ModuleInstance, object: RemovalTarget): Promise<DeclaredRemoval> {
  const { address } = object;
  const { evaluation } = root;
  const { graph, host } = evaluation;
  const { module, vertex } = declarationOf(root, address);
  const removed = vertex ? undefined : evaluation.removed.covering(address);
  const config = vertex && !object.provider ? await declaredConfig(root, vertex, address) : undefined;
  const request = object.provider
    ? graph.request(module?.node.path ?? [], object.provider.source)
    : vertex?.provider.request;

  // A provisioner that runs on destroy can refer only to its own object, so it needs no living module instance.
  const scope = moduleScope(
    evaluation,
    module ?? graphAt(graph.root, removed?.module ?? []) ?? graph.root,
    () => undefined,
  );
  const scopeFor = (self: Value): Scope => withSelf(instanceScope(scope, address.key), self);
  const holder = vertex?.declaration ?? removed?.block;
  const removal = {
    config,
    meta: module && request && (await providerMeta(host, module, request)),
    locate: vertex && locatorOf(vertex.declaration),
    provision: holder && provisionOf(evaluation, holder, "destroy", address, scopeFor),
    forget: removed !== undefined && !removed.block.destroy,
    skipDestroy: skipsDestroy(vertex?.declaration, removed?.block, host.purpose),
  };
  if (!PLANNING.has(host.purpose)) return removal;
  if (removal.forget && host.purpose === "plan") host.report(forgettingWarning(object));
  if (!vertex) return removal;
  return {
    ...removal,
    reason: host.purpose === "plan" ? await reasonFor(root, vertex.declaration, address) : undefined,
    preventDestroy: await protects(root, vertex, address),
    provider: await declaredProvider(root, vertex, object),
  };
}

/** An instance that a block drops was last applied under an earlier block, which may have wanted it kept. */
function skipsDestroy(
  resource: Resource | undefined,
  removed: Removed | undefined,
  purpose: Purpose,
): boolean | undefined {
  if (resource?.skipDestroy) return true;
  return removed?.destroy || (resource && purpose === "plan-destroy") ? false : undefined;
}

async function reasonFor(
  root: ModuleInstance,
  declaration: Resource,
  { module, key }: InstanceAddress,
): Promise<Reason> {
  if (!(await root.descendant(module))) return "delete_because_no_module";
  return deletionReason(key, shapeOf(declaration), declaration.enabled !== undefined);
}

/** Where the module instance is gone, only what is known statically can speak for it. */
async function protects(
  root: ModuleInstance,
  { declaration, module }: ResourceVertex,
  address: InstanceAddress,
): Promise<boolean> {
  if (!declaration.preventDestroy) return false;
  const links = linksIn(module, [declaration.preventDestroy]);
  const instance = links.length > 0 ? await root.descendant(address.module) : undefined;
  await instance?.follow(links);
  return isProtected(
    instance ?? root,
    declaration,
    instanceScope(instance?.scope ?? module.node.staticScope, address.key),
  );
}

/** A resource that is still declared goes by its block, except that only state knows a provider's instance. */
async function declaredProvider(
  root: ModuleInstance,
  vertex: ResourceVertex,
  object: RemovalTarget,
): Promise<ProviderGoal | undefined> {
  const { provider, declaration, links } = vertex;
  if (!provider.key) return providerGoal(root, provider.vertex, provider.request);
  const instance = object.provider?.key === undefined ? await root.descendant(object.address.module) : undefined;
  await instance?.follow(links);
  const scope = instance && (await expand(instance, declaration)).scopes.get(object.address.key);
  return instance && scope && boundProvider(instance, provider, scope);
}

/** The configuration that the state names, if a block for it is still there. */
export async function writtenProvider(root: ModuleInstance, object: RecordedObject): Promise<ProviderGoal | undefined> {
  const { address, provider } = object;
  const program = programAround(
    root.graph,
    provider.module.map((name) => ({ name })),
  );
  if (program) return (await programAt(root, program, address))?.providerOf(object);
  const module = graphAt(root.graph, provider.module);
  const found = module && providerIn(module, provider);
  if (!found?.declaration) return undefined;
  const exists = found.instances ? found.instances.has(provider.key) : provider.key === undefined;
  if (!exists) refuseLostProvider(object, "Provider instance not present");
  return providerGoal(root, found, root.evaluation.graph.request(moduleNames(address), provider.source), provider.key);
}
