// Work that a program's `run` begins and does not await. It might still declare something that the plan would miss.
import { setTimeout as delay, setImmediate as nextTurn } from "node:timers/promises";
import { fail, warning } from "../../../diagnostics/diagnostic.ts";
import { BLOCKED } from "../../../engine/failures.ts";
import type { Host } from "../../../engine/source.ts";
import { UnawaitedWatch, type UnawaitedWork } from "../../../loader/unawaited.ts";
import type { TypeScriptProgram } from "../program.ts";

const GRACE_MILLISECONDS = 3000;
const POLL_MILLISECONDS = 10;
const SUMMARY = "Program left work running";
const REMEDY = "Await it in run, or end it there: clear the timer, or close the connection.";

/** The leftovers of all the programs in one phase. Only a normal plan looks for them, as no other finds orphans. */
export class Leftovers {
  private readonly watch: UnawaitedWatch | undefined;
  private running = 0;
  private giveUp: NodeJS.Timeout | undefined;
  /** What was still going on when the patience ran out. */
  private endless: UnawaitedWork | undefined;
  private waiting: Promise<UnawaitedWork | undefined> | undefined;

  /** `patience` is in milliseconds. */
  constructor(
    private readonly host: Host,
    private readonly patience: number,
  ) {
    this.watch = host.purpose === "plan" ? new UnawaitedWatch() : undefined;
  }

  /** Whether the code that is running now may be a leftover, with nobody above it to catch an error. */
  get mayBeRunning(): boolean {
    return !this.watch || this.watch.isInside || this.endless !== undefined;
  }

  /** Each call is to be followed by one of `end`. */
  begin({ code, run }: TypeScriptProgram, context: object): unknown {
    this.running++;
    return this.watch ? this.watch.follow(code, () => run(context)) : run(context);
  }

  async end(): Promise<void> {
    if (!this.watch) return;
    await nextTurn();
    if (--this.running > 0) return;
    clearTimeout(this.giveUp);
    if (!this.find()) return this.watch.stop();
    this.giveUp = setTimeout(() => {
      this.endless = this.find();
      this.watch?.stop();
    }, this.patience).unref();
  }

  /** Every plan waits a little, since a late declaration is a mistake whether or not its object exists. */
  async allowGrace(): Promise<void> {
    const work = await this.wait(GRACE_MILLISECONDS);
    const detail = `The plan lacks whatever this may declare. ${REMEDY}`;
    if (work) this.host.report(warning(SUMMARY, detail, work.range));
  }

  /** An object is known to be unwanted only when nothing is left that could declare it. */
  async requireNone(): Promise<void> {
    this.waiting ??= this.wait(this.patience).finally(() => {
      this.waiting = undefined;
    });
    const work = await this.waiting;
    if (!work) return;
    const detail =
      `This had not ended ${this.patience / 1000} seconds after run returned. It might still declare an object ` +
      `that looks unwanted, so no deletion can be planned. ${REMEDY}`;
    fail(SUMMARY, detail, work.range);
  }

  private find(): UnawaitedWork | undefined {
    return this.endless ?? this.watch?.find();
  }

  /** What is left when the time is up. Rejects if the plan fails meanwhile, as it does by a late declaration. */
  private async wait(milliseconds: number): Promise<UnawaitedWork | undefined> {
    const { failures, signal } = this.host;
    const deadline = performance.now() + milliseconds;
    for (let work = this.find(); work; work = this.find()) {
      if (signal.aborted) fail("Interrupted", "Tufa was asked to stop while it waited for the program.");
      if (this.endless || performance.now() >= deadline) return work;
      await delay(POLL_MILLISECONDS);
      if (failures.any) throw BLOCKED;
    }
    if (this.running === 0) this.watch?.stop();
    return undefined;
  }
}
