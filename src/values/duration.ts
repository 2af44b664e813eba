const LONGEST_DURATION = 2n ** 63n;
const UNITS = new Map([
  ["ns", 1],
  ["us", 1e3],
  ["\u00b5s", 1e3],
  ["\u03bcs", 1e3],
  ["ms", 1e6],
  ["s", 1e9],
  ["m", 60e9],
  ["h", 3600e9],
]);

/** The nanoseconds in a duration such as `-1h30.5m`, which must fit 64 bits. */
export function parseNanoseconds(text: string): bigint | undefined {
  const terms = text.replace(/^[+-]/, "");
  if (terms === "") return undefined;
  if (terms === "0") return 0n;
  let total = 0n;
  for (const [term, whole = "", fraction = "", name = ""] of terms.matchAll(/(\d*)(?:\.(\d*))?([^\d.]*)/g)) {
    if (term === "") continue;
    const unit = UNITS.get(name);
    if (unit === undefined || whole + fraction === "") return undefined;
    const digits = fraction.slice(0, 18);
    total += BigInt(whole) * BigInt(unit) + BigInt(Math.trunc(Number(digits) * (unit / 10 ** digits.length)));
  }
  const signed = text.startsWith("-") ? -total : total;
  return signed >= -LONGEST_DURATION && signed < LONGEST_DURATION ? signed : undefined;
}

/** The same in milliseconds, for timeouts. */
export function parseDuration(text: string): number | undefined {
  const nanoseconds = parseNanoseconds(text);
  return nanoseconds === undefined ? undefined : Number(nanoseconds) / 1e6;
}
