import { isDeepStrictEqual } from "node:util";
import { type Diagnostic, warning } from "../diagnostics/diagnostic.ts";
import type { Snapshot } from "./format.ts";
import type { Journal } from "./journal.ts";
import type { JournalEntry, Operation } from "./recorder.ts";
import { formatObjectId, type ObjectId, State } from "./state.ts";
import { Unfinished } from "./unfinished.ts";

export interface IdentifiedSnapshot extends Snapshot {
  digest(): string;
}

/** A snapshot with what a journal adds to it. */
export interface Recovered {
  readonly state: State;
  readonly unfinished: readonly Operation[];
}

const MAX_LISTED = 20;

/** Undefined if the journal does not belong to the snapshot. */
export function replay(journal: Journal, snapshot: IdentifiedSnapshot | undefined): Recovered | undefined {
  const start = firstMissingEntry(journal, snapshot);
  if (start === undefined) return undefined;
  const state = snapshot?.state.clone() ?? new State();
  const unfinished = snapshot?.unfinished?.clone() ?? new Unfinished();
  for (const [index, entry] of journal.entries.entries()) {
    if ("snapshotDigest" in entry) continue;
    unfinished.apply(entry, state);
    if (index >= start) for (const edit of entry.edits ?? []) state.apply(edit);
  }
  return { state, unfinished: unfinished.operations() };
}

function firstMissingEntry(journal: Journal, snapshot: IdentifiedSnapshot | undefined): number | undefined {
  const digest = snapshot?.digest();
  const checkpoint = journal.entries.findLastIndex(
    (entry) => "snapshotDigest" in entry && entry.snapshotDigest === digest,
  );
  if (checkpoint >= 0) return checkpoint + 1;
  if (snapshot?.lineage && snapshot.lineage !== journal.lineage) return undefined;
  if (journal.serial === (snapshot?.serial ?? 0)) return 0;
  const isLater = snapshot !== undefined && snapshot.serial > journal.serial;
  return isLater && holdsAllObjects(snapshot.state, journal) ? journal.entries.length : undefined;
}

function changesOf(journal: Journal): JournalEntry[] {
  return journal.entries.flatMap((entry) => ("snapshotDigest" in entry ? [] : [entry]));
}

/** The last snapshot of a run has no checkpoint, and is known by this. */
function holdsAllObjects(state: State, journal: Journal): boolean {
  const replayed = state.clone();
  const touched: ObjectId[] = [];
  for (const edit of changesOf(journal).flatMap(({ edits = [] }) => edits)) {
    replayed.apply(edit);
    if (edit.kind === "put" || edit.kind === "remove") touched.push(edit.kind === "put" ? edit.object : edit.id);
  }
  return touched.every((id) => haveSameObject(state, replayed, id));
}

export function haveSameObject(a: State, b: State, id: ObjectId): boolean {
  const [first, second] = [a.get(id), b.get(id)];
  if (first?.tainted !== second?.tainted) return false;
  return isDeepStrictEqual(JSON.parse(first?.attributes ?? "null"), JSON.parse(second?.attributes ?? "null"));
}

/** Of a journal that is not replayed: the operations in flight, and the creates whose objects `state` lacks. */
export function unaccountedFor(journal: Journal, state: State): Operation[] {
  const unfinished = new Unfinished();
  const lost: Operation[] = [];
  for (const entry of changesOf(journal)) {
    unfinished.apply(entry, state);
    if (entry.ends?.action === "create" && entry.edits?.length && !state.get(entry.ends)) lost.push(entry.ends);
  }
  return [...unfinished.operations(), ...lost];
}

function advice(operation: Operation): string {
  const name = formatObjectId(operation);
  switch (operation.action) {
    case "create":
      return `  - creating ${name}: check whether it exists. If so, import it, or the next apply makes a second one.`;
    case "update":
      return `  - updating ${name}: it may be partly updated. Check what the next plan shows for it.`;
    case "delete":
      return `  - deleting ${name}: it may be gone. It stays in state until a refresh finds out.`;
  }
}

function describeUnfinished(operations: readonly Operation[]): string[] {
  if (operations.length === 0) return [];
  const lead = "These operations had begun or were about to, and their outcome is not known:";
  return [[lead, ...operations.map(advice)].join("\n")];
}

export function recoveredWarning(unfinished: readonly Operation[]): Diagnostic {
  const lead = "An earlier run ended before it could save. Everything that it reported complete is in the state.";
  return warning("Recovered from an interrupted run", [lead, ...describeUnfinished(unfinished)].join("\n\n"));
}

/** `locked` means that no other run can be at work. */
export function unfinishedWarning(unfinished: readonly Operation[], locked: boolean): Diagnostic {
  const lead = locked
    ? "An earlier run was interrupted. This warning stays until an apply or an import settles it."
    : "Another run is under way or was interrupted.";
  return warning("State has unfinished operations", [lead, ...describeUnfinished(unfinished)].join("\n\n"));
}

/** For a journal that is not replayed. `fate` says where it is now. */
export function foreignJournalWarning(journal: Journal, snapshot: Snapshot | undefined, fate: string): Diagnostic {
  const current = snapshot ? `has lineage "${snapshot.lineage}" and serial ${snapshot.serial}` : "is empty";
  const lead = `An interrupted run left a journal that starts from lineage "${journal.lineage}" and serial ${journal.serial}. The state has been changed by other means since, and ${current}, so the journal was not replayed. ${fate}`;
  return warning("Journal does not belong to this state", [lead, ...describeTouched(journal)].join("\n\n"));
}

function describeTouched(journal: Journal): string[] {
  const ended = changesOf(journal).flatMap(({ ends }) => (ends ? [formatObjectId(ends)] : []));
  const names = [...new Set(ended)];
  if (names.length === 0) return [];
  const listed = names.slice(-MAX_LISTED).map((name) => `  - ${name}`);
  if (names.length > MAX_LISTED) listed.push(`  - and ${names.length - MAX_LISTED} before those`);
  const lead = "That run changed these objects. Check them for duplicates, and import any that state lacks:";
  return [[lead, ...listed].join("\n")];
}
