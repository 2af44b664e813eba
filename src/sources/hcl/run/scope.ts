import { fail } from "../../../diagnostics/diagnostic.ts";
import { APPLYING } from "../../../engine/purpose.ts";
import { childScope, type Reference, type Resolution, type Scope } from "../../../expressions/scope.ts";
import { mark } from "../../../values/marks.ts";
import { boolValue, EPHEMERAL, objectValue, type Value } from "../../../values/value.ts";
import { resolve } from "../graph/resolve.ts";
import type { ModuleGraph, Vertex } from "../graph/vertex.ts";
import type { GraphEvaluation } from "./evaluation.ts";

const MISPLACED: ReadonlyMap<string, readonly [summary: string, detail: string]> = new Map([
  ["count", ['Reference to "count" in non-counted context', "count.index exists only in a block that has count."]],
  ["each", ['Reference to "each" in context without for_each', "each exists only in a block that has for_each."]],
  ["self", ['Invalid "self" reference', "self exists only in provisioners, connections and postconditions."]],
]);

type ValueOf = (vertex: Vertex) => Value | undefined;

export function moduleScope(evaluation: GraphEvaluation, graph: ModuleGraph, valueAt: ValueOf): Scope {
  const { functions } = evaluation;
  return {
    lookup: (reference) => lookup(evaluation, graph, valueAt, reference),
    function: (name) => functions.find(graph, name),
    functionNames: () => functions.names(),
    nullTestsKeepInnerMarks: graph.node.module.dialect.nullTestsKeepInnerMarks,
  };
}

function lookup(evaluation: GraphEvaluation, graph: ModuleGraph, valueAt: ValueOf, reference: Reference): Resolution {
  const { root, steps, range } = reference;
  if (root === "terraform" || root === "tofu" || root === "path") {
    if (root === "path" || steps[0] !== "applying") return graph.node.staticScope.lookup(reference);
    return { value: mark(boolValue(APPLYING.has(evaluation.host.purpose)), EPHEMERAL), consumed: 1 };
  }
  const misplaced = MISPLACED.get(root);
  if (misplaced) fail(...misplaced, range);
  const { vertex, consumed } = resolve(graph, reference);
  const value = valueAt(vertex) ?? fail("Invalid reference", `${vertex.name} has no value here.`, range);
  return { value, consumed };
}

/** Gives `count` or `each` its attributes. */
export function withObject(scope: Scope, name: string, attributes: Readonly<Record<string, Value>>): Scope {
  return childScope(scope, new Map([[name, objectValue(Object.entries(attributes))]]));
}

/** Gives one name, such as `var.size`, a value while it is still being worked out. */
export function withName(scope: Scope, root: string, name: string, value: Value): Scope {
  return {
    ...scope,
    lookup: (reference) =>
      reference.root === root && reference.steps[0] === name ? { value, consumed: 1 } : scope.lookup(reference),
  };
}

export function withSelf(scope: Scope, self: Value): Scope {
  return childScope(scope, new Map([["self", self]]));
}
