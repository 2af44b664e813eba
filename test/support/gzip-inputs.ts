import { createHash } from "node:crypto";

const LETTERS = "abcdefghijklmnopqrstuvwxyz";

/** Bytes that depend only on the arguments, drawn evenly from `kinds` values that start at `first`. */
function noise(seed, length, kinds = 256, first = 0) {
  const bytes = createHash("shake256", { outputLength: length }).update(`${seed}`).digest();
  return Buffer.from(bytes.map((byte) => first + (byte % kinds)));
}

/** Noise without the first bytes of the characters that OpenTofu would normalise before it compresses. */
function binary(...args) {
  const unstable = Buffer.from("cccdced6d7d8d9dbdcdddfe0e1e2e3eaeff0", "hex");
  return noise(...args).map((byte, index) => (unstable.includes(byte) ? index % 128 : byte));
}

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

function prose(seed, length, vocabulary, longestWord) {
  const words = [...noise(seed, vocabulary)].map((size, index) => noise(index, 1 + (size % longestWord), 26, 97));
  const picked = [...noise(-seed, length, vocabulary)].map((index) => words[index]);
  return Buffer.concat(picked).subarray(0, length);
}

/** Rare bytes whose counts double, among common ones, so that an unlimited code would be too deep. */
function skewed(seed) {
  const bytes = noise(seed, 16000, 64, 32);
  const rare = times(8, (symbol) => Array(2 ** symbol).fill(symbol)).flat();
  for (const [index, symbol] of rare.entries()) bytes[index * 61] = symbol;
  return bytes;
}

/** Spaces, but for a word at `source` that comes again at `position`, after some noise. */
function repeated(length, source, position) {
  const bytes = Buffer.alloc(length, " ");
  noise(1, 300).copy(bytes, position - 300);
  for (const place of [source, position]) bytes.write("abcdefg", place);
  return bytes;
}

/** Inputs for the compressor, in groups that each depend on some of its choices. */
export const GZIP_INPUTS = {
  "one letter": () => times(300, (length) => Buffer.alloc(length, "a")),
  "short texts": () => times(1200, (seed) => noise(seed, 20 + (seed % 31), 4 + (seed % 23), 97)),
  "short noise": () => times(400, (seed) => binary(seed, seed, 112 + (seed % 145), 104)),
  prose: () => times(8, (seed) => prose(seed + 1, 20_000, 30 * seed + 5, seed % 2 ? 9 : 200)),
  "few letters": () => times(3, (seed) => noise(seed, 70_000, 2 + 3 * seed, 97)),
  "skewed counts": () => times(4, skewed),
  "full blocks": () => [16383, 16384, 16385, 70_000].map((length) => binary(length, length)),
  "the reach of a short match": () => times(2, (more) => Buffer.from(`abcd${" ".repeat(4092 + more)}abcd`)),
  // The first word has the 17-bit hash of "abcd", and the second shares only 16 bits of it.
  "words that hash alike": () =>
    ["fyJy", "efYO"].flatMap((word) => [127, 128].map((n) => Buffer.from(`abcd1${word.repeat(n)}abcd2`))),
  "a longer match one byte on": () =>
    [15, 16].map((n) => Buffer.from(`!${LETTERS.slice(0, n - 1)} ${LETTERS} !${LETTERS}`)),
  "the edge of the window": () => times(2, (more) => repeated(40_000, 10, 32778 + more)),
  "the moving buffer": () => times(16, (n) => repeated(65536 + (n & 1), 32767 + ((n >> 1) & 1), 65273 + (n >> 2))),
  "a megabyte": () => [Buffer.alloc(2 ** 20, prose(9, 32_700, 200, 9))],
};
