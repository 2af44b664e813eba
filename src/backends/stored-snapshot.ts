import path from "node:path";
import { trustAdvice } from "../diagnostics/causes.ts";
import { fail, messageOf, TufaError, warning } from "../diagnostics/diagnostic.ts";
import { isDenied } from "../net/outage.ts";
import type { Cipher } from "../state/cipher.ts";
import { parseState } from "../state/format.ts";
import { type Journal, parseJournal } from "../state/journal.ts";
import { foreignJournalWarning, type IdentifiedSnapshot, type Recovered, replay } from "../state/recovery.ts";
import { sha256 } from "../support/sha256.ts";
import type { JournalStore, StateStore } from "./backend.ts";
import { replaceFile } from "./local/files.ts";
import type { Surroundings } from "./settings.ts";

/** All that it takes to read and write one state. */
export interface Storage {
  readonly store: StateStore;
  /** Where the first release kept the journal of a remote state, on this machine. */
  readonly localJournal?: JournalStore;
  readonly cipher: Cipher;
  readonly surroundings: Surroundings;
  /** Unfinished operations are no concern of this command, or it will warn of them itself. */
  readonly quiet?: boolean;
}

export interface StoredSnapshot extends IdentifiedSnapshot {
  /** Decrypted. */
  readonly data: Uint8Array;
  /** It was read with a fallback method of encryption. */
  readonly outdated: boolean;
}

/** A journal that an earlier run left, or that another run is writing. */
export interface FoundJournal {
  readonly store: JournalStore;
  readonly text: string;
  /** Undefined when it was torn before it held anything, or cannot be read. */
  readonly journal?: Journal;
  /** Undefined when the journal does not belong to the snapshot. */
  readonly recovered?: Recovered;
  /** Set where the credentials can see that it is there, but not read it. */
  readonly denial?: string;
}

const READ_ATTEMPTS = 5;

/** Gives a backend's failure a summary. */
export async function explaining<T>(summary: string, location: string, operation: Promise<T>): Promise<T> {
  try {
    return await operation;
  } catch (cause) {
    if (cause instanceof TufaError) throw cause;
    return fail(summary, `${location}: ${describeCause(cause)}`);
  }
}

/** A failed connection to a name with several addresses has no message of its own. */
export function describeCause(cause: unknown): string {
  return cause instanceof AggregateError
    ? cause.errors.map(messageOf).join("; ")
    : messageOf(cause) + trustAdvice(cause);
}

async function readSnapshot({ store, cipher }: Storage): Promise<StoredSnapshot | undefined> {
  const stored = await explaining("Cannot read the state", store.location, store.read());
  if (!stored?.length) return undefined;
  const { data, outdated } = await cipher.decrypt(stored);
  return { ...parseState(data, store.location), data, outdated, digest: () => sha256(data) };
}

async function findJournal({ store, localJournal }: Storage): Promise<FoundJournal | undefined> {
  for (const candidate of [store.journal, localJournal]) {
    try {
      const text = await candidate?.read();
      if (candidate && text !== undefined) return { store: candidate, text };
    } catch (cause) {
      const location = candidate?.location;
      if (!candidate || !isDenied(cause)) fail("Cannot read the journal", `${location}: ${describeCause(cause)}`);
      const denial = `it lacks what another run has put in ${location}, which these credentials may not read. If that run has ended, run \`tufa plan\` with credentials that may`;
      return { store: candidate, text: "", denial };
    }
  }
  return undefined;
}

/** The snapshot and the journal as they were at one moment, even while another run writes both. */
export async function readStored(storage: Storage): Promise<{ snapshot?: StoredSnapshot; found?: FoundJournal }> {
  for (let attempt = 1; ; attempt++) {
    const found = await findJournal(storage);
    const snapshot = await readSnapshot(storage);
    const journal = found && (await parseJournal(found.text, storage.cipher, found.store.location));
    if (!journal) return { snapshot, found };
    const recovered = replay(journal, snapshot);
    if (recovered || attempt === READ_ATTEMPTS || found.text === (await findJournal(storage))?.text) {
      return { snapshot, found: { ...found, journal, recovered } };
    }
  }
}

/** Tells the user of a journal that is neither replayed nor removed. */
export function reportLeftInPlace(storage: Storage, found: FoundJournal, snapshot: StoredSnapshot | undefined): void {
  const { report } = storage.surroundings;
  if (found.denial) report(warning("State is not up to date", `${storage.store.location}: ${found.denial}.`));
  if (!found.journal || found.recovered) return;
  report(foreignJournalWarning(found.journal, snapshot, `It is in ${found.store.location}.`));
}

/** Keeps a journal that cannot be replayed where the user will find it. */
export async function setAside(
  storage: Storage,
  found: FoundJournal,
  snapshot: StoredSnapshot | undefined,
): Promise<void> {
  if (!found.journal) return;
  const { dir, report } = storage.surroundings;
  const name = `unreplayed.${sha256(found.text).slice(0, 8)}.tfstate.journal`;
  await replaceFile(path.join(dir, name), found.text);
  report(foreignJournalWarning(found.journal, snapshot, `It is kept in ${name}, with the attributes of each object.`));
}
