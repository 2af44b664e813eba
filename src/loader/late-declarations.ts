import type { TufaError } from "../diagnostics/diagnostic.ts";

/**
 * A program can declare something when the phase that ran it is over, and no longer hears of failures. This outlasts
 * the phases: there is one for a command, and in the library one for a plan and all the calls that take it.
 */
export class LateDeclarations {
  private earliest: TufaError | undefined;
  private readonly listeners: ((problem: TufaError) => void)[] = [];
  private runningCalls = 0;
  /** Whether all calls have ended, and the last did well. */
  private isOver = false;

  get first(): TufaError | undefined {
    return this.earliest;
  }

  /** Throws the problem if no call is left that could fail by it. */
  add(problem: TufaError): void {
    this.earliest ??= problem;
    for (const listener of this.listeners.splice(0)) listener(problem);
    if (this.isOver) throw problem;
  }

  /** Calls the listener at once if there has been one. */
  onFirst(listener: (problem: TufaError) => void): void {
    if (this.earliest) listener(this.earliest);
    else this.listeners.push(listener);
  }

  throwIfAny(): void {
    if (this.earliest) throw this.earliest;
  }

  /** Makes a call, which fails if there is one before its end. */
  async during<T>(call: () => Promise<T>): Promise<T> {
    this.throwIfAny();
    this.isOver = false;
    this.runningCalls++;
    const result = await call().finally(() => this.runningCalls--);
    this.throwIfAny();
    this.isOver = this.runningCalls === 0;
    return result;
  }
}
