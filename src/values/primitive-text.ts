import { formatNumber } from "./number-text.ts";
import type { Value } from "./value.ts";

/** A string, number or bool as text, with a string as `quote` writes it. Undefined for anything else. */
export function primitiveText(value: Value | undefined, quote: (text: string) => string = String): string | undefined {
  if (value?.kind === "string") return quote(value.value);
  if (value?.kind === "number") return formatNumber(value.value);
  return value?.kind === "bool" ? String(value.value) : undefined;
}
