import { readFile, stat } from "node:fs/promises";
import { decodeFile } from "../support/text.ts";
import { tryParseJson } from "../support/untrusted-json.ts";
import type { Settings } from "./settings.ts";

const RENEWAL_MARGIN_MS = 60_000;

export interface Expiring<T> {
  readonly value: T;
  /** In milliseconds since the epoch. Absent or NaN for what does not expire. */
  readonly expiresAt?: number;
}

/** Fetches on first use, and again shortly before the expiry or after a failure: an apply can outlast a token. */
export function renewing<T>(fetch: () => Promise<Expiring<T>>): () => Promise<T> {
  let current: Promise<T> | undefined;
  let renewAt = Infinity;

  async function renew(): Promise<T> {
    renewAt = Infinity;
    try {
      const { value, expiresAt } = await fetch();
      if (expiresAt) renewAt = expiresAt - RENEWAL_MARGIN_MS;
      return value;
    } catch (cause) {
      renewAt = 0;
      throw cause;
    }
  }

  return () => {
    if (!current || Date.now() >= renewAt) current = renew();
    return current;
  };
}

/** Without a byte order mark or a final line break. */
export async function readText(file: string): Promise<string> {
  return decodeFile(await readFile(file)).trim();
}

/** The parser's message is left out, because it would quote a secret. */
export async function readJson(file: string): Promise<unknown> {
  const json = tryParseJson(await readText(file));
  if (json === undefined) throw new Error(`${file} is not JSON`);
  return json;
}

/** For an argument that may be a file's path or its content. */
export async function contentOf(settings: Settings, pathOrContent: string): Promise<string> {
  const file = settings.resolve(pathOrContent);
  const found = await stat(file).catch(() => undefined);
  return found ? readText(file) : pathOrContent.trim();
}
