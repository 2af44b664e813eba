import { error, TufaError } from "../../../diagnostics/diagnostic.ts";
import type { Host, ProviderGoal } from "../../../engine/source.ts";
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
  private readonly waiting = new Set<(cause: unknown) => void>();

  constructor(
    readonly tree: ModuleTree,
    readonly calledModules: CalledModules,
  ) {
    this.host = tree.host;
    const seconds = Number(tree.options.env.TUFA_PROGRAM_TIMEOUT) || DEFAULT_PATIENCE_SECONDS;
    this.patience = Math.min(seconds * 1000, LONGEST_TIMER);
    this.leftovers = new Leftovers(this.host, this.patience);
  }

  /** Gives up waiting for the user's code when the run is interrupted, or when it has taken too long. */
  async unlessInterrupted<T>(work: Promise<T>): Promise<T> {
    const { signal } = this.host;
    let giveUp = (_: unknown): void => undefined;
    const interrupted = new Promise<never>((_, reject) => {
      giveUp = reject;
    });
    this.waiting.add(giveUp);
    signal.addEventListener("abort", this.interrupt);
    if (signal.aborted) this.interrupt();
    const seconds = this.patience / 1000;
    const expire = (): void =>
      giveUp(new Error(`It has waited ${seconds} seconds for a promise. To allow more, set TUFA_PROGRAM_TIMEOUT.`));
    const timer = setTimeout(expire, this.patience).unref();
    try {
      return await Promise.race([work, interrupted]);
    } finally {
      clearTimeout(timer);
      this.waiting.delete(giveUp);
      if (this.waiting.size === 0) signal.removeEventListener("abort", this.interrupt);
    }
  }

  private readonly interrupt = (): void => {
    for (const giveUp of this.waiting)
      giveUp(new TufaError([error("Interrupted", "Tufa was asked to stop while it waited for the program.")]));
  };
}
