import type { Fields } from "./fields.ts";

/** What a state's marks do not say about its secrets. Other tools ignore these, and drop them. */
export interface SecretHints {
  /** These two hold digests of texts. */
  readonly hidden: readonly string[];
  readonly shown: readonly string[];
  /** The alias of each instance key that holds a secret. */
  readonly keys: ReadonlyMap<string, string>;
}

export function areEmpty({ hidden, shown, keys }: SecretHints): boolean {
  return hidden.length + shown.length + keys.size === 0;
}

export function joinHints(earlier: SecretHints | undefined, later: SecretHints): SecretHints {
  if (!earlier) return later;
  return {
    hidden: earlier.hidden.concat(later.hidden),
    shown: earlier.shown.concat(later.shown),
    keys: later.keys.size === 0 ? earlier.keys : new Map([...earlier.keys, ...later.keys]),
  };
}

export function formatHints({ hidden, shown, keys }: SecretHints): string {
  return JSON.stringify({ hidden, shown, keys: keys.size > 0 ? Object.fromEntries(keys) : undefined });
}

export function parseHints(hints: Fields | undefined): SecretHints | undefined {
  if (!hints) return undefined;
  const aliases = hints.optionalObject("keys");
  const keys = new Map(aliases?.names().map((key) => [key, aliases.string(key)]));
  return { hidden: hints.strings("hidden"), shown: hints.strings("shown"), keys };
}
