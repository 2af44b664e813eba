// The texts in a state, read without any schema.
import type { SensitivePath, State, StateObject, StateOutput } from "../state/state.ts";
import { type Json, JsonNumber, parseJson, stringifyJson } from "../values/json-text.ts";
import type { Path } from "../values/path.ts";
import { allTexts, shownTexts } from "./texts.ts";

/** An attribute of no fixed type is stored beside its type, whose words are not part of its value. */
function untyped(json: Json): Json {
  const isTyped = json instanceof Map && json.size === 2 && json.has("value") && json.has("type");
  return isTyped ? (json.get("value") ?? null) : json;
}

function textOf(json: Json): string[] {
  if (typeof json === "string") return [json];
  return typeof json === "number" || json instanceof JsonNumber ? [stringifyJson(json)] : [];
}

/** It leaves out keys and repeated blocks, which a mark on their holder does not make secrets. */
function* secretTexts(given: Json): Generator<string> {
  const json = untyped(given);
  yield* textOf(json);
  if (json instanceof Map) for (const member of json.values()) yield* secretTexts(member);
  if (Array.isArray(json)) for (const item of json) if (!(item instanceof Map)) yield* secretTexts(item);
}

/** With keys, and without what lies at the paths. */
function* textsOutside(given: Json, paths: readonly Path[]): Generator<string> {
  if (paths.some(({ length }) => length === 0)) return;
  const json = paths.some(([step]) => given instanceof Map && given.has(String(step))) ? given : untyped(given);
  yield* textOf(json);
  if (!(json instanceof Map || Array.isArray(json))) return;
  for (const [key, member] of json.entries()) {
    if (typeof key === "string") yield key;
    const inner = paths.filter(([step]) => String(step) === String(key)).map((path) => path.slice(1));
    yield* textsOutside(member, inner);
  }
}

function jsonAt(json: Json, path: Path): Json {
  const [step, ...rest] = path;
  if (step === undefined) return json;
  if (Array.isArray(json)) return jsonAt(json[Number(step)] ?? null, rest);
  if (!(json instanceof Map)) return null;
  const member = json.get(String(step));
  if (member !== undefined) return jsonAt(member, rest);
  return untyped(json) === json ? null : jsonAt(untyped(json), path);
}

function plain(paths: readonly SensitivePath[]): Path[] {
  return paths.map((path) => path.map(({ key }) => key));
}

/** What would be secrets if these places of the object were marked. */
export function textsAt({ attributes }: StateObject, paths: readonly Path[]): string[] {
  const json = paths.length > 0 ? parseJson(attributes) : null;
  return paths.flatMap((path) => [...secretTexts(jsonAt(json, path))]);
}

/** What the state itself marks as sensitive. */
export function* markedStateTexts(state: State): Generator<string> {
  for (const object of state.objects()) yield* textsAt(object, plain(object.sensitivePaths));
  for (const { value, sensitive } of state.outputs.values()) if (sensitive) yield* allTexts(value);
}

export function shownObjectTexts({ attributes, sensitivePaths }: StateObject): Iterable<string> {
  return textsOutside(parseJson(attributes), plain(sensitivePaths));
}

export function* shownOutputTexts(outputs: ReadonlyMap<string, StateOutput>): Generator<string> {
  for (const { value, sensitive } of outputs.values()) if (!sensitive) yield* shownTexts(value);
}

/** What a view that goes by marks alone would show. Only these get hints: a marked one may be stored encrypted. */
export function* shownStateTexts(state: State): Generator<string> {
  for (const object of state.objects()) yield* shownObjectTexts(object);
  yield* shownOutputTexts(state.outputs);
}
