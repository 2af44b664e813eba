// HCL defers a block as a whole, within one instance of its module.

import type { Target } from "../../../addresses/target.ts";
import { warning } from "../../../diagnostics/diagnostic.ts";
import { triggersReplacement } from "../../tree/triggers.ts";
import { allVertices, type CallVertex, type ResourceVertex } from "../graph/vertex.ts";
import type { ModuleInstance } from "./module-instance.ts";

type Block = ResourceVertex | CallVertex;

/** Whether the block is left for a later round, whatever its own count or for_each says. */
export async function isHeldBack(instance: ModuleInstance, vertex: Block): Promise<boolean> {
  const { evaluation } = instance;
  const { deferrals } = evaluation.host;
  const waitsFor = vertex.kind === "resource" ? evaluation.imports.deferred.get(vertex) : undefined;
  if (waitsFor !== undefined) return deferUnknown(instance, vertex, waitsFor);
  // What its provider refers to is otherwise evaluated only once that is needed.
  if (vertex.kind === "resource" && deferrals.isOpen) await instance.force(vertex.provider.vertex);
  const dependencies = await evaluation.dependenciesOf(vertex);
  if (evaluation.tree.selector.followsExcluded(dependencies)) return false;
  return deferrals.holdsBack(targetOfBlock(instance, vertex), dependencies) && noteDeferred(instance, vertex);
}

/** False if the run does not allow it. */
export function deferUnknown(instance: ModuleInstance, vertex: Block, waitsFor: string): boolean {
  const address = targetOfBlock(instance, vertex);
  return (
    instance.evaluation.host.deferrals.defer({ address, reason: "instance_count_unknown", waitsFor }) &&
    noteDeferred(instance, vertex)
  );
}

function targetOfBlock({ path }: ModuleInstance, vertex: Block): Target {
  if (vertex.kind === "call") return { module: [...path, { name: vertex.declaration.name, key: undefined }] };
  const { mode, type, name } = vertex.declaration;
  return { module: path, resource: { mode, type, name, key: undefined } };
}

function noteDeferred(instance: ModuleInstance, vertex: Block): true {
  const { evaluation } = instance;
  if (vertex.kind === "call") evaluation.deferCall(vertex);
  else warnOfLostTriggers(instance, vertex);
  const members = vertex.kind === "call" ? vertex.module.children.get(vertex.declaration.name) : undefined;
  for (const each of members ? allVertices(members) : [vertex]) evaluation.checks.passOver(each);
  return true;
}

/** A trigger goes by the changes of one plan, and the next round will no longer see those of this. */
function warnOfLostTriggers(instance: ModuleInstance, { declaration, name }: ResourceVertex): void {
  const { host } = instance.evaluation;
  if (host.purpose !== "plan" || host.instances.keysOf({ ...declaration, module: instance.path }).size === 0) return;
  for (const trigger of declaration.replaceTriggeredBy) {
    const watched = instance.graph.vertices.get(`${trigger.type}.${trigger.name}`);
    const outcomes = (watched && instance.outcomes.get(watched)?.values()) ?? [];
    if (![...outcomes].some((outcome) => triggersReplacement(outcome))) continue;
    const detail = `${name} is deferred, so this round's change to what it watches will not replace it. Use -replace for that.`;
    host.report(warning("Deferred resource misses its trigger", detail, trigger.range));
  }
}
