import type { ModulePath } from "../../../addresses/resource.ts";
import { BLOCKED } from "../../../engine/failures.ts";
import { dynamicType, objectType } from "../../../values/type.ts";
import { nullValue, objectValue, type Value } from "../../../values/value.ts";
import { belongsToCheck, type CallVertex, type GatherVertex, type Vertex } from "../graph/vertex.ts";
import { aggregate, expand } from "./expand.ts";
import { type Called, ModuleInstance } from "./module-instance.ts";

export async function computeCall(parent: ModuleInstance, vertex: CallVertex): Promise<Value> {
  const graph = parent.graph.children.get(vertex.declaration.name);
  const expansion = await expand(parent, vertex.declaration);
  const instances = new Map(
    graph &&
      [...expansion.scopes].map(([key, scope]) => [
        key,
        new ModuleInstance(parent.evaluation, graph, { parent, key, scope }),
      ]),
  );
  parent.calls.set(vertex, { expansion, instances });
  return nullValue();
}

export async function called(parent: ModuleInstance, call: CallVertex): Promise<Called> {
  await parent.force(call);
  return parent.calls.get(call) ?? Promise.reject(BLOCKED);
}

export async function computeGather(parent: ModuleInstance, { call, outputs, isWhole }: GatherVertex): Promise<Value> {
  const { expansion, instances } = await called(parent, call);
  const links = outputs.map((vertex) => ({ vertex, rest: [] }));
  const gather = async (instance: ModuleInstance): Promise<Value> => {
    if (isWhole && !parent.evaluation.isOnDemand) await forceEach(instance, (vertex) => !belongsToCheck(vertex));
    await instance.follow(links);
    return objectValue(outputs.map((output) => [output.declaration.name, instance.values.get(output) ?? nullValue()]));
  };
  const gathering = [...instances].map(async ([key, instance]) => [key, await gather(instance)] as const);
  const values = new Map(await parent.evaluation.host.failures.all(gathering));
  if (expansion.isKnown) return aggregate(expansion, values, dynamicType);
  return aggregate(expansion, values, objectType(outputs.map((output) => [output.declaration.name, dynamicType])));
}

/** Evaluates what is selected and wanted in an instance and all below it. Rejects at the end if any of it failed. */
export async function forceEach(instance: ModuleInstance, isWanted: (vertex: Vertex) => boolean): Promise<void> {
  const { selected, host } = instance.evaluation;
  const descend = async (call: CallVertex): Promise<unknown> => {
    const { instances } = await called(instance, call);
    return host.failures.all([...instances.values()].map((child) => forceEach(child, isWanted)));
  };
  const work: Promise<unknown>[] = [];
  for (const vertex of instance.graph.vertices.values()) {
    // Gatherings and providers are evaluated only for those who use them.
    if (vertex.kind === "gather" || vertex.kind === "provider" || !selected.has(vertex)) continue;
    if (vertex.kind === "call") work.push(descend(vertex));
    else if (isWanted(vertex)) work.push(instance.force(vertex));
  }
  await host.failures.all(work);
}

/** Undefined if the configuration no longer has that instance. */
export async function instanceAt(root: ModuleInstance, path: ModulePath): Promise<ModuleInstance | undefined> {
  let instance: ModuleInstance | undefined = root;
  for (const { name, key } of path) {
    const call: CallVertex | undefined = instance?.graph.children.get(name)?.entry;
    instance = instance && call && (await called(instance, call)).instances.get(key);
  }
  return instance;
}
