import type { CheckRule } from "../../config/declarations.ts";
import { BLOCKED } from "../../engine/failures.ts";
import type { OutputGoal } from "../../engine/source.ts";
import { evaluate } from "../../expressions/evaluate.ts";
import type { Scope } from "../../expressions/scope.ts";
import { referencesOf } from "../../sources/hcl/graph/link.ts";
import { outsideScope } from "../../sources/typescript/run/outside-scope.ts";
import type { ProgramRun } from "../../sources/typescript/run/program-run.ts";
import { type Examinee, TEST_ROOTS } from "./assertion.ts";

export function programExaminee(root: ProgramRun, outputs: ReadonlyMap<string, OutputGoal>): Examinee {
  return {
    evaluator: { evaluation: root.instance.phase, evaluate: async (expression, scope) => evaluate(expression, scope) },
    outputs: () => new Map([...outputs].map(([name, { value }]) => [name, value])),
    undecidedChecks: () => [],
    scopeOf: (rule, testScope) => assertionScope(root, rule, testScope),
  };
}

async function assertionScope(root: ProgramRun, rule: CheckRule, testScope: Scope): Promise<Scope> {
  const own = referencesOf([rule.condition, rule.errorMessage]).filter((each) => !TEST_ROOTS.has(each.root));
  const scope = await outsideScope(root, own).catch((cause: unknown) => {
    if (cause === BLOCKED) root.instance.phase.host.failures.throwIfAny();
    throw cause;
  });
  return { ...scope, lookup: (reference) => (TEST_ROOTS.has(reference.root) ? testScope : scope).lookup(reference) };
}
