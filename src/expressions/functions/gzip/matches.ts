/** A run of bytes that repeats those `distance` earlier. */
export interface Match {
  readonly length: number;
  readonly distance: number;
}

/** A literal byte, or a match. */
export type DeflateSymbol = number | Match;

export interface DeflateBlock {
  readonly tokens: readonly DeflateSymbol[];
  /** The bytes that the tokens stand for. */
  readonly bytes: Buffer;
}

const WINDOW = 32768;
const SHORTEST = 4;
const LONGEST = 258;
/** A match of the shortest length counts only this near. */
const NEAR = 4096;
const MOST_CANDIDATES = 128;
/** A match this long ends the search at its position. */
const ENDS_SEARCH = 128;
/** A match this long is taken without a look at the next position. */
const ENDS_WAITING = 16;
const HASH_BITS = 17;
const HASH_FACTOR = 0x1e35a7bd;
const TOKENS_IN_BLOCK = 16384;

/** The first byte still in reach: input passes through 64 KiB, which move on by half when 262 bytes are left. */
function horizon(position: number, total: number): number {
  const reached = Math.min(position + LONGEST + SHORTEST, total);
  return Math.max(0, Math.ceil(reached / WINDOW) - 2) * WINDOW;
}

/** Finds matches among the earlier positions whose next four bytes hash alike. Positions must not go back. */
class MatchFinder {
  private readonly newest = new Int32Array(1 << HASH_BITS).fill(-1);
  private readonly older: Int32Array;
  private indexed = 0;

  constructor(private readonly input: Buffer) {
    this.older = new Int32Array(input.length);
  }

  /** The longest match, and of equals the nearest. */
  at(position: number): Match | undefined {
    const { input, older } = this;
    const room = Math.min(LONGEST, input.length - position);
    if (room < SHORTEST) return undefined;
    this.indexThrough(position);
    const oldest = Math.max(position - WINDOW, horizon(position, input.length));
    let best: Match | undefined;
    let toBeat = SHORTEST - 1;
    let candidate = older[position] ?? -1;
    for (let tried = 0; tried < MOST_CANDIDATES && candidate >= oldest; tried++, candidate = older[candidate] ?? -1) {
      if (input[candidate + toBeat] !== input[position + toBeat]) continue;
      let length = 0;
      while (length < room && input[candidate + length] === input[position + length]) length++;
      const distance = position - candidate;
      if (length <= toBeat || (length === SHORTEST && distance > NEAR)) continue;
      best = { length, distance };
      toBeat = length;
      if (length >= Math.min(ENDS_SEARCH, room)) break;
    }
    return best;
  }

  private indexThrough(position: number): void {
    for (; this.indexed <= position; this.indexed++) {
      const hash = Math.imul(this.input.readInt32BE(this.indexed), HASH_FACTOR) >>> (32 - HASH_BITS);
      this.older[this.indexed] = this.newest[hash] ?? -1;
      this.newest[hash] = this.indexed;
    }
  }
}

/** Cuts the input into blocks of tokens. A match gives way to a literal if the next position has a longer one. */
export function* blocksOf(input: Buffer): Generator<DeflateBlock> {
  const finder = new MatchFinder(input);
  let position = 0;
  let match: Match | undefined;
  while (position < input.length) {
    const start = position;
    const tokens: DeflateSymbol[] = [];
    while (position < input.length && tokens.length < TOKENS_IN_BLOCK) {
      const next = match && match.length >= ENDS_WAITING ? undefined : finder.at(position + 1);
      if (match && match.length >= (next?.length ?? 0)) {
        tokens.push(match);
        position += match.length;
        match = finder.at(position);
      } else {
        tokens.push(input.readUInt8(position++));
        match = next;
      }
    }
    yield { tokens, bytes: input.subarray(start, position) };
  }
}
