import type { ModuleConfig } from "../../../config/declarations.ts";
import { nullValue, unknownValue, type Value } from "../../../values/value.ts";
import type { Vertex } from "../graph/vertex.ts";
import { unknownExpansion } from "./expansion.ts";
import type { ModuleInstance } from "./module-instance.ts";
import { computeOutput, computeVariable } from "./named-values.ts";

/**
 * For an instance in whose place a test has put a module with nothing but variables and outputs. It shares its graph
 * with the other instances of the call, so the rest of that graph is passed over.
 */
export async function computeStandIn(instance: ModuleInstance, vertex: Vertex, standIn: ModuleConfig): Promise<Value> {
  if (vertex.kind === "variable") {
    const declaration = standIn.variables.get(vertex.declaration.name);
    if (declaration) return computeVariable(instance, { ...vertex, declaration });
  } else if (vertex.kind === "output") {
    const declaration = standIn.outputs.get(vertex.declaration.name);
    return declaration ? computeOutput(instance, { ...vertex, declaration }) : nullValue();
  } else if (vertex.kind === "call") {
    const expansion = { ...unknownExpansion(vertex.declaration), isKnown: true };
    instance.calls.set(vertex, { expansion, instances: new Map() });
  }
  return unknownValue();
}
