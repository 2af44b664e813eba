import { readdirSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import { isIgnoredFile } from "../config/files.ts";
import { readUserFile } from "../config/reader.ts";
import { fail, messageOf } from "../diagnostics/diagnostic.ts";
import { attemptEach, collecting } from "../diagnostics/problems.ts";
import { formatSource } from "../hcl/format.ts";
import { decodeSource } from "../hcl/source.ts";
import { compareStrings } from "../values/order.ts";
import type { Context } from "./context.ts";
import { folderDialect } from "./dialect.ts";

const TOFU_EXTENSIONS = [".tofu", ".tofutest.hcl"];
const EXTENSIONS = [".tf", ".tfvars", ".tftest.hcl", ".tfmock.hcl", ".tfquery.hcl", ...TOFU_EXTENSIONS];

export interface Formatted {
  readonly name: string;
  readonly before: string;
  readonly after: string;
}

export interface FormatOptions {
  /** Files and folders. */
  readonly targets: readonly string[];
  readonly recursive: boolean;
  readonly write: boolean;
  readonly onFile: (file: Formatted) => void;
}

export function formatBytes(name: string, bytes: Uint8Array): Formatted {
  const file = decodeSource(name, bytes, name.endsWith(".tfvars"));
  // `before` keeps a byte order mark, which formatting removes.
  const before = Buffer.from(file.text).equals(bytes) ? file.text : `\ufeff${file.text}`;
  return { name, after: formatSource(file), before };
}

/** Formats every file that it can, and then throws what is wrong with the others. */
export function formatFiles(context: Context, { targets, recursive, write, onFile }: FormatOptions): void {
  collecting(context.report, (report) => {
    const relative = targets.map((target) => path.relative(context.dir, path.resolve(context.dir, target)) || ".");
    const names = attemptEach(relative, report, (target) => filesOf(context, target, recursive)).flat();
    attemptEach(names, report, (name) => {
      const file = formatBytes(name, readUserFile(context.dir, name));
      if (write && file.after !== file.before) {
        onDisk("write", name, () => writeFileSync(path.resolve(context.dir, name), file.after));
      }
      onFile(file);
    });
  });
}

function onDisk<T>(verb: string, name: string, work: () => T): T {
  try {
    return work();
  } catch (cause) {
    fail(`Cannot ${verb} ${name}`, `${messageOf(cause)}.`);
  }
}

const endsIn = (name: string, extensions: readonly string[]): boolean => extensions.some((each) => name.endsWith(each));

function filesOf(context: Context, target: string, recursive: boolean): string[] {
  const stats = onDisk("read", target, () => statSync(path.resolve(context.dir, target)));
  if (stats.isDirectory()) return filesIn(context, target, recursive);
  if (endsIn(target, EXTENSIONS)) return [target];
  fail(`Cannot format ${target}`, `Only files that end in ${EXTENSIONS.join(", ")} can be formatted.`);
}

function filesIn(context: Context, dir: string, recursive: boolean): string[] {
  return onDisk("read", dir, () => readdirSync(path.resolve(context.dir, dir), { withFileTypes: true }))
    .filter(({ name }) => !isIgnoredFile(name))
    .sort((a, b) => compareStrings(a.name, b.name))
    .flatMap((entry) => {
      const name = path.join(dir, entry.name);
      if (entry.isDirectory()) return recursive ? filesIn(context, name, recursive) : [];
      const isUnread = endsIn(name, TOFU_EXTENSIONS) && !folderDialect(context).readsTofuFiles;
      return endsIn(name, EXTENSIONS) && !isUnread ? [name] : [];
    });
}
