import { channel } from "node:diagnostics_channel";
import { compareKeys, formatModule, formatResource } from "../addresses/resource.ts";
import { fail } from "../diagnostics/diagnostic.ts";
import { compareStrings } from "../values/order.ts";
import { PARSING_STATE } from "./channels.ts";
import { Fields } from "./fields.ts";
import { attributesAsText, formatResourceEntry, parseResourceEntry } from "./format-objects.ts";
import { formatRecordsEntry, parseRecordsEntry } from "./format-providers.ts";
import { formatChecks, formatOutputs, parseChecks, parseOutputs } from "./format-results.ts";
import { formatHints, parseHints } from "./hints.ts";
import { formatObjectId, State, type StateObject } from "./state.ts";
import { DEFAULT_STYLE } from "./style.ts";
import { Unfinished } from "./unfinished.ts";

const FORMAT_VERSION = 4;
const HINTS = "tufa_secret_hints";
const JOURNAL_ID = "tufa_journal_id";
const ENDED_JOURNAL_ID = "tufa_ended_journal_id";

/** A state as it is stored. */
export interface Snapshot {
  readonly state: State;
  /** Stays the same for the whole life of a state. Empty where nothing is stored yet. */
  readonly lineage: string;
  /** Rises with each change. */
  readonly serial: number;
  /** Undefined where the text does not list any. */
  readonly unfinished?: Unfinished;
}

/** What a remote snapshot says of the journals beside it. */
export interface JournalIds {
  /** It was written during a run, and lacks what that run has since put in this journal. */
  readonly journalId?: string;
  /** It holds all of this journal, so whatever is left of that means nothing. */
  readonly endedJournalId?: string;
}

export interface ParsedSnapshot extends Snapshot, JournalIds {
  readonly writerVersion: string;
}

/** State format 4. */
export function formatState({ state, lineage, serial, unfinished }: Snapshot, style = DEFAULT_STYLE): string {
  const operations = unfinished?.isEmpty === false ? unfinished.format() : "";
  return withHeader(formatContent(state, style) + operations, lineage, serial, style);
}

/** All of the text but its header. Two states are equal when this is. */
export function formatContent(state: State, style = DEFAULT_STYLE): string {
  const entries = groupByResource(state.objects()).map((objects) => formatResourceEntry(objects, style));
  if (state.providers.size > 0) entries.push(formatRecordsEntry(state.providers));
  const resources = entries.join(",");
  const hints = state.secretHints ? `,"${HINTS}":${formatHints(state.secretHints)}` : "";
  return `"outputs":${formatOutputs(state.outputs)},"resources":[${resources}],"check_results":${formatChecks(state.checks)}${hints}`;
}

/** As members of the state's JSON object, each after a comma. */
export function formatJournalIds({ journalId, endedJournalId }: JournalIds): string {
  const member = (name: string, id: string | undefined): string => (id ? `,"${name}":${JSON.stringify(id)}` : "");
  return member(JOURNAL_ID, journalId) + member(ENDED_JOURNAL_ID, endedJournalId);
}

export function withHeader(content: string, lineage: string, serial: number, { version } = DEFAULT_STYLE): string {
  const header = JSON.stringify({ version: FORMAT_VERSION, terraform_version: version, serial, lineage });
  return `${header.slice(0, -1)},${content}}\n`;
}

function groupByResource(objects: readonly StateObject[]): [StateObject, ...StateObject[]][] {
  const groups = new Map<string, { order: string; objects: [StateObject, ...StateObject[]] }>();
  for (const object of objects) {
    const { address } = object;
    const name = formatResource(address);
    const group = groups.get(name);
    if (group) group.objects.push(object);
    else {
      const order = [formatModule(address.module), address.mode, address.type, address.name].join("\0");
      groups.set(name, { order, objects: [object] });
    }
  }
  const sorted = [...groups.values()].sort((a, b) => compareStrings(a.order, b.order));
  return sorted.map((group) => group.objects.sort(compareObjects));
}

function compareObjects(a: StateObject, b: StateObject): number {
  return compareKeys(a.address.key, b.address.key) || compareStrings(a.deposed ?? "", b.deposed ?? "");
}

/** Reads format 4, refusing whatever is damaged. `name` says in messages where the text is from. */
export function parseState(source: string | Uint8Array, name: string): ParsedSnapshot {
  channel(PARSING_STATE).publish(source.length);
  const dependencyNames = new Map<string, string>();
  const document = Fields.parse(source, name, attributesAsText);
  checkVersion(document, name);
  const state = new State();
  for (const entry of document.objects("resources")) {
    const records = parseRecordsEntry(entry, name);
    if (records) state.providers = records;
    for (const object of records ? [] : parseResourceEntry(entry, dependencyNames)) {
      if (state.get(object)) entry.invalid("instances", `holds ${formatObjectId(object)} twice`);
      state.put(object);
    }
  }
  state.outputs = parseOutputs(document);
  state.checks = parseChecks(document);
  const journalId = document.optionalString(JOURNAL_ID);
  if (journalId !== undefined && !/^[0-9a-z]+$/.test(journalId)) document.invalid(JOURNAL_ID, "is not a journal's ID");
  state.secretHints = parseHints(document.optionalObject(HINTS));
  return {
    state,
    journalId,
    endedJournalId: document.optionalString(ENDED_JOURNAL_ID),
    lineage: document.optionalString("lineage") ?? "",
    serial: document.count("serial"),
    unfinished: Unfinished.parse(document),
    writerVersion: document.optionalString("terraform_version") ?? "",
  };
}

function checkVersion(document: Fields, name: string): void {
  if (!document.has("version")) document.invalid("version", "is missing, so this is not a state");
  const version = document.count("version");
  if (version === FORMAT_VERSION) return;
  const remedy =
    version > FORMAT_VERSION
      ? "Use the release that wrote it, or a newer one."
      : "It dates from before Terraform 0.12: apply once with OpenTofu to upgrade it.";
  fail("Unsupported state format", `${name} has format ${version}, and Tufa reads format ${FORMAT_VERSION}. ${remedy}`);
}
