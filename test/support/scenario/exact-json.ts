// JSON with every number as it was written. It shares no code with the product, which it is there to check.

const NUMBER_TAG = "\uE000";
const STRING_OR_NUMBER = /"(?:[^"\\]|\\.)*"|(-?\d[\d.eE+-]*)/g;

/** Numbers arrive as tagged strings, which `canonical` turns back. */
export function parseExact<Document>(text: string): Document {
  return JSON.parse(text.replace(STRING_OR_NUMBER, (token, number) => (number ? `"${NUMBER_TAG}${number}"` : token)));
}

/** One line, keys sorted, undefined members left out. */
export function canonical(value: unknown): string {
  if (typeof value === "string" && value.startsWith(NUMBER_TAG)) return value.slice(NUMBER_TAG.length);
  if (typeof value !== "object" || value === null) return JSON.stringify(value ?? null);
  if (Array.isArray(value)) return `[${value.map(canonical).join(",")}]`;
  const members = Object.entries(value)
    .filter(([, member]) => member !== undefined)
    .sort(([a], [b]) => (a < b ? -1 : 1));
  return `{${members.map(([key, member]) => `${JSON.stringify(key)}:${canonical(member)}`).join(",")}}`;
}
