import type { CheckRule } from "../../../config/declarations.ts";
import { reportFailure } from "../../../config/problems.ts";
import { type Diagnostic, error, fail } from "../../../diagnostics/diagnostic.ts";
import { didYouMean } from "../../../diagnostics/suggest.ts";
import type { Host } from "../../../engine/source.ts";
import type { Reference, Resolved, Scope } from "../../../expressions/scope.ts";
import type { Expression } from "../../../hcl/ast.ts";
import { unknownValue, type Value } from "../../../values/value.ts";
import { referencesOf } from "../graph/link.ts";
import { CONTEXTUAL_ROOTS, resolve } from "../graph/resolve.ts";
import type { Vertex } from "../graph/vertex.ts";
import { Verdicts } from "../run/check-log.ts";
import { tryConditions } from "../run/conditions.ts";
import type { Evaluation } from "../run/evaluation.ts";
import type { ModuleInstance } from "../run/module-instance.ts";
import { HclSource } from "../source.ts";
import { describeDifferences } from "./difference.ts";
import type { TestStatus } from "./results.ts";

/** The roots that the test file gives a meaning. */
const TEST_ROOTS: ReadonlySet<string> = new Set(["var", "run"]);

/** A configuration under test. It keeps the values of its latest phase, which assertions are about. */
export class TestedSource extends HclSource {
  #latest: Evaluation | undefined;

  override async evaluation(host: Host): Promise<Evaluation> {
    this.#latest = await super.evaluation(host);
    return this.#latest;
  }

  /** The root outputs that were evaluated, with their marks. */
  outputs(): Map<string, Value> {
    const values = [...this.#root().values];
    return new Map(
      values.flatMap(([vertex, value]) => (vertex.kind === "output" ? [[vertex.declaration.name, value]] : [])),
    );
  }

  /** A warning for each check that was tried and could not be decided. */
  undecidedChecks(): Diagnostic[] {
    const { checks, graph } = this.#root().evaluation;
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

  async assert(rule: CheckRule, testScope: Scope): Promise<{ status: TestStatus; diagnostics: Diagnostic[] }> {
    const root = this.#root();
    const verdicts = new Verdicts("assert", 1);
    const diagnostics: Diagnostic[] = [];
    let scope = root.scope;
    try {
      scope = await assertionScope(root, rule, testScope);
      await tryConditions(root, {
        rules: [rule],
        scope,
        verdicts,
        summary: "Test assertion failed",
        severity: "error",
      });
    } catch (cause) {
      reportFailure(cause, (diagnostic) => diagnostics.push(diagnostic));
    }
    const { status } = verdicts;
    if (status === "fail") {
      const more = await explainInequality(root, rule.condition, scope);
      return { status, diagnostics: diagnostics.map((each) => ({ ...each, detail: each.detail + more })) };
    }
    if (status === "unknown" && diagnostics.length === 0) {
      const detail = "The condition needs a value that this run does not know. Apply it, or override the value.";
      diagnostics.push(error("Unknown condition value", detail, rule.condition.range));
    }
    return { status: status === "unknown" ? "error" : status, diagnostics };
  }

  #root(): ModuleInstance {
    if (!this.#latest) throw new Error("The configuration under test has not been evaluated.");
    return this.#latest.root;
  }
}

async function explainInequality(root: ModuleInstance, condition: Expression, scope: Scope): Promise<string> {
  if (condition.kind !== "binary") return "";
  const [second, third] = condition.rest;
  if (second?.operator !== "==" || third) return "";
  const lines = describeDifferences(
    await root.evaluate(condition.first, scope),
    await root.evaluate(second.operand, scope),
  );
  return lines.length === 0 ? "" : `\n\nThe two sides differ:${lines.map((line) => `\n  ${line}`).join("")}`;
}

/** The module's own scope, and its outputs. What an expected failure left without a value is unknown. */
async function assertionScope(root: ModuleInstance, rule: CheckRule, testScope: Scope): Promise<Scope> {
  const isDeclared = ({ root: name }: Reference): boolean => !TEST_ROOTS.has(name) && !CONTEXTUAL_ROOTS.has(name);
  const named = referencesOf([rule.condition, rule.errorMessage]).filter(isDeclared);
  const vertices = named.map((reference) => declarationOf(root, reference).vertex);
  await Promise.allSettled(vertices.map((vertex) => root.force(vertex)));
  const lookup = (reference: Reference): Resolved => {
    if (!isDeclared(reference)) return (TEST_ROOTS.has(reference.root) ? testScope : root.scope).lookup(reference);
    const { vertex, consumed } = declarationOf(root, reference);
    return { value: root.values.get(vertex) ?? unknownValue(), consumed };
  };
  return { ...root.scope, lookup };
}

function declarationOf({ graph }: ModuleInstance, reference: Reference): { vertex: Vertex; consumed: number } {
  if (reference.root !== "output") return resolve(graph, reference);
  const name = String(reference.steps[0] ?? "");
  const vertex = graph.vertices.get(`output ${name}`);
  if (vertex) return { vertex, consumed: 1 };
  const detail = `The module under test has no output "${name}".${didYouMean(name, graph.node.module.outputs.keys())}`;
  return fail("Reference to undeclared output value", detail, reference.range);
}
