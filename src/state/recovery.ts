import { isDeepStrictEqual } from "node:util";
import { type Diagnostic, warning } from "../diagnostics/diagnostic.ts";
import type { Journal } from "./journal.ts";
import type { Operation } from "./recorder.ts";
import { formatObjectId, type State, type StateEdit } from "./state.ts";

/** What identifies the stored snapshot. */
export interface SnapshotIdentity {
  readonly lineage: string;
  readonly serial: number;
  digest(): string;
}

const MAX_LISTED = 20;

/** The edits that the snapshot lacks, or undefined if the journal does not belong to it. */
export function missingEdits(journal: Journal, snapshot: SnapshotIdentity | undefined): StateEdit[] | undefined {
  const digest = snapshot?.digest();
  const checkpoint = journal.entries.findLastIndex(
    (entry) => "snapshotDigest" in entry && entry.snapshotDigest === digest,
  );
  const startsThere =
    journal.serial === (snapshot?.serial ?? 0) && (!snapshot?.lineage || snapshot.lineage === journal.lineage);
  return checkpoint >= 0 || startsThere ? editsOf(journal.entries.slice(checkpoint + 1)) : undefined;
}

function editsOf(entries: Journal["entries"]): StateEdit[] {
  return entries.flatMap((entry) => ("edits" in entry && entry.edits) || []);
}

/** The operations that began and never ended. */
function unfinishedOperations(entries: Journal["entries"]): Operation[] {
  const open = new Map<string, Operation>();
  const keyOf = (operation: Operation): string => `${operation.action} ${formatObjectId(operation)}`;
  for (const entry of entries) {
    if ("snapshotDigest" in entry) continue;
    if (entry.begins) open.set(keyOf(entry.begins), entry.begins);
    if (entry.ends) open.delete(keyOf(entry.ends));
  }
  return [...open.values()];
}

/** Ends each unfinished operation whose outcome `successor` holds: it has the object otherwise than `recovered` does. */
export function settledBy(journal: Journal, recovered: State, successor: State): Journal {
  const attributesIn = (state: State, id: Operation): unknown => JSON.parse(state.get(id)?.attributes ?? "null");
  const settled = unfinishedOperations(journal.entries).filter(
    (operation) => !isDeepStrictEqual(attributesIn(successor, operation), attributesIn(recovered, operation)),
  );
  return { ...journal, entries: [...journal.entries, ...settled.map((ends) => ({ ends }))] };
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

function describeUnfinished(journal: Journal): string[] {
  const operations = unfinishedOperations(journal.entries);
  if (operations.length === 0) return [];
  return [["These operations had begun, and their outcome is not known:", ...operations.map(advice)].join("\n")];
}

/** `locked` means that no other run can be writing the journal. */
export function recoveryWarning(journal: Journal, locked: boolean): Diagnostic | undefined {
  const unfinished = describeUnfinished(journal);
  if (locked) {
    const lead = "An earlier run ended before it could save. Everything that it completed is in the state.";
    return warning("Recovered from an interrupted run", [lead, ...unfinished].join("\n\n"));
  }
  if (unfinished.length === 0) return undefined;
  const lead = "Another run is under way or was interrupted. The state includes everything that it has completed.";
  return warning("State has unfinished operations", [lead, ...unfinished].join("\n\n"));
}

/** For a journal that is not replayed. `fate` says where it is now. */
export function foreignJournalWarning(
  journal: Journal,
  snapshot: SnapshotIdentity | undefined,
  fate: string,
): Diagnostic {
  const current = snapshot ? `has lineage "${snapshot.lineage}" and serial ${snapshot.serial}` : "is empty";
  const lead = `An interrupted run left a journal that starts from lineage "${journal.lineage}" and serial ${journal.serial}. The state has been changed by other means since, and ${current}, so the journal was not replayed. ${fate}`;
  const paragraphs = [lead, ...describeTouched(journal), ...describeUnfinished(journal)];
  return warning("Journal does not belong to this state", paragraphs.join("\n\n"));
}

function describeTouched(journal: Journal): string[] {
  const ended = journal.entries.flatMap((entry) => ("ends" in entry && entry.ends ? [formatObjectId(entry.ends)] : []));
  const names = [...new Set(ended)];
  if (names.length === 0) return [];
  const listed = names.slice(-MAX_LISTED).map((name) => `  - ${name}`);
  if (names.length > MAX_LISTED) listed.push(`  - and ${names.length - MAX_LISTED} before those`);
  return [
    ["That run changed these objects. Check them for duplicates, and import any that state lacks:", ...listed].join(
      "\n",
    ),
  ];
}
