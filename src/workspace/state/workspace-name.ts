import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { DEFAULT_WORKSPACE } from "../../backends/backend.ts";
import { fail, messageOf } from "../../diagnostics/diagnostic.ts";
import { readOptionalText } from "../../install/files.ts";
import { type Context, dataDir } from "../context.ts";

function selectionFile(context: Context): string {
  return path.join(dataDir(context), "environment");
}

/** The name, if it can stand unescaped as one segment of a path or a URL. */
export function checkWorkspaceName(name: string): string {
  if (/^[\w$&+.:=@~-]+$/.test(name) && name !== "." && name !== "..") return name;
  return fail(
    "Invalid workspace name",
    `${JSON.stringify(name)} cannot name a workspace. Use letters, digits and any of - _ . ~ $ & + : = @.`,
  );
}

/** The workspace that the caller or TF_WORKSPACE imposes. */
export function imposedWorkspace(context: Context): string | undefined {
  return context.workspaceName || context.env.TF_WORKSPACE || undefined;
}

export function currentWorkspace(context: Context): string {
  return checkWorkspaceName(imposedWorkspace(context) ?? (readSelection(context) || DEFAULT_WORKSPACE));
}

function readSelection(context: Context): string {
  return readOptionalText(selectionFile(context))?.trim() ?? "";
}

export function rememberWorkspace(context: Context, name: string): void {
  try {
    mkdirSync(dataDir(context), { recursive: true });
    writeFileSync(selectionFile(context), name);
  } catch (cause) {
    fail("Cannot select the workspace", messageOf(cause));
  }
}
