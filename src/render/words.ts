import { escapeCharacter } from "../values/quote.ts";

/** Whole seconds, as `0s`, `1m5s` or `2h0m10s`. */
export function formatDuration(milliseconds: number): string {
  const total = Math.round(milliseconds / 1000);
  const hours = Math.floor(total / 3600);
  const minutes = Math.floor(total / 60) % 60;
  const seconds = `${total % 60}s`;
  if (hours > 0) return `${hours}h${minutes}m${seconds}`;
  return minutes > 0 ? `${minutes}m${seconds}` : seconds;
}

/** Escapes what a terminal would obey, so that a value cannot move the cursor and hide part of a plan. */
export function printable(text: string): string {
  return text.replace(/\r(?!\n|$)|[^\P{Cc}\t\n\r]/gu, escapeCharacter);
}
