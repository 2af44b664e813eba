// What a value looks like in print.
import { formatNumber } from "../values/number-text.ts";
import { quote } from "../values/quote.ts";
import { children, isMapping, isSequence, type Value } from "../values/value.ts";

const NEEDS_NO_ESCAPE = /^[\w.-]*$/;
/** Leaves two whole groups wherever it starts. One would turn up by chance. */
const SHORTEST_EMBEDDED = 8;
const HEX = /^(?:[\da-f]{2}){4,128}$/;
const BASE64 = /^[\w+/-]{8,172}={0,2}$/;
/** Four bytes in Base64. */
const SHORTEST_RECODED = 6;

/** Of a string or a number. A bool has too few values to be recognised by them. */
export function textOf(value: Value): string | undefined {
  if (value.kind === "string") return value.value;
  return value.kind === "number" ? formatNumber(value.value) : undefined;
}

/** Of every string and number inside the value. */
export function* allTexts(value: Value): Generator<string> {
  const text = textOf(value);
  if (text !== undefined) yield text;
  for (const [, child] of children(value)) yield* allTexts(child);
}

/** Those that no mark hides, with the keys of maps and objects, which can be copies of a secret too. */
export function* shownTexts(value: Value): Generator<string> {
  if (value.marks !== 0) return;
  const text = textOf(value);
  if (text !== undefined) yield text;
  if (isMapping(value)) yield* value.entries.keys();
  for (const [, child] of children(value)) yield* shownTexts(child);
}

export function* unmarkedTexts(value: Value): Generator<string> {
  if (value.marks !== 0) return;
  const text = textOf(value);
  if (text !== undefined) yield text;
  for (const [, child] of children(value)) yield* unmarkedTexts(child);
}

/** Of the strings and numbers that are sensitive or ephemeral, or are inside something that is. */
export function* markedTexts(value: Value, isInsideMark = false): Generator<string> {
  if (!isInsideMark && value.deepMarks === 0) return;
  const isMarked = isInsideMark || value.marks !== 0;
  const text = textOf(value);
  if (text !== undefined) yield text;
  for (const [, child] of children(value)) {
    if (!isMarked && child.deepMarks === 0) continue;
    // Repeated blocks are marked as a whole for one secret among them, which says nothing of their other arguments.
    const isBlock = isSequence(value) && isMapping(child);
    yield* markedTexts(child, isMarked && !isBlock);
  }
}

/** A text of several lines is often pasted into another with `indent`, or by `yamlencode`. */
export function unindented(text: string): string {
  return text.replace(/\r?\n[ \t]*/g, "\n");
}

/** The text, and how listings, JSON, XML, URLs and Base64 spell it. */
export function spellingsOf(text: string): Set<string> {
  return new Set([
    text,
    ...(NEEDS_NO_ESCAPE.test(text) ? [] : escapedForms(text)),
    ...base64Forms(text),
    ...recodedForms(text),
  ]);
}

function escapedForms(text: string): string[] {
  const json = JSON.stringify(text).slice(1, -1);
  const jsonForHtml = json.replace(/[<>&]/g, (character) => `\\u00${hexOf(character)}`);
  const url = encodeURIComponent(text.toWellFormed());
  const form = url.replace(/[!'()*]/g, (character) => `%${hexOf(character).toUpperCase()}`).replaceAll("%20", "+");
  const xml = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  const xmlWithQuotes = [
    xml.replaceAll('"', "&quot;").replaceAll("'", "&apos;"),
    xml.replaceAll('"', "&#34;").replaceAll("'", "&#39;"),
  ];
  return [unindented(text), quote(text).slice(1, -1), json, jsonForHtml, url, form, xml, ...xmlWithQuotes];
}

/** A provider may give the same bytes in several encodings, as `random_id` does. */
function recodedForms(text: string): string[] {
  const encoding = HEX.test(text) ? "hex" : "base64";
  if (encoding === "base64" && !BASE64.test(text)) return [];
  const bytes = Buffer.from(text, encoding);
  const forms = [bytes.toString("hex"), bytes.toString("base64"), bytes.toString("base64url")];
  if (!forms.includes(text)) return [];
  return [...forms, BigInt(`0x${forms[0]}`).toString()].filter(({ length }) => length >= SHORTEST_RECODED);
}

function hexOf(character: string): string {
  return character.charCodeAt(0).toString(16);
}

/** Alone, and inside a longer text, where it may start at any of the three bytes of a group. */
function base64Forms(text: string): string[] {
  const bytes = Buffer.from(text);
  const wholeGroups = (skipped: number): string =>
    bytes.toString("base64", skipped, bytes.length - ((bytes.length - skipped) % 3));
  return [bytes.toString("base64"), ...(bytes.length >= SHORTEST_EMBEDDED ? [0, 1, 2].map(wholeGroups) : [])];
}
