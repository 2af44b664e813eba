interface Package {
  readonly weight: number;
  readonly symbol?: number;
  readonly parts?: readonly Package[];
}

const byWeight = (a: Package, b: Package) => a.weight - b.weight;

/**
 * The code lengths, none over `limit`, that take fewest bits, by package-merge (Larmore and Hirschberg, 1990).
 * Of equal weights, a package ranks before a symbol, and a lower symbol before a higher.
 */
export function optimalLengths(counts: readonly number[], limit: number): number[] {
  const symbols = counts.flatMap((weight, symbol): Package[] => (weight > 0 ? [{ weight, symbol }] : []));
  if (symbols.length <= 2) return counts.map((count) => Math.sign(count));
  let row = symbols.sort(byWeight);
  for (let depth = 1; depth < limit; depth++) {
    const pairs = Array.from({ length: row.length >> 1 }, (_, index) => row.slice(2 * index, 2 * index + 2));
    const packages = pairs.map((parts) => ({ weight: parts.reduce((sum, part) => sum + part.weight, 0), parts }));
    row = [...packages, ...symbols].sort(byWeight);
  }
  const lengths = counts.map(() => 0);
  const lengthen = ({ symbol, parts }: Package) => {
    if (symbol !== undefined) lengths[symbol] = (lengths[symbol] ?? 0) + 1;
    parts?.forEach(lengthen);
  };
  row.slice(0, 2 * symbols.length - 2).forEach(lengthen);
  return lengths;
}

/** Each symbol's code (RFC 1951, 3.2.2), with its bits reversed, since codes are sent from the high end. */
export function canonicalCodes(lengths: readonly number[]): number[] {
  const codes = lengths.map(() => 0);
  const longest = Math.max(...lengths);
  for (let length = 1, next = 0; length <= longest; length++, next *= 2) {
    for (let symbol = lengths.indexOf(length); symbol >= 0; symbol = lengths.indexOf(length, symbol + 1)) {
      let reversed = 0;
      for (let bit = 0; bit < length; bit++) reversed = (reversed << 1) | ((next >> bit) & 1);
      codes[symbol] = reversed;
      next++;
    }
  }
  return codes;
}
