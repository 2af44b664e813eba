import type { InstanceAddress, InstanceKey } from "../../../addresses/resource.ts";
import { isPartial } from "../../../engine/selection.ts";
import type { Outcome } from "../../../engine/source.ts";
import { blockType } from "../../../providers/schema.ts";
import { nullValue, unknownValue, type Value } from "../../../values/value.ts";
import { shapeOfKey } from "../../tree/shape.ts";
import type { ResourceVertex } from "../graph/vertex.ts";
import { aggregate, type Expansion } from "./expansion.ts";
import type { ModuleInstance } from "./module-instance.ts";
import { providerGoal, providerMeta } from "./provider-goals.ts";

/** A resource's value as the plan leaves it. In a partial run, that is not always as it is declared. */
export async function plannedValue(
  instance: ModuleInstance,
  vertex: ResourceVertex,
  expansion: Expansion,
  outcomes: ReadonlyMap<InstanceKey, Outcome>,
): Promise<Value> {
  const { evaluation } = instance;
  const { selector } = evaluation.tree;
  const values = new Map([...outcomes].map(([key, { value }]) => [key, value]));
  if (expansion.shape !== "single" && isPartial(selector.selection)) {
    const staying = await dropped(instance, vertex, expansion, (address) => selector.skips(address, []));
    for (const [key, { value }] of staying) values.set(key, value);
    // An instance that is left uncreated is not there. But what follows a program is evaluated even if it is excluded,
    // and must not fail for want of that instance.
    const missing = evaluation.followsProgram(vertex) ? [] : [...values].filter(([, { kind }]) => kind === "unknown");
    for (const [key] of missing) values.delete(key);
  }
  return aggregate(expansion, values, blockType(vertex.schema.block));
}

/** A resource's value where nothing is going to be created or deleted: the instances that exist, declared or not. */
export async function existingValue(
  instance: ModuleInstance,
  vertex: ResourceVertex,
  expansion: Expansion,
  outcomes: ReadonlyMap<InstanceKey, Outcome>,
): Promise<Value> {
  const type = blockType(vertex.schema.block);
  const all = [...outcomes, ...(await dropped(instance, vertex, expansion, () => true))];
  const existing = all.filter(([, { value }]) => value.kind !== "unknown");
  if (existing.length === 0 && all.length > 0) {
    const isOptional = expansion.shape !== "single" || vertex.declaration.enabled !== undefined;
    const isRefreshing = instance.evaluation.host.purpose !== "evaluate";
    // The types are OpenTofu's, and show in a stored output.
    if (!isRefreshing) return unknownValue(isOptional ? undefined : type);
    if (!isOptional) return unknownValue();
  }
  return aggregate(expansion, new Map(existing.map(([key, { value }]) => [key, value])), type);
}

/** The instances that only state has. Those of a provider with `for_each` are left out: nothing here chooses their key. */
async function dropped(
  instance: ModuleInstance,
  { declaration, provider: binding }: ResourceVertex,
  { shape, scopes }: Expansion,
  isWanted: (address: InstanceAddress) => boolean,
): Promise<(readonly [InstanceKey, Outcome])[]> {
  const { host, tree } = instance.evaluation;
  const resource = { module: instance.path, mode: declaration.mode, type: declaration.type, name: declaration.name };
  const keys = [...host.instances.keysOf(resource)].filter(
    (key) => !scopes.has(key) && shapeOfKey(key) === shape && isWanted({ ...resource, key }),
  );
  if (keys.length === 0 || binding.key) return [];
  const provider = await providerGoal(instance, binding.vertex, binding.request);
  const meta = await providerMeta(host, instance.graph, binding.request);
  const registering = keys.map(async (key) => {
    const address = { ...resource, key };
    const skipped = tree.selector.skips(address, []);
    const goal = { address, provider, meta, config: async () => nullValue(), dependencies: [], skipped };
    return [key, await host.register(goal)] as const;
  });
  return host.failures.all(registering);
}
