/** A byte as it is, or a copy of earlier bytes. */
export type Token = number | { readonly length: number; readonly distance: number };

export interface Block {
  readonly tokens: readonly Token[];
  /** The bytes that the tokens stand for, while the window still holds them all. */
  readonly bytes: Uint8Array | undefined;
}

// Each of these shows in the output; see `gzip`.
const WINDOW = 32768;
const SHORTEST_MATCH = 4;
const LONGEST_MATCH = 258;
const LOOKAHEAD = SHORTEST_MATCH + LONGEST_MATCH;
const FARTHEST_SHORTEST_MATCH = 4096;
const UNCHALLENGED_LENGTH = 16;
const SATISFYING_LENGTH = 128;
const CANDIDATES = 128;
const BLOCK_TOKENS = 16384;
const HASH_BITS = 17;
const HASH_FACTOR = 0x1e35a7bd;

type Match = Exclude<Token, number>;

/** Remembers where each run of four bytes has occurred. */
class History {
  /** Nothing before this offset can be referred to. It advances a whole window at a time. */
  floor = 0;
  private readonly latest = new Int32Array(1 << HASH_BITS).fill(-1);
  private readonly earlier = new Int32Array(WINDOW).fill(-1);
  private readonly input: Buffer;

  constructor(input: Buffer) {
    this.input = input;
  }

  slideTo(position: number): void {
    const end = this.floor + 2 * WINDOW;
    if (end < this.input.length && end - position < LOOKAHEAD) this.floor += WINDOW;
  }

  /** Returns the previous offset with the same hash, or -1. */
  record(position: number): number {
    if (position + SHORTEST_MATCH > this.input.length) return -1;
    const hash = Math.imul(this.input.readUInt32BE(position), HASH_FACTOR) >>> (32 - HASH_BITS);
    const previous = this.latest[hash] ?? -1;
    this.earlier[position % WINDOW] = previous;
    this.latest[hash] = position;
    return previous;
  }

  longestMatch(position: number, firstCandidate: number): Match | undefined {
    const oldest = Math.max(position - WINDOW, this.floor);
    const available = Math.min(LONGEST_MATCH, this.input.length - position);
    let best: Match | undefined;
    let candidate = firstCandidate;
    for (let tries = 0; tries < CANDIDATES && candidate >= oldest; tries++) {
      const distance = position - candidate;
      let length = 0;
      while (length < available && this.input[candidate + length] === this.input[position + length]) length++;
      const isWorthwhile = length > (distance > FARTHEST_SHORTEST_MATCH ? SHORTEST_MATCH : SHORTEST_MATCH - 1);
      if (isWorthwhile && length > (best?.length ?? 0)) best = { length, distance };
      if (length >= Math.min(available, SATISFYING_LENGTH) || distance === WINDOW) break;
      candidate = this.earlier[candidate % WINDOW] ?? -1;
    }
    return best;
  }
}

/** Lazy matching: a match is taken only if the next byte does not start a longer one. */
export function* findBlocks(input: Buffer): Generator<Block> {
  const history = new History(input);
  let tokens: Token[] = [];
  let blockStart = 0;
  let position = 0;
  let match: Match | undefined;
  history.record(0);
  while (position < input.length) {
    history.slideTo(position + 1);
    const candidate = history.record(position + 1);
    const isOpen = !match || match.length < UNCHALLENGED_LENGTH;
    const next = isOpen ? history.longestMatch(position + 1, candidate) : undefined;
    const taken = match && match.length >= (next?.length ?? 0) ? match : undefined;
    const end = position + (taken?.length ?? 1);
    tokens.push(taken ?? input.readUInt8(position));
    if (tokens.length === BLOCK_TOKENS || end === input.length) {
      yield { tokens, bytes: blockStart >= history.floor ? input.subarray(blockStart, end) : undefined };
      tokens = [];
      blockStart = end;
    }
    if (taken) {
      for (let inside = position + 2; inside < end; inside++) history.record(inside);
      history.slideTo(end);
    }
    match = taken ? history.longestMatch(end, history.record(end)) : next;
    position = end;
  }
}
