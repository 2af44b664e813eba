import type { EngineEvent, Label, StepKind } from "../../engine/events.ts";
import { formatObjectId } from "../../state/state.ts";
import { formatDuration, printable } from "../words.ts";

export type StepEvent = Extract<EngineEvent, { readonly step: StepKind }>;

export interface RunningStep {
  readonly event: StepEvent;
  readonly startedAt: number;
}

interface StepWords {
  readonly doing: string;
  readonly noun: string;
}

/** Other tools match the lines that these words make. */
const WORDS: Readonly<Record<StepKind, StepWords>> = {
  refresh: { doing: "Refreshing state", noun: "Refresh" },
  import: { doing: "Importing", noun: "Import" },
  read: { doing: "Reading", noun: "Read" },
  create: { doing: "Creating", noun: "Creation" },
  update: { doing: "Modifying", noun: "Modifications" },
  delete: { doing: "Destroying", noun: "Destruction" },
  forget: { doing: "Forgetting", noun: "Removal from state" },
  open: { doing: "Opening", noun: "Open" },
  renew: { doing: "Renewing", noun: "Renew" },
  close: { doing: "Closing", noun: "Close" },
};

const REMINDER_MILLISECONDS = 10_000;

export function stepWords(step: StepKind): StepWords {
  return WORDS[step];
}

/** `aws_vpc.main: Creation complete after 2s [id=vpc-1]` */
export function stepLine(event: StepEvent, { doing, noun } = WORDS[event.step]): string {
  const subject = formatObjectId(event);
  const label = event.label ? ` [${labelText(event.label)}]` : "";
  if (event.type === "step-start") return `${subject}: ${doing}...${label}`;
  const took = formatDuration(event.milliseconds);
  if (event.type === "step-failed") return `${subject}: ${noun} errored after ${took}`;
  return `${subject}: ${noun} complete${event.step === "refresh" ? "" : ` after ${took}`}${label}`;
}

export function reminderLine(event: StepEvent, milliseconds: number): string {
  const label = event.label ? `${labelText(event.label)}, ` : "";
  const doing = WORDS[event.step].doing.toLowerCase();
  return `${formatObjectId(event)}: Still ${doing}... [${label}${formatDuration(milliseconds)} elapsed]`;
}

function labelText({ key, value }: Label): string {
  return printable(`${key}=${value}`);
}

/** The steps that have started and not ended, oldest first. It calls `remind` for each every ten seconds. */
export class RunningSteps {
  private readonly steps = new Map<string, RunningStep & { remindAt: number }>();
  /** One serves all the steps, since most end long before their first reminder. */
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly remind?: (event: StepEvent, milliseconds: number) => void) {}

  track(event: StepEvent): void {
    const key = `${event.step} ${formatObjectId(event)}`;
    this.steps.delete(key);
    if (event.type !== "step-start") return;
    const startedAt = Date.now();
    this.steps.set(key, { event, startedAt, remindAt: startedAt + REMINDER_MILLISECONDS });
    if (this.remind) this.timer ??= setTimeout(this.remindOfDue, REMINDER_MILLISECONDS).unref();
  }

  list(): RunningStep[] {
    return [...this.steps.values()];
  }

  clear(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.steps.clear();
  }

  private readonly remindOfDue = (): void => {
    const now = Date.now();
    let pause = REMINDER_MILLISECONDS;
    for (const step of this.steps.values()) {
      if (step.remindAt <= now) {
        step.remindAt = now + REMINDER_MILLISECONDS;
        this.remind?.(step.event, now - step.startedAt);
      }
      pause = Math.min(pause, step.remindAt - now);
    }
    this.timer = this.steps.size > 0 ? setTimeout(this.remindOfDue, pause).unref() : undefined;
  };
}
