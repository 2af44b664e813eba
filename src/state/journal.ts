import { crc32 } from "node:zlib";
import { fail } from "../diagnostics/diagnostic.ts";
import type { Cipher } from "./cipher.ts";
import { Fields } from "./fields.ts";
import { formatResourceEntry, objectIdMembers, parseObjectId, parseResourceEntry } from "./format-objects.ts";
import { formatProviderRecords, parseProviderRecords } from "./format-providers.ts";
import { formatChecks, formatOutputs, parseChecks, parseOutputs } from "./format-results.ts";
import { formatHints, parseHints } from "./hints.ts";
import type { JournalEntry } from "./recorder.ts";
import type { StateEdit } from "./state.ts";
import { formatOperation, parseOperation } from "./unfinished.ts";

// docs/formats.md describes this format. Every later release must read it.
const JOURNAL_VERSION = 1;
const CHECKSUM_DIGITS = 8;

/** Says that a snapshot with everything before this point is about to be written. */
export interface Checkpoint {
  /** Of its unencrypted text, since another tool may reach the same serial with other content. */
  readonly snapshotDigest: string;
}

export interface Journal {
  /** Of the snapshot that the journal starts from. The serial is 0 when there was none. */
  readonly lineage: string;
  readonly serial: number;
  readonly entries: readonly (JournalEntry | Checkpoint)[];
}

function checksum(payload: string): string {
  return crc32(payload).toString(16).padStart(CHECKSUM_DIGITS, "0");
}

function line(payload: string): string {
  return `${checksum(payload)} ${payload}\n`;
}

export function formatJournalHeader(lineage: string, serial: number): string {
  return line(JSON.stringify({ tufa_journal: JOURNAL_VERSION, lineage, serial }));
}

/** One line for a whole group of entries, so that a crash can tear only the last line. */
export async function formatJournalRecord(entries: Journal["entries"], cipher: Cipher): Promise<string> {
  const record = Buffer.from(`{"entries":[${entries.map(formatEntry).join(",")}]}`);
  // Outside strings, where JSON never has one, a line break is only white space.
  return line((await cipher.encrypt(record)).toString().replaceAll("\n", " "));
}

function formatEntry(entry: JournalEntry | Checkpoint): string {
  if ("snapshotDigest" in entry) return JSON.stringify({ checkpoint: entry.snapshotDigest });
  const members: string[] = [];
  if (entry.begins) members.push(`"begins":${formatOperation(entry.begins)}`);
  const edits: string[] = [];
  for (const edit of entry.edits ?? []) {
    // Beside the edits, where a release that knows no hints passes over them.
    if (edit.kind === "hints") members.push(`"hints":${formatHints(edit.added)}`);
    else edits.push(formatEdit(edit));
  }
  if (entry.edits) members.push(`"edits":[${edits.join(",")}]`);
  if (entry.ends) members.push(`"ends":${formatOperation(entry.ends)}`);
  return `{${members.join(",")}}`;
}

function formatEdit(edit: Exclude<StateEdit, { kind: "hints" }>): string {
  switch (edit.kind) {
    case "put":
      return `{"kind":"put","resource":${formatResourceEntry([edit.object])}}`;
    case "remove":
      return `{"kind":"remove",${objectIdMembers(edit.id)}}`;
    case "outputs":
      return `{"kind":"outputs","outputs":${formatOutputs(edit.outputs)}}`;
    case "providers":
      return `{"kind":"providers","records":${formatProviderRecords(edit.providers)}}`;
    case "checks":
      return `{"kind":"checks","check_results":${formatChecks(edit.checks)}}`;
  }
}

/** Undefined when not even the header was written whole. */
export async function parseJournal(text: string, cipher: Cipher, name: string): Promise<Journal | undefined> {
  const [first, ...records] = intactPayloads(text, name);
  if (first === undefined) return undefined;
  const header = Fields.parse(first, name);
  const version = header.count("tufa_journal");
  if (version !== JOURNAL_VERSION) {
    fail("Unsupported journal format", `${name} has format ${version}. Recover with the release that wrote it.`);
  }
  const groups: Journal["entries"][] = [];
  for (const record of records) {
    const { data } = await cipher.decrypt(Buffer.from(record));
    groups.push(Fields.parse(data, name).objects("entries").map(parseEntry));
  }
  return { lineage: header.string("lineage"), serial: header.count("serial"), entries: groups.flat() };
}

function intactPayloads(text: string, name: string): string[] {
  const lines = text.split(/\r?\n/).filter((candidate) => candidate !== "");
  const payloads = lines.map((candidate) => candidate.slice(CHECKSUM_DIGITS + 1));
  const broken = payloads.findIndex((payload, index) => !lines[index]?.startsWith(`${checksum(payload)} `));
  if (broken < 0) return payloads;
  if (broken === lines.length - 1) return payloads.slice(0, broken);
  return fail(
    "Damaged journal",
    `Line ${broken + 1} of ${name} does not match its checksum, so what an interrupted run did cannot be recovered in full. Delete that line to recover the rest, then import what is missing.`,
  );
}

function parseEntry(entry: Fields): JournalEntry | Checkpoint {
  if (entry.has("checkpoint")) return { snapshotDigest: entry.string("checkpoint") };
  const [begins, ends] = [entry.optionalObject("begins"), entry.optionalObject("ends")];
  const edits = entry.objects("edits").flatMap(parseEdit);
  const added = parseHints(entry.optionalObject("hints"));
  if (added) edits.push({ kind: "hints", added });
  return { begins: begins && parseOperation(begins), edits, ends: ends && parseOperation(ends) };
}

function parseEdit(edit: Fields): StateEdit[] {
  const kind = edit.oneOf("kind", ["put", "remove", "outputs", "providers", "checks"]);
  switch (kind) {
    case "put":
      return parseResourceEntry(edit.object("resource")).map((object) => ({ kind, object }));
    case "remove":
      return [{ kind, id: parseObjectId(edit) }];
    case "outputs":
      return [{ kind, outputs: parseOutputs(edit) }];
    case "providers":
      return [{ kind, providers: parseProviderRecords(edit.object("records")) }];
    case "checks":
      return [{ kind, checks: parseChecks(edit) }];
  }
}
