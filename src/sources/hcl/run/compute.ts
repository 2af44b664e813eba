import { BLOCKED } from "../../../engine/failures.ts";
import { textsMatching } from "../../../secrets/foreseen.ts";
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
      return watchingForSecrets(instance, vertex, computeVariable(instance, vertex));
    case "local":
      return watchingForSecrets(instance, vertex, instance.evaluate(vertex.declaration.expression));
    case "output":
      return watchingForSecrets(instance, vertex, computeOutput(instance, vertex));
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

/** A plain value may be used in one place long before another makes it sensitive. */
function watchingForSecrets({ evaluation }: ModuleInstance, vertex: Vertex, computing: Promise<Value>): Promise<Value> {
  const flows = evaluation.graph.secretFlows?.from(vertex);
  if (!flows) return computing;
  return computing.then((value) => {
    for (const { part, isGuess } of flows) {
      if (!isGuess) evaluation.options.secrets?.undecided.suspect(textsMatching(value, part));
      else if (value.marks === 0) evaluation.tree.expectLateSecrets();
    }
    return value;
  });
}
