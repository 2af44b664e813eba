import type { InstanceKey } from "../../../addresses/resource.ts";
import { dynamicType, objectType } from "../../../values/type.ts";
import { nullValue, objectValue, type Value } from "../../../values/value.ts";
import { EVERY_VERTEX, type VertexSet } from "../graph/select.ts";
import { belongsToCheck, type CallVertex, type GatherVertex, type Vertex } from "../graph/vertex.ts";
import { isHeldBack } from "./deferral.ts";
import { expand } from "./expand.ts";
import { aggregate, unknownExpansion } from "./expansion.ts";
import { programOf } from "./language-bridge.ts";
import type { Called, ModuleInstance } from "./module-instance.ts";

export async function computeCall(parent: ModuleInstance, vertex: CallVertex): Promise<Value> {
  const graph = parent.graph.children.get(vertex.declaration.name);
  const isDeferred = parent.evaluation.host.deferrals.isActive && (await isHeldBack(parent, vertex));
  const expansion = isDeferred
    ? unknownExpansion(vertex.declaration)
    : await expand(parent, vertex.declaration, vertex);
  const instances = new Map(
    graph && [...expansion.scopes].map(([key, scope]) => [key, parent.child(graph, key, scope)]),
  );
  parent.calls.set(vertex, { expansion, instances });
  return nullValue();
}

export async function computeGather(parent: ModuleInstance, vertex: GatherVertex): Promise<Value> {
  const { call, outputs, program } = vertex;
  const { expansion, instances } = await parent.called(call);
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
  { evaluation }: ModuleInstance,
  vertex: GatherVertex,
  instances: Called["instances"],
): Promise<Map<InstanceKey, Value>> {
  const output = vertex.program?.output;
  const gather = async (instance: ModuleInstance): Promise<Value> => {
    const run = programOf(instance);
    const { value, dependencies } = await (output === undefined ? run.whole() : run.output(output, vertex.range));
    evaluation.note(vertex, dependencies);
    return output === undefined ? value : objectValue([[output, value]]);
  };
  const gathering = [...instances].map(async ([key, instance]) => [key, await gather(instance)] as const);
  return new Map(await evaluation.host.failures.all(gathering));
}

/** Evaluates what is selected and wanted in an instance and all below it. Rejects at the end if any of it failed. */
export async function forceEach(
  instance: ModuleInstance,
  isWanted: (vertex: Vertex) => boolean,
  selected: VertexSet = instance.evaluation.selected,
): Promise<void> {
  const { host } = instance.evaluation;
  const descend = async (call: CallVertex): Promise<unknown> => {
    const { instances } = await instance.called(call);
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
  return forceEach(instance, (vertex) => !belongsToCheck(vertex), EVERY_VERTEX);
}
