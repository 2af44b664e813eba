// Keeps text from being taken for Markdown, a mention, a link or a command, on GitHub and GitLab.

import { stripVTControlCharacters } from "node:util";

/** A space inside quotes, as in an instance's key, does not end a word. */
const WORD = /(?:"(?:[^"\\]|\\.)*"|\S)+/g;
const PUNCTUATED = /^(\(?)(.*?)([),.;:]*)$/s;
const PLAIN = /^(?:[\p{L}\p{N}']*|[←→…])$/u;

/** One line of prose, in which every word that is more than letters and digits is code. */
export function prose(text: string): string {
  return oneLine(text).replace(WORD, (word) => {
    const [, open = "", core = "", close = ""] = PUNCTUATED.exec(word) ?? [];
    if (PLAIN.test(core)) return word;
    const isCall = core.endsWith("(") && close.startsWith(")");
    return isCall ? `${open}${code(`${core})`)}${close.slice(1)}` : `${open}${code(core)}${close}`;
  });
}

export function code(text: string): string {
  const ticks = ticksAround(text, 1);
  const padding = ticks.length > 1 ? " " : "";
  return `${ticks}${padding}${oneLine(text)}${padding}${ticks}`;
}

export function fenced(text: string, language: string): string {
  const bare = stripVTControlCharacters(text);
  const ticks = ticksAround(bare, 3);
  return `${ticks}${language}\n${bare}\n${ticks}`;
}

function oneLine(text: string): string {
  return stripVTControlCharacters(text).replace(/\s*[\r\n]\s*/g, " ");
}

function ticksAround(text: string, least: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return "`".repeat(Math.max(least, longest + 1));
}
