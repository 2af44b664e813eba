interface Coin {
  readonly weight: number;
  readonly isSymbol: boolean;
}

/** Optimal code lengths of at most `limit` bits, by package-merge. Unused symbols get no code. */
export function codeLengths(frequencies: readonly number[], limit: number): number[] {
  const used = frequencies
    .map((weight, symbol) => ({ weight, symbol, isSymbol: true }))
    .filter(({ weight }) => weight > 0)
    .sort((a, b) => a.weight - b.weight);
  if (used.length <= 2) return frequencies.map((weight) => Math.min(weight, 1));

  const rows: Coin[][] = [];
  let row: Coin[] = [];
  while (rows.length < Math.min(limit, used.length - 1)) {
    // The sort is stable, so that a package comes before a symbol of the same weight.
    row = [...pairUp(row), ...used].sort((a, b) => a.weight - b.weight);
    rows.unshift(row);
  }

  const lengths = frequencies.map(() => 0);
  let wanted = 2 * used.length - 2;
  for (const coins of rows) {
    const symbols = coins.slice(0, wanted).filter((coin) => coin.isSymbol).length;
    for (const { symbol } of used.slice(0, symbols)) lengths[symbol] = (lengths[symbol] ?? 0) + 1;
    wanted = 2 * (wanted - symbols);
  }
  return lengths;
}

function pairUp(coins: readonly Coin[]): Coin[] {
  return coins.flatMap((coin, index) => {
    const partner = index % 2 === 1 ? coins[index - 1] : undefined;
    return partner ? [{ weight: coin.weight + partner.weight, isSymbol: false }] : [];
  });
}

/** The canonical codes of RFC 1951, each with its bits in the order in which they are written. */
export function canonicalCodes(lengths: readonly number[]): number[] {
  const codes = lengths.map(() => 0);
  let next = 0;
  for (let length = 1; length <= Math.max(...lengths); length++) {
    for (const [symbol, symbolLength] of lengths.entries()) {
      if (symbolLength === length) codes[symbol] = reverseBits(next++, length);
    }
    next *= 2;
  }
  return codes;
}

function reverseBits(bits: number, count: number): number {
  let reversed = 0;
  for (let index = 0; index < count; index++) reversed = (reversed << 1) | ((bits >> index) & 1);
  return reversed;
}
