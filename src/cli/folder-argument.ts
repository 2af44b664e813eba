import { statSync } from "node:fs";
import path from "node:path";
import { fail } from "../diagnostics/diagnostic.ts";
import type { Context } from "../workspace/context.ts";

/** The context of a command that takes a folder as its argument. */
export function inFolder(context: Context, folder = "."): Context {
  const dir = path.resolve(context.dir, folder);
  if (!statSync(dir, { throwIfNoEntry: false })?.isDirectory()) fail("No such folder", `There is no folder ${folder}.`);
  return { ...context, dir };
}
