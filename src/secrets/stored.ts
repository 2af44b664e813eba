// How a run tells later commands which texts of a state to hide, and how they take that up.
import type { InstanceAddress } from "../addresses/resource.ts";
import type { Snapshot } from "../state/format.ts";
import { areEmpty, type SecretHints } from "../state/hints.ts";
import { isEmpty, type ObjectId, type State } from "../state/state.ts";
import { sha256 } from "../support/sha256.ts";
import type { SecretKeys } from "./keys.ts";
import type { Secrets } from "./secrets.ts";
import { markedStateTexts, shownStateTexts } from "./state-texts.ts";
import { SHORTEST_TEXT } from "./text-index.ts";

/** Enough to recognise a text among those of one state. */
const DIGEST_LENGTH = 8;

function digest(text: string): string {
  return sha256(text).slice(0, DIGEST_LENGTH);
}

/** Those of the texts that a list of hints stands for. */
function hinted(digests: readonly string[] = [], texts: Iterable<string>): string[] {
  if (digests.length === 0) return [];
  const wanted = new Set(digests);
  return [...new Set(texts)].filter((text) => text.length >= SHORTEST_TEXT && wanted.has(digest(text)));
}

export function recallAliases(keys: SecretKeys, { state, lineage }: Snapshot): void {
  keys.useState(lineage, () => state.objects().flatMap(({ address }) => keysOf(address)));
  if (state.secretHints) keys.recall(state.secretHints.keys);
}

/** For a run that evaluates the configuration, and so finds out anew what is a secret. */
export function recallState(secrets: Secrets, state: State): void {
  secrets.recall(markedStateTexts(state));
  secrets.recall(hinted(state.secretHints?.hidden, shownStateTexts(state)));
}

/** For a run with a program in it. What earlier runs have left in the clear is not in doubt if this one stops short. */
export function recallClearTexts(secrets: Secrets, state: State): void {
  const unchanged = state.clone();
  secrets.undecided.noteStored(() => shownStateTexts(unchanged));
}

/** Takes up what the run that left the hints knew of these texts. */
export function adoptHints(secrets: Secrets, hints: SecretHints | undefined, texts: () => Iterable<string>): void {
  if (!hints) return;
  secrets.keys.recall(hints.keys);
  secrets.addTexts(hinted(hints.hidden, texts()));
  secrets.revealTexts(hinted(hints.shown, texts()));
}

/** For a command that does not evaluate all of the configuration. */
export function adoptState(secrets: Secrets, state: State): void {
  secrets.addTexts(markedStateTexts(state));
  adoptHints(secrets, state.secretHints, () => shownStateTexts(state));
}

/** What a later command must be told of these texts, and of the keys in these objects' addresses. */
export function hintsFor(
  secrets: Secrets,
  texts: Iterable<string>,
  objects: readonly ObjectId[],
  { isMidRun = false } = {},
): SecretHints {
  const hidden: string[] = [];
  const shown: string[] = [];
  for (const text of new Set(secrets.masksNothing ? [] : texts)) {
    if (secrets.isCurrentIn(text) || (isMidRun && secrets.isForeseenIn(text))) hidden.push(digest(text));
    else if (secrets.isRevealedIn(text)) shown.push(digest(text));
  }
  const aliases = secrets.keys.all();
  const used = new Set(aliases.size === 0 ? [] : objects.flatMap(({ address }) => keysOf(address)));
  const keys = new Map<string, string>();
  for (const key of [...used].sort()) {
    const alias = aliases.get(key);
    if (alias) keys.set(key, alias);
  }
  return { hidden: hidden.sort(), shown: shown.sort(), keys };
}

/**
 * Replaces the hints at the end of an apply. Empty ones tell later commands that they need not look for secrets, which
 * is worth saying of a state that may have some, but no reason to write one that has not changed.
 */
export function leaveStateHints(
  secrets: Secrets,
  state: State,
  { unfinished, hasChanged }: { readonly unfinished: readonly ObjectId[]; readonly hasChanged: boolean },
): void {
  const objects = state.objects();
  const hints = hintsFor(secrets, shownStateTexts(state), [...objects, ...unfinished]);
  const mayHaveSecrets = secrets.isEmpty ? objects.some(isRemoteState) : !isEmpty(state);
  const isWritten = hasChanged || state.secretHints !== undefined;
  state.secretHints = !areEmpty(hints) || (mayHaveSecrets && isWritten) ? hints : undefined;
}

/** Whether it has a copy of a secret that is known so far, or outputs of another state, which may be secrets. */
export function mayHoldCopies(secrets: Secrets, state: State): boolean {
  if (state.objects().some(isRemoteState)) return true;
  if (secrets.isEmpty) return false;
  return [...new Set(shownStateTexts(state)), ...copiableKeys(state)].some((text) => secrets.occursIn(text));
}

/** Without hints, a key that holds a secret is taken for a copy, unless its object depends on nothing or the run knows better. */
export function presumeKeys(secrets: Secrets, state: State): void {
  if (state.secretHints || secrets.isEmpty) return;
  secrets.keys.presume(copiableKeys(state));
}

/** The keys that can have come from a resource. */
export function copiableKeys(state: State): string[] {
  return state.objects().flatMap(({ address, dependencies }) => (dependencies.length > 0 ? keysOf(address) : []));
}

export function isRemoteState({ address: { mode, type } }: ObjectId): boolean {
  return mode === "data" && type === "terraform_remote_state";
}

function keysOf(address: InstanceAddress): string[] {
  return [...address.module, address].map(({ key }) => key).filter((key) => typeof key === "string");
}
