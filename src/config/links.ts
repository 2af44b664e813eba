import { lstatSync, readlinkSync } from "node:fs";
import path from "node:path";
import { unlessThrown } from "../support/unless-thrown.ts";

/** As many as Linux follows. A loop is then left for whoever reads the folder to report. */
const MAX_LINKS = 40;

/**
 * The folder that a local module really is in, which is where its own relative sources start and what `path.module`
 * says. Unlike `realpath`, the result stays relative to the root unless a link is absolute.
 */
export function resolveLinks(rootDir: string, dir: string): string {
  const pending = dir.split("/");
  let resolved = dir.startsWith("/") ? "/" : ".";
  let links = 0;
  for (let step = pending.shift(); step !== undefined; step = pending.shift()) {
    const next = path.posix.join(resolved, step);
    const target = links < MAX_LINKS ? linkTarget(path.resolve(rootDir, next)) : undefined;
    if (target === undefined) {
      resolved = next;
      continue;
    }
    links += 1;
    if (path.isAbsolute(target)) resolved = target.startsWith("/") ? "/" : "";
    pending.unshift(...target.split("/"));
  }
  return resolved;
}

function linkTarget(file: string): string | undefined {
  const isLink = unlessThrown(() => lstatSync(file).isSymbolicLink());
  return isLink ? readlinkSync(file).replaceAll(path.sep, "/") : undefined;
}
