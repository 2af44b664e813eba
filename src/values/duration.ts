const MILLISECONDS: Readonly<Record<string, number>> = {
  ns: 1e-6,
  us: 1e-3,
  µs: 1e-3,
  μs: 1e-3,
  ms: 1,
  s: 1000,
  m: 60_000,
  h: 3_600_000,
};
const PART = /(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|μs|ms|s|m|h)/gy;

/** The milliseconds in a duration such as `1h30m`, or undefined if the text is not one. */
export function parseDuration(text: string): number | undefined {
  const unsigned = text.replace(/^[-+]/, "");
  if (unsigned === "0") return 0;
  let total = 0;
  let consumed = 0;
  for (const [part, amount, unit = ""] of unsigned.matchAll(PART)) {
    total += Number(amount) * (MILLISECONDS[unit] ?? 0);
    consumed += part.length;
  }
  if (consumed === 0 || consumed < unsigned.length) return undefined;
  return text.startsWith("-") ? -total : total;
}
