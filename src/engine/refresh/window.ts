/** What any API is taken to bear, and what a provider is given to begin with. */
export const ORDINARY_PACE = 10;
const WIDEST = 256;
/** Until the first sign of trouble. */
const FIRST_GROWTH = 3;
/** After trouble. The step doubles with each good round, so that a false alarm is soon made up for. */
const FIRST_STEP = 0.1;
/** The share of a round that may be troubled. Every API has a few slow answers. */
const TOLERATED = 0.25;
const SHORTEST_ROUND = 4;
/** In good rounds, before it widens again. */
const SHORTEST_WAIT = 8;
const LONGEST_WAIT = 64;

/**
 * How many reads may be open at once. It is judged in rounds of about as many reads as were open: a good round widens
 * it, and a bad one halves it. A read is judged by the epoch in which it began, so one overload narrows it only once.
 */
export class ConcurrencyWindow {
  limit = ORDINARY_PACE;
  open = 0;
  /** How often it has narrowed. */
  epoch = 0;
  private step = FIRST_GROWTH - 1;
  /** The most that were open in the last good round. */
  private borne = ORDINARY_PACE;
  private roundsToWait = 0;
  private patience = 0;
  private peak = 0;
  private timely = 0;
  private readonly troubles = new Map<string, number>();

  /** One cause can supply no more than `causeShare` of a round's troubles. */
  constructor(
    private readonly narrowest: number,
    private readonly causeShare = 1,
  ) {}

  get isFull(): boolean {
    return this.open + 1 > this.limit;
  }

  begin(): void {
    this.open++;
    this.notePeak();
  }

  end(): void {
    this.open--;
  }

  noteTimely(epoch: number): void {
    if (epoch !== this.epoch || ++this.timely < Math.max(SHORTEST_ROUND, this.peak * (1 - TOLERATED))) return;
    this.borne = this.peak;
    if (this.roundsToWait > 0) this.roundsToWait--;
    else this.widen();
    this.startRound();
  }

  noteTrouble(epoch: number, cause = ""): void {
    if (epoch !== this.epoch) return;
    const round = Math.max(SHORTEST_ROUND, this.peak);
    this.troubles.set(cause, Math.min(round * this.causeShare, (this.troubles.get(cause) ?? 0) + 1));
    const total = [...this.troubles.values()].reduce((sum, count) => sum + count);
    if (total > round * TOLERATED) this.narrow(this.peak / 2);
  }

  /** A few reads that are retried for long are a small share of a round, and yet can fill the window. */
  noteOverdue(epochs: readonly number[]): void {
    const overdue = epochs.filter((epoch) => epoch === this.epoch).length;
    if (overdue > Math.max(SHORTEST_ROUND, this.peak) * TOLERATED) this.narrow(this.peak / 2);
  }

  /** A refusal costs more than a delay, so one is enough to go back to what the API has borne, and to stay there longer. */
  noteRefusal(epoch: number): void {
    if (epoch !== this.epoch) return;
    this.narrow(Math.min(this.borne, this.peak / 2));
    this.roundsToWait = Math.max(this.roundsToWait, this.patience);
  }

  /** A limit that was not reached has not been tried. */
  private widen(): void {
    this.limit = Math.max(this.limit, Math.min(WIDEST, this.peak * (1 + this.step)));
    this.step = Math.min(2 * this.step, FIRST_GROWTH - 1);
  }

  private narrow(limit: number): void {
    this.epoch++;
    this.limit = Math.max(this.narrowest, limit);
    this.step = FIRST_STEP;
    this.startRound();
    // An API that has shown several times that it bears no more than the ordinary pace is tried less and less often.
    if (limit > ORDINARY_PACE) return;
    this.roundsToWait = this.patience;
    this.patience = Math.min(LONGEST_WAIT, Math.max(SHORTEST_WAIT, 2 * this.patience));
  }

  /** Those beyond the limit are left over from a wider window. */
  private notePeak(): void {
    this.peak = Math.max(this.peak, Math.min(this.open, Math.max(this.limit, ORDINARY_PACE)));
  }

  private startRound(): void {
    this.peak = 0;
    this.notePeak();
    this.timely = 0;
    this.troubles.clear();
  }
}
