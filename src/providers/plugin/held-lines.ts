/** Past these, a log that shows what a provider is stuck on matters more than what its answer might turn out to hold. */
const PATIENCE_MS = { ordinary: 60_000, interrupted: 2000 };
const MAX_CHARACTERS = 32 << 20;

interface Line {
  readonly level: string;
  readonly text: string;
  readonly time: number;
  /** How many calls had begun when it was printed. */
  readonly begun: number;
}

/** Passes on a provider's lines in order, each once the calls that were open when it was printed have ended. */
export class HeldLines {
  private readonly lines = new Set<Line>();
  /** The numbers of the open calls, oldest first. */
  private readonly open = new Set<number>();
  private begun = 0;
  private characters = 0;
  private patienceMs = PATIENCE_MS.ordinary;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly write: (level: string, text: string, time: Date) => void) {}

  add(level: string, text: string): void {
    if (this.lines.size === 0) process.on("exit", this.flush);
    this.lines.add({ level, text, time: Date.now(), begun: this.begun });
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
    this.patienceMs = PATIENCE_MS.interrupted;
    this.release();
  }

  private readonly flush = (): void => {
    this.open.clear();
    this.release();
  };

  private release(): void {
    clearTimeout(this.timer);
    const [oldestCall = this.begun] = this.open;
    for (const line of this.lines) {
      const waitMs = line.time + this.patienceMs - Date.now();
      if (oldestCall < line.begun && waitMs > 0 && this.characters <= MAX_CHARACTERS) {
        this.timer = setTimeout(() => this.release(), waitMs).unref();
        return;
      }
      this.lines.delete(line);
      this.characters -= line.text.length;
      this.write(line.level, line.text, new Date(line.time));
    }
    process.off("exit", this.flush);
  }
}
