import type { InstanceKey, ModulePath } from "../../../addresses/resource.ts";
import { BLOCKED } from "../../../engine/failures.ts";
import { dynamicType, objectType } from "../../../values/type.ts";
import { nullValue, objectValue, type Value } from "../../../values/value.ts";
import type { Selected } from "../graph/select.ts";
import { belongsToCheck, type CallVertex, type GatherVertex, type Vertex } from "../graph/vertex.ts";
import { aggregate, expand } from "./expand.ts";
import { type Called, ModuleInstance } from "./module-instance.ts";

export async function computeCall(parent: ModuleInstance, vertex: CallVertex): Promise<Value> {
  const graph = parent.graph.children.get(vertex.declaration.name);
  const expansion = await expand(parent, vertex.declaration, vertex);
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
  parent.evaluation.budget.stopIfOverspent();
  return parent.calls.get(call) ?? Promise.reject(BLOCKED);
}

export async function computeGather(parent: ModuleInstance, vertex: GatherVertex): Promise<Value> {
  const { call, outputs, program } = vertex;
  const { expansion, instances } = await called(parent, call);
  const values = await (program ? gatherPrograms : gatherModules)(parent, vertex, instances);
  // OpenTofu knows the instances of a repeated module only by their outputs, and `length(module.name)` shows it.
  const { count, forEach, enabled } = call.declaration;
  if (!program && outputs.length === 0 && (count || forEach || enabled)) values.clear();
  if (expansion.isKnown || program) return aggregate(expansion, values, dynamicType);
  return aggregate(expansion, values, objectType(outputs.map((output) => [output.declaration.name, dynamicType])));
}

async function gatherModules(
  { evaluation }: ModuleInstance,
  { outputs, isWhole }: GatherVertex,
  instances: Called["instances"],
): Promise<Map<InstanceKey, Value>> {
  const links = outputs.map((output) => ({ vertex: output, rest: [] }));
  const finish = async (instance: ModuleInstance): Promise<void> => {
    if (isWhole && !evaluation.isOnDemand) await forceWhole(instance);
    await instance.follow(links);
  };
  await evaluation.host.failures.all([...instances.values()].map(finish));
  const outputsOf = (instance: ModuleInstance): Value =>
    objectValue(outputs.map((output) => [output.declaration.name, instance.need(output) ?? nullValue()]));
  return new Map([...instances].map(([key, instance]) => [key, outputsOf(instance)]));
}

async function gatherPrograms(
  { evaluation: { bridge, host } }: ModuleInstance,
  vertex: GatherVertex,
  instances: Called["instances"],
): Promise<Map<InstanceKey, Value>> {
  const output = vertex.program?.output;
  const gather = async (instance: ModuleInstance): Promise<Value> => {
    if (!bridge) return objectValue([]);
    const run = bridge.program(instance);
    const { value, dependencies } = await (output === undefined ? run.whole() : run.output(output, vertex.range));
    bridge.note(vertex, dependencies);
    return output === undefined ? value : objectValue([[output, value]]);
  };
  const gathering = [...instances].map(async ([key, instance]) => [key, await gather(instance)] as const);
  return new Map(await host.failures.all(gathering));
}

/** Evaluates what is selected and wanted in an instance and all below it. Rejects at the end if any of it failed. */
export async function forceEach(
  instance: ModuleInstance,
  isWanted: (vertex: Vertex) => boolean,
  selected: Pick<Selected, "has"> = instance.evaluation.selected,
): Promise<void> {
  const { host } = instance.evaluation;
  const descend = async (call: CallVertex): Promise<unknown> => {
    const { instances } = await called(instance, call);
    return host.failures.all([...instances.values()].map((child) => forceEach(child, isWanted, selected)));
  };
  await instance.begin();
  const work: Promise<unknown>[] = [];
  for (const vertex of instance.graph.vertices.values()) {
    if (isOnlyForUsers(vertex) || !selected.has(vertex)) continue;
    if (vertex.kind === "call") work.push(descend(vertex));
    else if (isWanted(vertex)) work.push(instance.force(vertex));
  }
  await host.failures.all(work);
}

/** Gatherings and providers are evaluated only for those who use them, but a program's tells what is in it. */
function isOnlyForUsers(vertex: Vertex): boolean {
  return vertex.kind === "gather" ? !(vertex.program && vertex.isWhole) : vertex.kind === "provider";
}

/** All that depending on a module waits for, selected or not. */
export function forceWhole(instance: ModuleInstance): Promise<void> {
  return forceEach(instance, (vertex) => !belongsToCheck(vertex), { has: () => true });
}

/** Undefined if the configuration no longer has that instance. */
export async function instanceAt(root: ModuleInstance, path: ModulePath): Promise<ModuleInstance | undefined> {
  let instance: ModuleInstance | undefined = root;
  for (const { name, key } of path.slice(root.path.length)) {
    const call: CallVertex | undefined = instance?.graph.children.get(name)?.entry;
    instance = instance && call && (await called(instance, call)).instances.get(key);
  }
  return instance;
}
