import { ignoreFailure } from "../../diagnostics/causes.ts";
import type { Operation, Recorder } from "../../state/recorder.ts";
import type { StateEdit } from "../../state/state.ts";

/** The record that an operation is about to be made, from before the provider is asked until its result is in. */
export class Intent {
  private recorded: Promise<void> | undefined;
  private isUnanswered = false;

  constructor(
    private readonly recorder: Recorder,
    readonly operation: Operation,
  ) {}

  /** Resolves when it is durable. Rejects if the state can no longer be written, even if it was recorded earlier. */
  async record(): Promise<void> {
    if (this.recorded) await this.recorder.record({});
    this.recorded ??= this.recorder.record({ begins: this.operation });
    await this.recorded;
  }

  /** From now on it cannot be withdrawn. */
  markStarted(): void {
    this.recorded = undefined;
  }

  /** The call ended without an answer, so the operation stays on record as one whose outcome is not known. */
  markUnanswered(): void {
    this.isUnanswered = true;
  }

  /** Records the result. */
  complete(edits: readonly StateEdit[]): Promise<void> {
    this.recorded = undefined;
    return this.recorder.record({ edits, ends: this.isUnanswered ? undefined : this.operation });
  }

  /** Records that no call was made after all, unless one was. A failure shows at the next record. */
  async withdraw(): Promise<void> {
    if (!this.recorded) return;
    this.recorded = undefined;
    await this.recorder.record({ ends: this.operation }).catch(ignoreFailure);
  }
}
