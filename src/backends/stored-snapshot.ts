import path from "node:path";
import { trustAdvice } from "../diagnostics/causes.ts";
import { fail, messageOf, TufaError } from "../diagnostics/diagnostic.ts";
import type { Cipher } from "../state/cipher.ts";
import { parseState, type Snapshot } from "../state/format.ts";
import { type Journal, parseJournal, snapshotDigest } from "../state/journal.ts";
import {
  foreignJournalWarning,
  missingEdits,
  recoveryWarning,
  type SnapshotIdentity,
  settledBy,
} from "../state/recovery.ts";
import { State, type StateEdit } from "../state/state.ts";
import type { JournalStore, StateStore } from "./backend.ts";
import { replaceFile } from "./local/files.ts";
import type { Surroundings } from "./settings.ts";

/** All that it takes to read and write one state. */
export interface Storage {
  readonly store: StateStore;
  /** The store's own, or else a file on this machine. */
  readonly journal: JournalStore;
  readonly cipher: Cipher;
  readonly surroundings: Surroundings;
  /** How many milliseconds to wait for a server that has gone away, if not the usual. */
  readonly patience?: number;
  /** What is about to be pushed. A run that could not save may have put there what its journal lacks. */
  readonly successor?: Snapshot;
}

export interface StoredSnapshot extends Snapshot, SnapshotIdentity {
  /** Decrypted. */
  readonly data: Uint8Array;
  /** It was read with a fallback method of encryption. */
  readonly outdated: boolean;
}

/** A journal that an earlier run left, or that another run is writing. */
export interface FoundJournal {
  readonly text: string;
  /** Undefined when it was torn before it held anything. */
  readonly journal: Journal | undefined;
  /** What the snapshot lacks; undefined when the journal does not belong to it. */
  readonly edits: readonly StateEdit[] | undefined;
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
  return { ...parseState(data, store.location), data, outdated, digest: () => snapshotDigest(data) };
}

/** The snapshot and the journal as they were at one moment, even while another run writes both. */
export async function readStored(storage: Storage): Promise<{ snapshot?: StoredSnapshot; found?: FoundJournal }> {
  const { location } = storage.journal;
  const readJournal = (): Promise<string | undefined> =>
    explaining("Cannot read the journal", location, storage.journal.read());
  for (let attempt = 1; ; attempt++) {
    const text = await readJournal();
    const snapshot = await readSnapshot(storage);
    if (text === undefined) return { snapshot };
    const journal = await parseJournal(text, storage.cipher, location);
    const edits = journal ? missingEdits(journal, snapshot) : [];
    if (edits || attempt === READ_ATTEMPTS || text === (await readJournal())) {
      return { snapshot, found: withSuccessor({ text, journal, edits }, snapshot, storage.successor) };
    }
  }
}

function withSuccessor(found: FoundJournal, snapshot?: Snapshot, successor?: Snapshot): FoundJournal {
  const { journal, edits } = found;
  if (!journal || !edits || successor?.lineage !== journal.lineage) return found;
  if (successor.serial <= (snapshot?.serial ?? 0)) return found;
  const recovered = snapshot?.state.clone() ?? new State();
  for (const edit of edits) recovered.apply(edit);
  return { ...found, journal: settledBy(journal, recovered, successor.state) };
}

/** Tells the user of a journal that is being left where it is. */
export function reportJournal(storage: Storage, found: FoundJournal, snapshot: StoredSnapshot | undefined): void {
  if (!found.journal) return;
  const diagnostic = found.edits
    ? recoveryWarning(found.journal, false)
    : foreignJournalWarning(found.journal, snapshot, `It is in ${storage.journal.location}.`);
  if (diagnostic) storage.surroundings.report(diagnostic);
}

/** Keeps a journal that cannot be replayed where the user will find it. */
export async function setAside(
  storage: Storage,
  found: FoundJournal,
  snapshot: StoredSnapshot | undefined,
): Promise<void> {
  if (!found.journal) return;
  const { dir, report } = storage.surroundings;
  const name = `unreplayed.${snapshotDigest(found.text).slice(0, 8)}.tfstate.journal`;
  await replaceFile(path.join(dir, name), found.text);
  report(foreignJournalWarning(found.journal, snapshot, `It is kept in ${name}, with the attributes of each object.`));
}
