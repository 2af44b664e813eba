import Queue from "yocto-queue";
import { ORDINARY_PACE } from "./window.ts";

interface Waiting {
  readonly pace: number;
  readonly start: () => void;
}

/**
 * The open calls to all configurations of one provider, which may well share a quota. Reads and quick plans may crowd
 * them, but make way for calls whose answer has to be believed.
 */
export class Traffic {
  /** How many reads have failed, or found no object, among more than the ordinary number of calls. */
  lossesInCrowds = 0;
  /** When more than the ordinary number of calls were last open. */
  private crowdedUntil = Number.NEGATIVE_INFINITY;
  private open = 0;
  private readonly waiting = new Queue<Waiting>();
  /** The pace that each open calm call asks for. */
  private readonly paces: number[] = [];

  constructor(private readonly onRoom: () => void) {}

  get admitsRead(): boolean {
    return this.waiting.size === 0 && this.open < Math.min(...this.paces);
  }

  /** No call that has to be believed is open or waiting. */
  get mayBeCrowded(): boolean {
    return this.waiting.size === 0 && this.paces.length === 0;
  }

  wasCrowdedSince(time: number): boolean {
    return this.open > ORDINARY_PACE || this.crowdedUntil >= time;
  }

  begin(): void {
    this.open++;
  }

  end(): void {
    if (this.open-- > ORDINARY_PACE) this.crowdedUntil = performance.now();
    this.admit();
    this.onRoom();
  }

  /** Runs work with no more than `pace` calls open, its own included, from its start to its end. */
  async calmly<T>(pace: number, work: () => Promise<T>): Promise<T> {
    await new Promise<void>((start) => {
      this.waiting.enqueue({ pace, start });
      this.admit();
    });
    try {
      return await work();
    } finally {
      this.paces.splice(this.paces.indexOf(pace), 1);
      this.end();
    }
  }

  private admit(): void {
    for (let next = this.waiting.peek(); next; next = this.waiting.peek()) {
      if (this.open >= Math.min(next.pace, ...this.paces)) return;
      this.waiting.dequeue();
      this.paces.push(next.pace);
      this.begin();
      next.start();
    }
  }
}
