import type { CheckRule } from "../../config/declarations.ts";
import { type Diagnostic, fail } from "../../diagnostics/diagnostic.ts";
import type { Reference, Resolution, Scope } from "../../expressions/scope.ts";
import { referencesOf } from "../../sources/hcl/graph/link.ts";
import { CONTEXTUAL_ROOTS, resolve } from "../../sources/hcl/graph/resolve.ts";
import type { Vertex } from "../../sources/hcl/graph/vertex.ts";
import type { GraphEvaluation } from "../../sources/hcl/run/evaluation.ts";
import type { ModuleInstance } from "../../sources/hcl/run/module-instance.ts";
import type { State } from "../../state/state.ts";
import { didYouMean } from "../../support/suggest.ts";
import { mark } from "../../values/marks.ts";
import { nullValue, SENSITIVE, unknownValue, type Value } from "../../values/value.ts";
import { type Examinee, TEST_ROOTS } from "./assertion.ts";

export function hclExaminee(root: ModuleInstance, stored: State): Examinee {
  return {
    evaluator: root,
    outputs: () => outputsOf(root),
    undecidedChecks: () => undecidedChecks(root.evaluation),
    scopeOf: (rule, testScope) => assertionScope(root, rule, testScope, stored),
  };
}

function outputsOf({ values }: ModuleInstance): Map<string, Value> {
  return new Map(
    [...values].flatMap(([vertex, value]) => (vertex.kind === "output" ? [[vertex.declaration.name, value]] : [])),
  );
}

function undecidedChecks({ checks, graph }: GraphEvaluation): Diagnostic[] {
  return graph.vertices.flatMap((vertex) => {
    const instances = vertex.kind === "check" ? (checks.results([vertex], () => true)[0]?.instances ?? []) : [];
    return instances
      .filter(({ status }) => status === "unknown")
      .map(({ address }): Diagnostic => {
        const detail = `${address} needs a value that a plan does not know. Apply, or list it in expect_failures.`;
        const summary = "Check block assertion known after apply";
        return { severity: "warning", summary, detail, range: vertex.range, checkable: address };
      });
  });
}

/** The module's own scope, and its outputs. */
async function assertionScope(root: ModuleInstance, rule: CheckRule, testScope: Scope, stored: State): Promise<Scope> {
  const isDeclared = ({ root: name }: Reference): boolean => !TEST_ROOTS.has(name) && !CONTEXTUAL_ROOTS.has(name);
  const named = referencesOf([rule.condition, rule.errorMessage]).filter(isDeclared);
  const vertices = named.map((reference) => declarationOf(root, reference).vertex);
  await Promise.allSettled(vertices.map((vertex) => root.force(vertex)));
  const lookup = (reference: Reference): Resolution => {
    if (!isDeclared(reference)) return (TEST_ROOTS.has(reference.root) ? testScope : root.scope).lookup(reference);
    const { vertex, consumed } = declarationOf(root, reference);
    return { value: root.values.get(vertex) ?? valueAfterFailure(vertex, stored), consumed };
  };
  return { ...root.scope, lookup };
}

/** For what an expected failure left without a value. */
function valueAfterFailure(vertex: Vertex, stored: State): Value {
  if (vertex.kind !== "output") return unknownValue();
  const output = stored.outputs.get(vertex.declaration.name);
  if (!output) return nullValue();
  return output.sensitive ? mark(output.value, SENSITIVE) : output.value;
}

function declarationOf({ graph }: ModuleInstance, reference: Reference): { vertex: Vertex; consumed: number } {
  if (reference.root !== "output") {
    const resolved = resolve(graph, reference);
    const { vertex } = resolved;
    if (vertex.kind === "resource" && vertex.declaration.check !== undefined) {
      fail("Reference to scoped resource", `${vertex.name} can be used only inside its check.`, reference.range);
    }
    return resolved;
  }
  const name = String(reference.steps[0] ?? "");
  const vertex = graph.vertices.get(`output ${name}`);
  if (vertex) return { vertex, consumed: 1 };
  const detail = `The module under test has no output "${name}".${didYouMean(name, graph.node.module.outputs.keys())}`;
  return fail("Reference to undeclared output value", detail, reference.range);
}
