import { error, TufaError } from "../../../diagnostics/diagnostic.ts";
import type { Host, ProviderGoal } from "../../../engine/source.ts";
import type { LateDeclarations } from "../../../loader/late-declarations.ts";
import type { UserCode } from "../../../loader/load.ts";
import type { ModuleTree } from "../../tree/module-tree.ts";
import type { CalledModules } from "../called-modules.ts";
import { Leftovers } from "./leftovers.ts";

const DEFAULT_PATIENCE_SECONDS = 60;
const LONGEST_TIMER = 2 ** 31 - 1;

/** What the programs of a tree share for one phase. */
export class ProgramPhase {
  readonly host: Host;
  readonly leftovers: Leftovers;
  readonly validated = new Set<ProviderGoal>();
  /** How long user code is waited for, in milliseconds. */
  private readonly patience: number;
  private readonly waiting = new Map<(cause: unknown) => void, NodeJS.Timeout>();

  private unanswered = 0;

  constructor(
    readonly tree: ModuleTree,
    readonly calledModules: CalledModules,
    readonly lateDeclarations: LateDeclarations | undefined,
  ) {
    this.host = tree.host;
    const seconds = Number(tree.options.env.TUFA_PROGRAM_TIMEOUT) || DEFAULT_PATIENCE_SECONDS;
    this.patience = Math.min(seconds * 1000, LONGEST_TIMER);
    this.leftovers = new Leftovers(this.host, this.patience);
  }

  /** Calls a function of the user's. A plan follows the work that it begins, and so must the validation before it. */
  call<T>(code: UserCode, work: () => T | Promise<T>): T | Promise<T> {
    const { purpose } = this.host;
    const result = purpose === "plan" || purpose === "validate" ? code.unawaited.follow(work) : work();
    return result instanceof Promise ? code.settle(this.unlessInterrupted(result)) : result;
  }

  /** The time that providers take to answer a program does not count against it. */
  whileProgramWaits<T>(answer: Promise<T>): Promise<T> {
    this.unanswered++;
    return answer.finally(() => {
      this.unanswered--;
      for (const timer of this.waiting.values()) timer.refresh();
    });
  }

  /** Gives up waiting for the user's code when the run is interrupted, or when it has taken too long. */
  private async unlessInterrupted<T>(work: Promise<T>): Promise<T> {
    const { signal } = this.host;
    let giveUp = (_: unknown): void => undefined;
    const interrupted = new Promise<never>((_, reject) => {
      giveUp = reject;
    });
    const seconds = this.patience / 1000;
    const expire = (): void => {
      const problem = `It has waited ${seconds} seconds for a promise. To allow more, set TUFA_PROGRAM_TIMEOUT.`;
      if (this.unanswered === 0) giveUp(new Error(problem));
    };
    const timer = setTimeout(expire, this.patience).unref();
    this.waiting.set(giveUp, timer);
    signal.addEventListener("abort", this.interrupt);
    if (signal.aborted) this.interrupt();
    try {
      return await Promise.race([work, interrupted]);
    } finally {
      clearTimeout(timer);
      this.waiting.delete(giveUp);
      if (this.waiting.size === 0) signal.removeEventListener("abort", this.interrupt);
    }
  }

  /** Stops waiting for any of the user's code. */
  abandon(cause: unknown): void {
    for (const giveUp of this.waiting.keys()) giveUp(cause);
  }

  private readonly interrupt = (): void =>
    this.abandon(new TufaError([error("Interrupted", "Tufa was asked to stop while it waited for the program.")]));
}
