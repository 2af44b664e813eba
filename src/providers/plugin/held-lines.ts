import type { Embargo } from "../../support/embargo.ts";
import { addProcessListener } from "../../support/process-listener.ts";

/** After this, somebody may be wondering what the provider is stuck on. */
const PATIENCE_MS = 30_000;
const MAX_CHARACTERS = 128 << 20;

export interface LogLine {
  readonly level: string;
  readonly text: string;
  readonly time: number;
}

interface HeldLine extends LogLine {
  /** How many calls had begun when it was printed. */
  readonly begun: number;
}

export interface LineWriter {
  write(line: LogLine): void;
  /** Writes what can be told of a line that may hold a secret which is not known yet. */
  writeOutline(line: LogLine): void;
}

/**
 * Passes on a provider's lines in order, each once the calls that were open when it was printed have ended and no embargo
 * is in force. One that has waited long gets an outline meanwhile.
 */
export class HeldLines {
  private readonly lines = new Set<HeldLine>();
  private readonly unoutlined = new Set<HeldLine>();
  /** The numbers of the open calls, oldest first. */
  private readonly open = new Set<number>();
  private begun = 0;
  private characters = 0;
  private patienceMs = PATIENCE_MS;
  private isExiting = false;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly writer: LineWriter,
    private readonly embargo: Embargo,
  ) {}

  add(level: string, text: string): void {
    if (this.lines.size === 0) addProcessListener("exit", this.flush);
    const line = { level, text, time: Date.now(), begun: this.begun };
    this.lines.add(line);
    this.unoutlined.add(line);
    this.characters += text.length;
    this.release();
  }

  /** Holds lines from now until the turn after the call has ended, so that its caller can note its secrets first. */
  during<T>(call: Promise<T>): Promise<T> {
    const number = this.begun++;
    this.open.add(number);
    const end = (): void => {
      this.open.delete(number);
      this.release();
    };
    return call.finally(() => setImmediate(end));
  }

  /** For an interrupt, after which the process may soon be killed. */
  hurry(): void {
    this.patienceMs = 0;
    this.release();
  }

  private readonly flush = (): void => {
    this.isExiting = true;
    this.release();
  };

  private readonly release = (): void => {
    const [oldestCall = this.begun] = this.open;
    const { isInForce } = this.embargo;
    if (isInForce) this.embargo.after(this.release);
    for (const line of this.lines) {
      const isDue = this.isExiting || (!isInForce && oldestCall >= line.begun);
      if (!isDue && this.characters <= MAX_CHARACTERS) break;
      this.lines.delete(line);
      this.characters -= line.text.length;
      const lacksOutline = this.unoutlined.delete(line);
      if (isDue) this.writer.write(line);
      else if (lacksOutline) this.writer.writeOutline(line);
    }
    if (this.lines.size === 0) process.off("exit", this.flush);
    this.outlineOverdue();
  };

  private outlineOverdue(): void {
    clearTimeout(this.timer);
    for (const line of this.unoutlined) {
      const waitMs = line.time + this.patienceMs - Date.now();
      if (waitMs > 0) {
        this.timer = setTimeout(() => this.outlineOverdue(), waitMs).unref();
        return;
      }
      this.unoutlined.delete(line);
      this.writer.writeOutline(line);
    }
  }
}
