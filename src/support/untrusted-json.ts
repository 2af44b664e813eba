import { unlessThrown } from "./unless-thrown.ts";

/** Readers for JSON of unknown shape. What is absent or of another type reads as undefined or as empty. */

export function entriesOf(json: unknown): [string, unknown][] {
  return typeof json === "object" && json !== null && !Array.isArray(json) ? Object.entries(json) : [];
}

export function member(json: unknown, key: string): unknown {
  return typeof json === "object" && json !== null && Object.hasOwn(json, key) ? Reflect.get(json, key) : undefined;
}

export function stringMember(json: unknown, key: string): string | undefined {
  const value = member(json, key);
  return typeof value === "string" ? value : undefined;
}

export function listMember(json: unknown, key: string): unknown[] {
  const value = member(json, key);
  return Array.isArray(value) ? value : [];
}

export function stringsMember(json: unknown, key: string): string[] {
  return listMember(json, key).filter((item) => typeof item === "string");
}

/** Undefined for text that is not JSON. The parser's message is dropped because it quotes the text. */
export function tryParseJson(text: string): unknown {
  return unlessThrown(() => JSON.parse(text));
}

/** Throws where there is none. `source` begins the message, as in "the server's answer". */
export function requiredString(json: unknown, key: string, source: string): string {
  const value = stringMember(json, key);
  if (!value) throw new Error(`${source} has no "${key}"`);
  return value;
}
