/** Puts things off for as long as any of some work goes on. */
export class Embargo {
  private working = 0;
  private readonly waiting = new Set<() => void>();

  get isInForce(): boolean {
    return this.working > 0;
  }

  /** What has been put off is done before the result of the last work is given. */
  async during<T>(work: Promise<T>): Promise<T> {
    this.working++;
    try {
      return await work;
    } finally {
      this.working--;
      if (!this.isInForce) this.release();
    }
  }

  /** Runs the action now if it may. One that is put off twice runs once. */
  after(action: () => void): void {
    if (this.isInForce) this.waiting.add(action);
    else action();
  }

  /** Does now what has been put off, as when the process is about to end. */
  release(): void {
    const actions = [...this.waiting];
    this.waiting.clear();
    for (const action of actions) action();
  }
}
