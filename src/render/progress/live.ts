import type { EngineEvent, StepKind } from "../../engine/events.ts";
import { formatObjectId } from "../../state/state.ts";
import type { Paint, Style } from "../style.ts";
import { formatDuration } from "../words.ts";
import { type RunningSteps, stepWords } from "./steps.ts";
import { APPLY_STEPS } from "./tally.ts";

export interface TerminalSize {
  readonly columns: number;
  readonly rows: number;
}

interface LiveOptions {
  readonly conceal?: (text: string) => string;
  readonly write: (text: string) => void;
  readonly style: Style;
  readonly size: () => TerminalSize;
  readonly running: RunningSteps;
}

interface Phase {
  readonly title: string;
  readonly steps: ReadonlySet<StepKind>;
  readonly startedAt: number;
  readonly failed: string[];
  total: number;
  done: number;
}

const PLAN_STEPS: ReadonlySet<StepKind> = new Set(["refresh"]);

const FRAME_MILLISECONDS = 100;
const BAR_WIDTH = 20;
const MAX_RUNNING_ROWS = 10;
const MAX_FAILED_ROWS = 3;

const ERASE_BELOW = "\r\x1b[J";
/** With wrapping off a row takes one line however wide its characters are, so the cursor finds its way back. */
const withoutWrapping = (text: string): string => `\x1b[?7l${text}\x1b[?7h`;

/**
 * A status that stays below the ordinary lines of a terminal. Between frames the cursor rests above it, so that a
 * frame never erases what somebody else has printed.
 */
export class LiveArea {
  private phase: Phase | undefined;
  private timer: NodeJS.Timeout | undefined;
  private pending = "";
  private shown = "";

  constructor(private readonly options: LiveOptions) {}

  count(event: EngineEvent): void {
    if (event.type === "apply-start") this.phase = newPhase("Applying", APPLY_STEPS, event.steps);
    if (event.type === "plan-start") this.phase = newPhase("Planning", PLAN_STEPS, event.steps);
    this.phase ??= newPhase("Planning", PLAN_STEPS, 0);
    this.timer ??= setInterval(() => this.draw(this.rows()), FRAME_MILLISECONDS).unref();
    if (event.type === "step-complete" && this.phase.steps.has(event.step)) this.phase.done++;
    if (event.type === "step-failed") this.phase.failed.push(formatObjectId(event));
  }

  /** The line appears above the status with the next frame. */
  print(line: string): void {
    this.pending += `${line}\n`;
  }

  close(): void {
    clearInterval(this.timer);
    this.timer = undefined;
    this.phase = undefined;
    this.draw([]);
  }

  private draw(rows: readonly string[]): void {
    const status = rows.length === 0 ? "" : `${withoutWrapping(`\n${rows.join("\n")}`)}\x1b[${rows.length}A\r`;
    if (status === this.shown && this.pending === "") return;
    this.options.write((this.shown === "" ? "" : ERASE_BELOW) + this.pending + status);
    this.pending = "";
    this.shown = status;
  }

  private rows(): string[] {
    const phase = this.phase;
    const { style, size, running, conceal = (text: string) => text } = this.options;
    const steps = running.list();
    if (!phase || steps.length === 0) return [];
    const { columns, rows } = size();
    const row = (paint: Paint, state: string, subject: string): string => {
      return `  ${paint(state.padEnd(24))} ${fitEnd(conceal(subject), columns - 28)}`;
    };
    const failed = phase.failed.slice(-MAX_FAILED_ROWS).map((subject) => row(style.red, "Failed", subject));
    const room = Math.max(0, Math.min(MAX_RUNNING_ROWS, rows - failed.length - 4));
    const active = steps.slice(0, room).map(({ event, startedAt }) => {
      return row(
        style.cyan,
        `${stepWords(event.step).doing} ${formatDuration(Date.now() - startedAt)}`,
        formatObjectId(event),
      );
    });
    const more = steps.length > room ? [style.dim(`  and ${steps.length - room} more`)] : [];
    return [headline(phase, steps.length, style), ...active, ...more, ...failed].slice(0, Math.max(1, rows - 1));
  }
}

function newPhase(title: string, steps: ReadonlySet<StepKind>, total: number): Phase {
  return { title, steps, total, startedAt: Date.now(), done: 0, failed: [] };
}

function headline({ title, total, done, failed, startedAt }: Phase, running: number, style: Style): string {
  // A program may add steps that nobody could count beforehand.
  const whole = Math.max(total, done + failed.length, 1);
  const filled = Math.floor((BAR_WIDTH * done) / whole);
  const bar = style.green("━".repeat(filled)) + style.dim("─".repeat(BAR_WIDTH - filled));
  const counts = [
    ...(total > 0 ? [`${bar} ${done} of ${whole} done`] : []),
    `${running} running`,
    ...(failed.length > 0 ? [style.red(`${failed.length} failed`)] : []),
  ];
  return `${style.bold(title)} ${counts.join(", ")} ${style.dim(`(${formatDuration(Date.now() - startedAt)})`)}`;
}

/** The end of an address says most about it. */
function fitEnd(text: string, width: number): string {
  const characters = [...text];
  return characters.length <= width ? text : `…${characters.slice(-Math.max(1, width - 1)).join("")}`;
}
