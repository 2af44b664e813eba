import type { ModulePath } from "../../../addresses/resource.ts";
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
  const { call, outputs, isWhole, program } = vertex;
  const { borders } = parent.evaluation;
  const { expansion, instances } = await called(parent, call);
  const links = outputs.map((output) => ({ vertex: output, rest: [] }));
  const gather = async (instance: ModuleInstance): Promise<Value> => {
    if (program && borders) {
      const { output } = program;
      const run = borders.program(instance);
      const { value, dependencies } = await (output === undefined ? run.whole() : run.output(output, vertex.range));
      borders.note(vertex, dependencies);
      return output === undefined ? value : objectValue([[output, value]]);
    }
    if (isWhole && !parent.evaluation.isOnDemand) await forceWhole(instance);
    await instance.follow(links);
    return objectValue(outputs.map((output) => [output.declaration.name, instance.values.get(output) ?? nullValue()]));
  };
  const gathering = [...instances].map(async ([key, instance]) => [key, await gather(instance)] as const);
  const values = new Map(await parent.evaluation.host.failures.all(gathering));
  // OpenTofu knows the instances of a repeated module only by their outputs, and `length(module.name)` shows it.
  const { count, forEach, enabled } = call.declaration;
  if (!program && outputs.length === 0 && (count || forEach || enabled)) values.clear();
  if (expansion.isKnown || program) return aggregate(expansion, values, dynamicType);
  return aggregate(expansion, values, objectType(outputs.map((output) => [output.declaration.name, dynamicType])));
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
