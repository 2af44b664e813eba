import path from "node:path";
import { fail } from "../diagnostics/diagnostic.ts";
import { isDirectory } from "../install/files.ts";
import type { Context } from "../workspace/context.ts";

/** The context of a command that takes a folder as its argument. */
export function inFolder(context: Context, folder = "."): Context {
  const dir = path.resolve(context.dir, folder);
  if (!isDirectory(dir)) fail("No such folder", `There is no folder ${folder}.`);
  return { ...context, dir };
}
