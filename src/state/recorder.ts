import type { ObjectId, State, StateEdit } from "./state.ts";

/** A call to a provider that changes the world. One that began and never ended was in flight at a crash. */
export interface Operation extends ObjectId {
  readonly action: "create" | "update" | "delete";
}

/** Takes effect whole or not at all. */
export interface JournalEntry {
  /** The next plan would find the same again, so it can be stored along with whatever follows. */
  readonly canWait?: boolean;
  readonly edits?: readonly StateEdit[];
  readonly begins?: Operation;
  readonly ends?: Operation;
}

/** How an apply changes state. */
export interface Recorder {
  readonly state: State;
  /** What a record is written as, if it has to cross a network. */
  readonly remoteWrites?: "journal" | "snapshots";
  /**
   * Edits `state` at once, and resolves when the entry would survive a crash. Rejects with a TufaError if it cannot,
   * and from then on. Entries become durable in order. What can wait is not waited for, nor are outputs, checks
   * and provider records.
   */
  record(entry: JournalEntry): Promise<void>;
}
