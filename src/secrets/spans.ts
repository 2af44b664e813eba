// Which texts can be recognised inside others, and what is done with the places where they are found.
import { SHORTEST_TEXT, type Span } from "./text-index.ts";
import { spellingsOf, unindented } from "./texts.ts";

/** From this length on, a secret does not turn up inside another word by chance. */
export const DISTINCTIVE_LENGTH = 8;
const KEYWORDS = ["true", "false", "null"];
const WORD_CHARACTER = /[\p{L}\p{N}_]/u;

export function isRecognisable(text: string): boolean {
  return text.length >= SHORTEST_TEXT && !KEYWORDS.includes(text);
}

export function linesOf(text: string): string[] {
  const lines = text.includes("\n") ? text.split("\n").map((line) => line.trim()) : [];
  return lines.filter((line) => line.length >= DISTINCTIVE_LENGTH);
}

/** How a value may turn up in text that is printed a line at a time. */
export function passingForms(text: string): string[] {
  return [...spellingsOf(text), ...linesOf(text)];
}

export function holds(text: string, find: (candidate: string) => readonly Span[]): boolean {
  return find(text).length > 0 || (text.includes("\n") && find(unindented(text)).length > 0);
}

/** A short secret counts only as a word of its own. */
export function standsOut(text: string, { start, end }: Span): boolean {
  return end - start >= DISTINCTIVE_LENGTH || !WORD_CHARACTER.test(text.charAt(start - 1) + text.charAt(end));
}

export function replaceSpans(text: string, spans: readonly Span[], replace: (secret: string) => string): string {
  const merged: { start: number; end: number }[] = [];
  for (const { start, end } of spans.toSorted((a, b) => a.start - b.start)) {
    const last = merged.at(-1);
    if (last && start <= last.end) last.end = Math.max(last.end, end);
    else merged.push({ start, end });
  }
  let result = "";
  let position = 0;
  for (const { start, end } of merged) {
    result += text.slice(position, start) + replace(text.slice(start, end));
    position = end;
  }
  return result + text.slice(position);
}

/** Every line and offset stays where it is. */
export function blanked(text: string, spans: readonly Span[]): string {
  return replaceSpans(text, spans, (secret) => secret.replace(/[^\r\n]/g, "*"));
}
