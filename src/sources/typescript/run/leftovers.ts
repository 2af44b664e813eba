// A plan is right only if nothing can declare anything after it. Every declaration goes through the handles that `run`
// is given, so that holds once the program has no work left, or once nothing refers to its handles any more. Neither test
// would do alone: some work cannot be seen, and correct programs keep a handle in a variable.
import { setTimeout as delay, setImmediate as nextTurn } from "node:timers/promises";
import { fail } from "../../../diagnostics/diagnostic.ts";
import { BLOCKED } from "../../../engine/failures.ts";
import type { Host } from "../../../engine/source.ts";
import { collectGarbage } from "../../../loader/garbage.ts";
import {
  BRIEF_WAIT_MILLISECONDS,
  POLL_MILLISECONDS,
  type UnawaitedWork,
  type WorkKinds,
} from "../../../loader/unawaited.ts";
import type { TypeScriptProgram } from "../program.ts";

const UNSEEN = {
  host: "The process that holds this inline module",
  "add-on": "A native add-on that is loaded",
  "exit listener": "A listener for the process's exit",
};

/** An instance of a program whose `run` has been called. */
export interface Declarer {
  readonly program: TypeScriptProgram;
  readonly handles: WeakRef<object>;
  /** False if it was left waiting for a value. Nothing of it is then deleted, and its promises never settle. */
  hasEnded(): boolean;
  /** Drops Tufa's own references to the program's closures, which may hold the handles. */
  releaseClosures(isEnd: boolean): void;
}

interface Obstacle {
  readonly declarer: Declarer;
  readonly work: UnawaitedWork;
}

/** The leftovers of all the programs in one phase. Only a normal plan looks for them, as no other finds orphans. */
export class Leftovers {
  private readonly declarers: Declarer[] = [];

  /** `patience` is in milliseconds. */
  constructor(
    private readonly host: Host,
    private readonly patience: number,
  ) {}

  add(declarer: Declarer): void {
    if (this.host.purpose === "plan") this.declarers.push(declarer);
  }

  /** A late declaration is a mistake whether or not its object exists. */
  finish(): Promise<void> {
    return this.wait(false);
  }

  /** An object is known to be unwanted only when nothing at all is left that could declare it. */
  requireNone(): Promise<void> {
    return this.wait(true);
  }

  /** Rejects if the plan fails meanwhile, as it does by a late declaration. */
  private async wait(isDeleting: boolean): Promise<void> {
    if (this.declarers.length === 0) return;
    const { failures, signal } = this.host;
    await nextTurn();
    const start = performance.now();
    // A timer that sets itself again would otherwise be brief for ever.
    const kindsNow = (): WorkKinds =>
      performance.now() - start < BRIEF_WAIT_MILLISECONDS ? "brief timers" : "referenced";
    const find = (): Obstacle | undefined => this.find(isDeleting ? "unrefed" : kindsNow());
    // A collection stops the process, so each waits twice as long as the last.
    let nextCollection = 0;
    for (let found = find(); found && !failures.any && !signal.aborted; found = find()) {
      const waited = performance.now() - start;
      const isLast = waited >= Math.min(this.patience, found.work.unseen ? BRIEF_WAIT_MILLISECONDS : Infinity);
      // What `deref` has given stays alive until the turn ends.
      await delay(POLL_MILLISECONDS);
      if (waited < nextCollection && !isLast) continue;
      nextCollection = 2 * (performance.now() - start);
      await this.collect(isDeleting);
      if (isLast && found.declarer.handles.deref()) this.refuse(found);
    }
    if (failures.any) throw BLOCKED;
    // An error that nothing caught ends the work too, and interrupts the run.
    if (signal.aborted) fail("Interrupted", "Tufa was asked to stop while it waited for the program.");
  }

  private find(kinds: WorkKinds): Obstacle | undefined {
    for (const declarer of this.declarers) {
      const { unawaited } = declarer.program.code;
      if (!declarer.hasEnded() || !declarer.handles.deref()) continue;
      const work = unawaited.find(kinds) ?? (kinds === "unrefed" ? unawaited.findUnseen() : undefined);
      if (work) return { declarer, work };
    }
    return undefined;
  }

  private collect(isEnd: boolean): Promise<void> {
    for (const declarer of this.declarers) {
      declarer.releaseClosures(isEnd);
      declarer.program.code.unawaited.releaseStacks();
    }
    return collectGarbage();
  }

  private refuse({ declarer, work }: Obstacle): never {
    const range = work.range ?? declarer.program.range;
    if (work.unseen) {
      const detail =
        `${UNSEEN[work.unseen]} can run code at any time, and something still refers to what run was given. ` +
        "That might declare an object that looks unwanted, so no deletion can be planned. Pass handles as arguments, " +
        "and keep neither a handle nor a function that was written in run once it has returned.";
      fail("Program can still declare", detail, range);
    }
    const detail =
      `This had not ended ${this.patience / 1000} seconds after run returned, and might still declare something. ` +
      "Await it in run, or end it there: clear the timer, or close the connection.";
    return fail("Program left work running", detail, range);
  }
}
