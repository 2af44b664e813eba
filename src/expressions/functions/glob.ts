import { readdirSync, statSync } from "node:fs";
import { join, parse } from "node:path";
import { checkLimit, LIMITS } from "../../diagnostics/limits.ts";
import { unlessThrown } from "../../support/unless-thrown.ts";
import { reject } from "./declare.ts";
import { library } from "./libraries.ts";

/** An escaped character, a character class, or any one character. */
const GLOB_TOKEN = /\\.|\[[!^]?(?:\\.|[^\]\\])+\]|./gsu;

/** Every path that matches a pattern with forward slashes. Only the folders that it can reach are read. */
export function glob(baseDir: string, pattern: string): Set<string> {
  const found = new Set<string>();
  for (const alternative of expandBraces(pattern.match(GLOB_TOKEN) ?? [])) {
    const { root } = parse(alternative);
    const segments = alternative.slice(root.length).split("/").filter(Boolean);
    let paths = [root || baseDir];
    for (const [index, segment] of segments.entries()) paths = step(paths, segment, index === segments.length - 1);
    for (const path of paths) found.add(path);
  }
  return found;
}

function expandBraces(tokens: readonly string[]): string[] {
  let finished: string[] = [];
  let current = [""];
  const enclosing: { prefixes: string[]; finished: string[] }[] = [];
  for (const token of tokens) {
    const outer = enclosing.at(-1);
    const isStray = token === "[" || token === "\\" || (token === "}" && !outer);
    if (isStray) reject(`the pattern has a stray "${token}"; escape it with a backslash`, 1);
    if (token === "{") {
      enclosing.push({ prefixes: current, finished });
      finished = [];
    } else if (token === "," && outer) {
      finished = finished.concat(current);
      current = outer.prefixes;
    } else if (token === "}" && outer) {
      current = finished.concat(current);
      finished = outer.finished;
      enclosing.pop();
    } else {
      current = current.map((prefix) => prefix + token);
    }
    checkLimit(LIMITS.elements, (current.length + finished.length) * tokens.length);
  }
  if (enclosing.length > 0) reject('the pattern has a "{" that is never closed', 1);
  return current;
}

function step(paths: readonly string[], segment: string, isLast: boolean): string[] {
  if (segment === "**") {
    const folders = [...new Set(paths.flatMap((path) => withSubfolders(path, [])))];
    return isLast ? step(folders, "*", true) : folders;
  }
  const tokens = segment.match(GLOB_TOKEN) ?? [];
  if (!tokens.some(isWildcard)) return paths.map((path) => join(path, segment.replace(/\\(.)/gs, "$1")));
  const matches = library("picomatch")(tokens.map(forPicomatch).join(""), {
    dot: true,
    noglobstar: true,
    literalBrackets: false,
    fastpaths: false,
  });
  return paths.flatMap((path) => names(path).flatMap((name) => (matches(name) ? join(path, name) : [])));
}

function isWildcard(token: string): boolean {
  return token === "*" || token === "?" || token.startsWith("[");
}

/** Picomatch gives meaning to much punctuation that is plain here, and to escaped letters. */
function forPicomatch(token: string): string {
  if (isWildcard(token)) return token.replace(/^\[!/, "[^");
  return token.replace(/^\\/, "").replace(/[!-,:-@[-^`{-~]/, "\\$&");
}

/** Follows symbolic links, except those that lead back to a folder above them. */
function withSubfolders(path: string, ancestors: readonly string[]): string[] {
  const status = unlessThrown(() => statSync(path, { bigint: true }));
  if (!status?.isDirectory()) return [];
  const identity = `${status.dev}:${status.ino}`;
  if (ancestors.includes(identity)) return [];
  return [path, ...names(path).flatMap((name) => withSubfolders(join(path, name), [...ancestors, identity]))];
}

function names(folder: string): string[] {
  return unlessThrown(() => readdirSync(folder)) ?? [];
}
