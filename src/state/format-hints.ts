import type { Fields } from "./fields.ts";
import { NO_HINTS, type SecretHints } from "./state.ts";

const FIELD = "tufa_secret_hints";

/** A member of the state's object with the comma before it, or nothing. */
export function formatHints({ hidden, shown, keys }: SecretHints): string {
  if (hidden.length + shown.length + keys.size === 0) return "";
  const aliases = keys.size > 0 ? Object.fromEntries(keys) : undefined;
  return `,"${FIELD}":${JSON.stringify({ hidden, shown, keys: aliases })}`;
}

export function parseHints(document: Fields): SecretHints {
  const hints = document.optionalObject(FIELD);
  if (!hints) return NO_HINTS;
  const aliases = hints.optionalObject("keys");
  const keys = new Map(aliases?.names().map((key) => [key, aliases.string(key)]));
  return { hidden: hints.strings("hidden"), shown: hints.strings("shown"), keys };
}
