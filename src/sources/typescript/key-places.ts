import type { Range } from "../../diagnostics/range.ts";

/** Data does not know where it was written, so this looks for the key, and falls back on the place around it. */
export function placeOfKey(around: Range, key: string): Range {
  const { file } = around;
  const found = [...file.text.slice(around.start).matchAll(/([\w-]+)["']?\s*:/g)].find(([, word]) => word === key);
  return found ? { file, start: around.start + found.index, end: around.start + found.index + key.length } : around;
}
