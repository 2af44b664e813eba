import { realpathSync } from "node:fs";
import path from "node:path";
import { unlessThrown } from "../../support/unless-thrown.ts";

/** A folder as the shell names it in `PWD`, symbolic links and all: `path.cwd` and `abspath` end up in state. */
export function shellDirectory(actual: string, pwd: string | undefined): string {
  if (!pwd || pwd === actual || !path.isAbsolute(pwd)) return actual;
  // A parent that changed the directory or the user may have left a stale value.
  return unlessThrown(() => realpathSync(pwd)) === actual ? pwd : actual;
}
