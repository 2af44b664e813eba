import type { EngineEvent, StepKind } from "../../engine/events.ts";

/** The kinds of step that `apply-start` counts. */
export const APPLY_STEPS: ReadonlySet<StepKind> = new Set(["create", "update", "delete", "forget", "read"]);

/** How far an apply got. */
export class ApplyTally {
  private planned: number | undefined;
  private started = 0;
  private done = 0;

  count(event: EngineEvent): void {
    if (event.type === "apply-start") this.planned = event.steps;
    if (this.planned === undefined || !("step" in event) || !APPLY_STEPS.has(event.step)) return;
    if (event.type === "step-start") this.started++;
    if (event.type === "step-complete") this.done++;
  }

  /** For an apply that has ended early. Undefined if none had begun. */
  line(): string | undefined {
    const { planned, started, done } = this;
    if (planned === undefined) return undefined;
    // A program may add steps that nobody could count beforehand.
    const waiting = Math.max(0, planned - started);
    return `Apply incomplete! Steps: ${done} done, ${started - done} failed, ${waiting} not started.`;
  }
}
