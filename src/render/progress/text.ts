import { stripVTControlCharacters } from "node:util";
import type { EngineEvent } from "../../engine/events.ts";
import { formatObjectId } from "../../state/state.ts";
import type { Style } from "../style.ts";
import { printable } from "../words.ts";
import { LiveArea, type TerminalSize } from "./live.ts";
import { RunningSteps, reminderLine, stepLine } from "./steps.ts";

export interface ProgressOptions {
  readonly write: (text: string) => void;
  readonly style: Style;
  /** Leave out the line for each step. */
  readonly concise?: boolean;
  /** Given only when a person is watching a terminal, which then gets a live status below the lines. */
  readonly terminal?: () => TerminalSize;
  /** For an address that is about to be shortened, after which a secret in it would not be recognised. */
  readonly conceal?: (text: string) => string;
}

/** Turns engine events into lines. Warnings are left to the caller. */
export class TextProgress {
  private readonly running: RunningSteps;
  private readonly live: LiveArea | undefined;

  constructor(private readonly options: ProgressOptions) {
    const { write, style, terminal, conceal } = options;
    this.running = new RunningSteps(
      terminal ? undefined : (event, milliseconds) => this.print(style.bold(reminderLine(event, milliseconds))),
    );
    this.live = terminal && new LiveArea({ write, style, conceal, size: terminal, running: this.running });
  }

  readonly emit = (event: EngineEvent): void => {
    if ("step" in event) this.running.track(event);
    this.live?.count(event);
    const line = progressLine(this.live ? withoutControls(event) : event, this.options.style);
    if (line !== undefined) this.print(line);
  };

  /** Ends a phase, so that something else can be printed. A later event starts the next. */
  close(): void {
    this.running.clear();
    this.live?.close();
  }

  private print(line: string): void {
    if (this.options.concise) return;
    if (this.live) this.live.print(line);
    else this.options.write(`${line}\n`);
  }
}

/** A script that draws its own progress moves the cursor, and would write over other lines. */
function withoutControls(event: EngineEvent): EngineEvent {
  if (event.type !== "provision-output") return event;
  return { ...event, line: printable(stripVTControlCharacters(event.line)) };
}

function progressLine(event: EngineEvent, style: Style): string | undefined {
  switch (event.type) {
    case "step-start":
      return style.bold(stepLine(event));
    case "step-complete":
      return event.step === "refresh" ? undefined : style.bold(stepLine(event));
    case "message":
      return event.text;
    case "provision-start":
      return style.bold(`${formatObjectId(event)}: Provisioning with '${event.provisioner}'...`);
    case "provision-output":
      return `${style.bold(`${formatObjectId(event)} (${event.provisioner}):`)} ${event.line}`;
    default:
      return undefined;
  }
}
