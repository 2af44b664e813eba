import path from "node:path";
import type { Dialect } from "../addresses/dialect.ts";
import { type Diagnostic, error, fail, warning } from "../diagnostics/diagnostic.ts";
import { isDenied, unlessDenied } from "../net/outage.ts";
import type { Cipher } from "../state/cipher.ts";
import { type JournalIds, parseState } from "../state/format.ts";
import { type Journal, parseJournal } from "../state/journal.ts";
import { foreignJournalWarning, type IdentifiedSnapshot, type Recovered, replay } from "../state/recovery.ts";
import { sha256 } from "../support/sha256.ts";
import type { JournalStore, StateStore } from "./backend.ts";
import { describeCause, explaining } from "./explain.ts";
import { replaceFile } from "./local/files.ts";
import type { Surroundings } from "./settings.ts";

/** All that it takes to read and write one state. */
export interface Storage {
  readonly store: StateStore;
  /** Where the first release kept the journal of a remote state, on this machine. */
  readonly localJournal?: JournalStore;
  readonly cipher: Cipher;
  readonly dialect: Dialect;
  readonly surroundings: Surroundings;
  /** Unfinished operations are no concern of this command, or it will warn of them itself. */
  readonly quiet?: boolean;
  /** Refuses at once a state whose journal cannot be read. Otherwise that draws a warning, and stops only a change. */
  readonly needsAll?: boolean;
  /** What `probeJournal` will answer, if it was asked while the lock was being taken. */
  readonly journalProbe?: Promise<boolean | undefined>;
  /** Hears what is stored, before any warning names an object in it. */
  readonly onRead?: (stored: Stored) => void;
  /** Set while the lock is held. */
  readonly unlock?: () => Promise<void>;
  /** Ends the connection to the store, once the state has been closed. */
  readonly disconnect?: () => Promise<void>;
}

export interface StoredSnapshot extends IdentifiedSnapshot, JournalIds {
  /** Decrypted. */
  readonly data: Uint8Array;
  /** It was read with a fallback method of encryption. */
  readonly outdated: boolean;
  readonly writerVersion: string;
}

/** A journal that an earlier run left, or that another run is writing. */
export interface FoundJournal {
  readonly store: JournalStore;
  readonly text: string;
  /** Undefined when it was cut short before it held anything. */
  readonly journal?: Journal;
  /** Undefined when the journal does not belong to the snapshot. */
  readonly recovered?: Recovered;
}

export interface Stored {
  readonly snapshot?: StoredSnapshot;
  readonly found?: FoundJournal;
  /** The place of a journal that the credentials may not read. */
  readonly forbidden?: string;
}

const READ_ATTEMPTS = 5;
const FORBIDDEN = "which these credentials may not read";
const RECOVERY_ADVICE = "run `tufa apply -refresh-only` with credentials that may read the journal and write the state";

async function readSnapshot({ store, cipher }: Storage): Promise<StoredSnapshot | undefined> {
  const stored = await explaining("Cannot read the state", store.location, store.read());
  if (!stored?.length) return undefined;
  const { data, outdated } = await cipher.decrypt(stored);
  return { ...parseState(data, store.location), data, outdated, digest: () => sha256(data) };
}

async function withJournal(storage: Storage, snapshot: StoredSnapshot | undefined): Promise<Stored> {
  let forbidden: string | undefined;
  let empty: FoundJournal | undefined;
  for (const store of [storage.store.journal, storage.localJournal]) {
    if (!store) continue;
    const text = await store.read(snapshot).catch((cause) => {
      if (!isDenied(cause)) fail("Cannot read the journal", `${store.location}: ${describeCause(cause)}`);
      forbidden = store.location;
      return undefined;
    });
    if (text === undefined) continue;
    const journal = await parseJournal(text, storage.cipher, store.location);
    if (journal && (journal.entries.length > 0 || snapshot?.journalId)) {
      return { snapshot, found: { store, text, journal, recovered: replay(journal, snapshot) } };
    }
    empty ??= { store, text };
  }
  return { snapshot, found: empty, forbidden };
}

function lacksJournal({ snapshot, found }: Stored): boolean {
  return snapshot?.journalId !== undefined && !found?.journal;
}

/** The snapshot and the journal as they were at one moment, even while another run writes both. */
export async function readStored(storage: Storage): Promise<Stored> {
  let stored = await withJournal(storage, await readSnapshot(storage));
  for (let attempt = 1; attempt < READ_ATTEMPTS; attempt++) {
    // A run that has ended since the snapshot was read may have deleted a part of the journal that it names.
    const isAmidRun = stored.snapshot?.journalId !== undefined && !storage.unlock;
    if (!isAmidRun && !lacksJournal(stored) && (!stored.found?.journal || stored.found.recovered)) break;
    const snapshot = await readSnapshot(storage);
    if (snapshot?.digest() === stored.snapshot?.digest()) break;
    stored = await withJournal(storage, snapshot);
  }
  storage.onRead?.(stored);
  return stored;
}

/** Says that the snapshot names a journal which was not read. A plan without it would create its objects again. */
export function missingJournalError({ store }: Storage, stored: Stored): Diagnostic | undefined {
  if (!lacksJournal(stored)) return undefined;
  const place = stored.forbidden ? `${stored.forbidden}, ${FORBIDDEN}` : "a journal that cannot be found";
  const paragraphs = [
    `${store.location} lacks the latest changes of a run that is under way or was interrupted. They are in ${place}.`,
    `If that run is under way, wait for it. Otherwise, ${RECOVERY_ADVICE}.`,
    "If the journal is gone for good, save the output of `tufa state pull` and store it with `tufa state push -force`. Then import what that run created.",
  ];
  return error("State is not up to date", paragraphs.join("\n\n"));
}

/** Tells the user of a journal that is neither replayed nor removed. */
export function reportLeftInPlace({ surroundings, quiet }: Storage, { snapshot, found, forbidden }: Stored): void {
  if (found?.journal && !found.recovered) {
    surroundings.report(foreignJournalWarning(found.journal, snapshot, `It is in ${found.store.location}.`));
  } else if (forbidden && !quiet) {
    const detail = `Another run may have left a journal in ${forbidden}, ${FORBIDDEN}. To see whether it has objects that the state lacks, ${RECOVERY_ADVICE}.`;
    surroundings.report(warning("Cannot read the journal", detail));
  }
}

/**
 * Copies a journal that cannot be replayed to where the user will find it. The folder may be thrown away, so a remote
 * store keeps a copy too. False if the credentials may not store that, and so the journal must stay.
 */
export async function setAside(
  storage: Storage,
  { store, journal, text }: FoundJournal,
  snapshot: StoredSnapshot | undefined,
): Promise<boolean> {
  if (!journal) return true;
  const { dir, report } = storage.surroundings;
  const id = sha256(text).slice(0, 8);
  const name = `unreplayed.${id}.tfstate.journal`;
  await replaceFile(path.join(dir, name), text);
  const copy = store.keepCopy && (await unlessDenied(store.keepCopy(`unreplayed-${id}`, text)));
  const elsewhere = store.keepCopy ? ` It also stays in ${copy ?? store.location}.` : "";
  const fate = `It is kept in ${name}, with the attributes of each object.${elsewhere}`;
  report(foreignJournalWarning(journal, snapshot, fate));
  return !store.keepCopy || copy !== undefined;
}
