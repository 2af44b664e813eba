import { type Diagnostic, hasErrors, TufaError, warning } from "../../diagnostics/diagnostic.ts";
import { reportFailure } from "../../diagnostics/problems.ts";
import { applyPlan } from "../../engine/applying/apply-plan.ts";
import { identityOf } from "../../engine/failures.ts";
import type { Plan } from "../../engine/plan.ts";
import { makePlan } from "../../engine/planning/make-plan.ts";
import { isPartial } from "../../engine/selection.ts";
import { concealDiagnostic } from "../../secrets/diagnostics.ts";
import { objectValue, type Value } from "../../values/value.ts";
import type { RootVariables } from "../../workspace/variables.ts";
import type { TestFile, TestRun } from "../files/declarations.ts";
import { overallStatus, type TestProduct, type TestRunResult } from "../results.ts";
import { assertRule, type Examinee } from "../source/assertion.ts";
import { holdToExpectations, isExpectedBy, isFailedCheck } from "../source/expectations.ts";
import { TestOverrides } from "../source/overrides.ts";
import type { TestedSource } from "../source/tested-source.ts";
import type { RunPhase, TestHarness } from "./harness.ts";
import type { TestedModule } from "./load.ts";
import { RecallingHost } from "./recall.ts";
import type { FileStates } from "./states.ts";
import { RunVariables } from "./variables.ts";

/** What the runs of one file share. */
export interface FileSession {
  readonly file: TestFile;
  readonly harness: TestHarness;
  readonly outside: RootVariables;
  readonly states: FileStates;
  /** An object of outputs for each run so far. */
  readonly outputs: Map<string, Value>;
}

export async function executeRun(session: FileSession, run: TestRun, subject: TestedModule): Promise<TestRunResult> {
  const began = new Date();
  const execution = new Execution(session, run, subject);
  const outcome = await execution.execute().catch((cause): RunOutcome => {
    reportFailure(cause, execution.report);
    return { status: "error" };
  });
  const timing = { began, milliseconds: Date.now() - began.getTime() };
  const diagnostics = [...execution.diagnostics.values()].map((each) =>
    concealDiagnostic(each, session.harness.secrets),
  );
  return { name: run.name, diagnostics, timing, ...outcome };
}

type RunOutcome = Pick<TestRunResult, "status" | "product">;

/** One run block: validate, plan, perhaps apply, and assert. An error is thrown, and ends it. */
class Execution {
  /** Each once, though every phase evaluates the same configuration. */
  readonly diagnostics = new Map<string, Diagnostic>();

  constructor(
    private readonly session: FileSession,
    private readonly run: TestRun,
    private readonly subject: TestedModule,
  ) {}

  readonly report = (diagnostic: Diagnostic): void => {
    this.diagnostics.set(identityOf(diagnostic), diagnostic);
  };

  async execute(): Promise<RunOutcome> {
    const { run, subject } = this;
    const { file, harness, outside, outputs } = this.session;
    const variables = new RunVariables({ subject: subject.root, file, run, outside, outputs: new Map(outputs) });
    const inputs = variables.inputs();
    const setting = new TestOverrides(subject.root, file, run, variables.scope, this.report);
    const source = harness.source(setting.root, inputs, setting);
    // A condition that fails already will fail again in the plan, where that may be expected.
    const found = setting.root.module.program ? [] : await harness.validate(source);
    this.accept(found.filter(({ checkable }) => checkable === undefined));

    return harness.withProviders(setting, async (phase) => {
      const made = await this.carryOut(phase, setting, source);
      const stored = made.state ?? made.plan.priorState;
      const examinee = await source.examinee(stored);
      outputs.set(run.name, objectValue(examinee.outputs()));
      const recall = async (): Promise<Examinee> => {
        this.accept(await phase(async (runtime) => source.open(new RecallingHost(runtime, made))));
        return source.examinee(stored);
      };
      const verdicts = [];
      for (const rule of run.asserts) {
        const verdict = await assertRule(examinee, rule, variables.scope);
        // An expected failure leaves its resource without a value, though that was planned or applied.
        const mayBeCutShort = verdict.status === "error" && run.expectedFailures.length > 0;
        verdicts.push(mayBeCutShort ? await assertRule(await recall(), rule, variables.scope) : verdict);
      }
      verdicts.flatMap(({ diagnostics }) => diagnostics).forEach(this.report);
      const values = new Map([...inputs].map(([name, { value }]) => [name, value]));
      return { status: overallStatus(verdicts), product: { ...made, config: setting.root, variables: values } };
    });
  }

  private async carryOut(
    phase: RunPhase,
    setting: TestOverrides,
    source: TestedSource,
  ): Promise<Pick<TestProduct, "plan" | "state">> {
    const { run, subject } = this;
    const { plan, diagnostics } = await this.plan(phase, source);
    if (!plan.errored && !isPartial(plan.selection)) {
      // A misspelt override must not leave its object to a real provider.
      const isAnyReal = plan.changes.some(({ address, provider }) => !setting.mockedValues(address, provider));
      this.accept(setting.unmatched(isAnyReal ? "error" : "warning"));
    }
    if (run.command === "plan") {
      const undecided = (await source.examinee(plan.priorState)).undecidedChecks();
      this.accept(holdToExpectations(run.expectedFailures, [...diagnostics, ...undecided]));
      return { plan };
    }
    this.warnOfEarlyFailures(diagnostics);
    // The apply has the last word on checks.
    this.accept(diagnostics.filter((diagnostic) => !isFailedCheck(diagnostic)));
    const recorder = this.session.states.recorder(subject, { run: run.name, setting, source });
    const applied = await phase((runtime) => applyPlan(runtime, source, plan, recorder));
    this.accept(holdToExpectations(run.expectedFailures, applied));
    return { plan, state: recorder.state };
  }

  private async plan(phase: RunPhase, source: TestedSource): Promise<{ plan: Plan; diagnostics: Diagnostic[] }> {
    let plan: Plan | undefined;
    const diagnostics = await phase(async (runtime) => {
      const result = await makePlan(runtime, source, this.session.states.of(this.subject), this.run.request);
      plan = result.plan;
      if (result.errors.length > 0) throw new TufaError(result.errors);
    });
    if (!plan) throw new TufaError(diagnostics);
    return { plan, diagnostics };
  }

  private warnOfEarlyFailures(diagnostics: readonly Diagnostic[]): void {
    for (const failure of this.run.expectedFailures) {
      if (!diagnostics.some((each) => each.severity === "error" && isExpectedBy(failure, each))) continue;
      const detail = `${failure.address} failed while planning, so nothing could be applied. Add command = plan.`;
      this.report(warning("Expected failure while planning", detail, failure.range));
    }
  }

  private accept(diagnostics: readonly Diagnostic[]): void {
    if (hasErrors(diagnostics)) throw new TufaError(diagnostics);
    diagnostics.forEach(this.report);
  }
}
