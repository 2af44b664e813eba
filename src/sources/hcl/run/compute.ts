import { BLOCKED } from "../../../engine/failures.ts";
import { nullValue, type Value } from "../../../values/value.ts";
import type { Vertex } from "../graph/vertex.ts";
import { computeAction, computeTrigger } from "./actions.ts";
import { computeCall, computeGather } from "./calls.ts";
import { computeImport } from "./imports.ts";
import { programOf } from "./language-bridge.ts";
import type { ModuleInstance } from "./module-instance.ts";
import { computeCheck, computeOutput, computeVariable } from "./named-values.ts";
import { computeResource } from "./resource.ts";
import { computeStandIn } from "./stand-in.ts";

/** What the vertex links to has been evaluated. */
export function computeVertex(instance: ModuleInstance, vertex: Vertex): Promise<Value> {
  if (instance.evaluation.graph.faulty.has(vertex)) return Promise.reject(BLOCKED);
  if (instance.standIn) return computeStandIn(instance, vertex, instance.standIn);
  switch (vertex.kind) {
    case "variable":
      return computeVariable(instance, vertex);
    case "local":
      return instance.evaluate(vertex.declaration.expression);
    case "output":
      return computeOutput(instance, vertex);
    case "resource":
      return computeResource(instance, vertex);
    case "call":
      return computeCall(instance, vertex);
    case "gather":
      return computeGather(instance, vertex);
    case "check":
      return computeCheck(instance, vertex);
    case "import":
      return computeImport(instance, vertex);
    case "action":
      return computeAction(instance, vertex);
    case "trigger":
      return computeTrigger(instance, vertex);
    case "program":
      return programOf(instance)
        .run()
        .then(() => nullValue());
    case "provider":
      return Promise.resolve(nullValue());
  }
}
