import type { CheckRule } from "../../config/declarations.ts";
import { BLOCKED } from "../../engine/failures.ts";
import type { Host, Run, RunResult } from "../../engine/source.ts";
import { evaluate } from "../../expressions/evaluate.ts";
import type { Scope } from "../../expressions/scope.ts";
import { referencesOf } from "../../sources/hcl/graph/link.ts";
import { HclRun } from "../../sources/hcl/nested-run.ts";
import { outsideScope } from "../../sources/typescript/run/outside-scope.ts";
import type { Phase } from "../../sources/typescript/run/phase.ts";
import type { ProgramRun } from "../../sources/typescript/run/program-run.ts";
import { ProgramSource } from "../../sources/typescript/source.ts";
import type { State } from "../../state/state.ts";
import { type Examinee, TEST_ROOTS, type TestedSource } from "./assertion.ts";
import { hclExaminee } from "./source.ts";

/** A tree with programs in it, under test. */
export class TestedPrograms extends ProgramSource implements TestedSource {
  private root: ProgramRun | HclRun | undefined;
  private finished: Promise<RunResult> | undefined;

  override run(host: Host): Run {
    const run = super.run(host);
    this.finished = run.finished;
    return run;
  }

  protected override invokeRoot(phase: Phase): ProgramRun | HclRun {
    this.root = super.invokeRoot(phase);
    return this.root;
  }

  async examinee(stored: State): Promise<Examinee> {
    const root = this.root;
    if (!root || !this.finished) throw new Error("The program under test has not run.");
    if (root instanceof HclRun) return hclExaminee(await root.evaluation(), stored);
    const { outputs } = await this.finished;
    return {
      judge: { evaluation: root.phase, evaluate: async (expression, scope) => evaluate(expression, scope) },
      outputs: () => new Map([...outputs].map(([name, { value }]) => [name, value])),
      undecidedChecks: () => [],
      scopeOf: (rule, testScope) => assertionScope(root, rule, testScope),
    };
  }
}

async function assertionScope(root: ProgramRun, rule: CheckRule, testScope: Scope): Promise<Scope> {
  const own = referencesOf([rule.condition, rule.errorMessage]).filter((each) => !TEST_ROOTS.has(each.root));
  const scope = await outsideScope(root, own).catch((cause: unknown) => {
    if (cause === BLOCKED) root.phase.host.failures.throwIfAny();
    throw cause;
  });
  return { ...scope, lookup: (reference) => (TEST_ROOTS.has(reference.root) ? testScope : scope).lookup(reference) };
}
