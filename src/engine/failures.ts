import { type Diagnostic, error, messageOf, TufaError } from "../diagnostics/diagnostic.ts";

/** The rejection of work that depends on something whose failure has been recorded already. */
export const BLOCKED = new Error("Something that this depends on has failed.");

/** A failure that counts only if something turns out to need the value. No `try` in an expression catches it. */
export class LatentError extends Error {
  constructor(readonly failure: TufaError) {
    super(failure.message);
  }

  /** Throws on anything that is no user's error. */
  static from(cause: unknown): LatentError {
    if (cause instanceof TufaError) return new LatentError(cause);
    if (cause instanceof LatentError) return cause;
    throw cause;
  }
}

/** Gathers the errors of one phase, each once, while whatever does not depend on them goes on. */
export class Failures {
  readonly errors: Diagnostic[] = [];
  private readonly seen = new Set<string>();
  private readonly listeners: (() => void)[] = [];

  get any(): boolean {
    return this.errors.length > 0;
  }

  onFailure(listener: () => void): void {
    this.listeners.push(listener);
  }

  /** A bug is recorded like any error, so that operations in flight still finish and are saved. */
  add(cause: unknown): void {
    if (cause === BLOCKED) return;
    const failure = cause instanceof LatentError ? cause.failure : cause;
    for (const diagnostic of failure instanceof TufaError ? failure.diagnostics : [internalError(failure)]) {
      const key = identityOf(diagnostic);
      if (!this.seen.has(key)) this.errors.push(diagnostic);
      this.seen.add(key);
    }
    for (const listener of this.listeners) listener();
  }

  /** Records the failure of the work, and passes it on as BLOCKED. */
  guard<T>(work: Promise<T>): Promise<T> {
    return work.catch((cause: unknown) => {
      this.add(cause);
      throw BLOCKED;
    });
  }

  /** Waits for all of the work, recording what fails, and says whether all of it succeeded. */
  async settle(work: readonly Promise<unknown>[]): Promise<boolean> {
    const failed = (await Promise.allSettled(work)).filter((result) => result.status === "rejected");
    for (const { reason } of failed) this.add(reason);
    return failed.length === 0;
  }

  /** Like `Promise.all`, but a failure does not cut the wait short. */
  async all<T>(work: readonly Promise<T>[]): Promise<T[]> {
    try {
      return await Promise.all(work);
    } catch {
      await this.settle(work);
      throw BLOCKED;
    }
  }

  throwIfAny(): void {
    if (this.any) throw new TufaError(this.errors);
  }
}

/** Equal for diagnostics that would tell the user the same thing. */
export function identityOf({ summary, detail, range, address, checkable, values }: Diagnostic): string {
  return JSON.stringify([summary, detail, range?.file.name, range?.start, address, checkable, values]);
}

function internalError(cause: unknown): Diagnostic {
  return error("Internal error", `${messageOf(cause)}\n\nThis is a bug in Tufa. Please report it.`);
}
