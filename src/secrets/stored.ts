import { NO_HINTS, type SecretHints, type SensitivePath, type State } from "../state/state.ts";
import { sha256 } from "../support/sha256.ts";
import { type Json, JsonNumber, parseJson, stringifyJson } from "../values/json-text.ts";
import { Secrets } from "./secrets.ts";
import { SHORTEST_TEXT } from "./text-index.ts";
import { allTexts, textsAndKeys } from "./texts.ts";

/** Enough to recognise a text among those of one state. */
const DIGEST_LENGTH = 8;

function digest(text: string): string {
  return sha256(text).slice(0, DIGEST_LENGTH);
}

/** Unless `isWhole`, it leaves out keys and repeated blocks, which a mark on their holder does not make secrets. */
function* jsonTexts(json: Json, isWhole: boolean): Generator<string> {
  if (typeof json === "string") yield json;
  else if (typeof json === "number" || json instanceof JsonNumber) yield stringifyJson(json);
  else if (json instanceof Map) {
    if (isWhole) yield* json.keys();
    for (const member of untyped(json).values()) yield* jsonTexts(member, isWhole);
  } else if (Array.isArray(json)) {
    for (const item of json) if (isWhole || !(item instanceof Map)) yield* jsonTexts(item, isWhole);
  }
}

/** An attribute of no fixed type is stored beside its type, whose words are not part of its value. */
function isTyped(json: Json): json is Map<string, Json> {
  return json instanceof Map && json.size === 2 && json.has("value") && json.has("type");
}

function untyped(json: Map<string, Json>): Map<string, Json> {
  return isTyped(json) ? new Map([["value", json.get("value") ?? null]]) : json;
}

function jsonAt(json: Json, [step, ...rest]: SensitivePath): Json {
  if (step === undefined) return json;
  if (Array.isArray(json)) return jsonAt(json[Number(step.key)] ?? null, rest);
  if (!(json instanceof Map)) return null;
  const member = json.get(String(step.key));
  if (member !== undefined) return jsonAt(member, rest);
  return isTyped(json) ? jsonAt(json.get("value") ?? null, [step, ...rest]) : null;
}

/** What the state itself marks as sensitive. This needs no schema. */
export function* markedStateTexts(state: State): Generator<string> {
  for (const { attributes, sensitivePaths } of state.objects()) {
    const json = sensitivePaths.length > 0 ? parseJson(attributes) : null;
    for (const path of sensitivePaths) yield* jsonTexts(jsonAt(json, path), false);
  }
  for (const { value, sensitive } of state.outputs.values()) if (sensitive) yield* allTexts(value);
}

export function* stateTexts(state: State): Generator<string> {
  for (const { attributes } of state.objects()) yield* jsonTexts(parseJson(attributes), true);
  for (const { value } of state.outputs.values()) yield* textsAndKeys(value);
}

/** Those of the texts that a list of hints stands for. */
function hinted(digests: readonly string[], texts: Iterable<string>): string[] {
  if (digests.length === 0) return [];
  const wanted = new Set(digests);
  return [...new Set(texts)].filter((text) => text.length >= SHORTEST_TEXT && wanted.has(digest(text)));
}

/** For a run that evaluates the configuration, and so finds out anew what is a secret. */
export function recallState(secrets: Secrets, state: State): void {
  secrets.keys.recall(state.secretHints.keys);
  secrets.recall(markedStateTexts(state));
  secrets.recall(hinted(state.secretHints.hidden, stateTexts(state)));
}

/** Takes up what the run that left the hints knew of these texts. */
export function adoptHints(secrets: Secrets, hints: SecretHints, texts: () => Iterable<string>): void {
  secrets.keys.recall(hints.keys);
  secrets.addTexts(hinted(hints.hidden, texts()));
  secrets.revealTexts(hinted(hints.shown, texts()));
}

/** For a command that shows a state without evaluating all of the configuration. */
export function adoptState(secrets: Secrets, state: State): void {
  secrets.recall(markedStateTexts(state));
  adoptHints(secrets, state.secretHints, () => stateTexts(state));
}

/** What a later command must be told of these texts, if it can see for itself that those in `marked` are sensitive. */
export function hintsFor(secrets: Secrets, texts: Iterable<string>, marked: Iterable<string>): SecretHints {
  const keys = new Map(secrets.keys.all());
  if (secrets.isEmpty) return { ...NO_HINTS, keys };
  const markedSet = new Set(marked);
  const evident = new Secrets();
  evident.addTexts(markedSet);
  const current = new Secrets();
  current.addTexts(secrets.current());
  const hidden: string[] = [];
  const shown: string[] = [];
  for (const text of new Set(texts)) {
    if (secrets.occursIn(text)) {
      if (!markedSet.has(text) && !evident.occursIn(text) && current.occursIn(text)) hidden.push(digest(text));
    } else if (secrets.isRevealedIn(text) && (current.occursIn(text) || evident.occursIn(text))) {
      shown.push(digest(text));
    }
  }
  return { hidden: hidden.sort(), shown: shown.sort(), keys };
}

export function leaveStateHints(secrets: Secrets, state: State): void {
  const hints = hintsFor(secrets, stateTexts(state), markedStateTexts(state));
  state.secretHints = { ...hints, keys: aliasesIn(state, hints.keys) };
}

/** Those of the aliases whose keys the state has. */
export function aliasesIn(state: State, aliases: SecretHints["keys"]): SecretHints["keys"] {
  if (aliases.size === 0) return aliases;
  const steps = state.objects().flatMap(({ address }) => [...address.module, address]);
  const keys = new Set(steps.map(({ key }) => key));
  return new Map([...aliases].filter(([key]) => keys.has(key)));
}
