const FEWEST_SAMPLES = 5;
const SAMPLES = 24;
/** A read is late when it takes this many times as long as usual. Most providers hide throttling by retrying. */
const LATE = 2;

/** How long most reads of one resource type take when the API is not pressed: the lowest upper quartile so far. */
export class UsualLatency {
  private samples: number[] = [];
  private lowest = Number.POSITIVE_INFINITY;
  private usual = Number.POSITIVE_INFINITY;

  isLate(milliseconds: number): boolean {
    return milliseconds > LATE * this.usual;
  }

  add(milliseconds: number): void {
    const count = this.samples.push(milliseconds);
    const isFirstGuess = this.lowest === Number.POSITIVE_INFINITY && count >= FEWEST_SAMPLES;
    if (count < SAMPLES && !isFirstGuess) return;
    const quartile = this.samples.sort((a, b) => a - b)[Math.floor(count * 0.75)] ?? milliseconds;
    this.usual = Math.min(this.lowest, quartile);
    if (count < SAMPLES) return;
    this.lowest = this.usual;
    this.samples = [];
  }
}
