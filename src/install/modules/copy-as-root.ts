import { realpathSync } from "node:fs";
import { cp } from "node:fs/promises";
import path from "node:path";
import { parseModuleSource } from "../../addresses/module-source.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import { redact } from "../../net/redact.ts";
import { isDirectory, namesIn, withStaging } from "../files.ts";
import { attempt, type Installation } from "../installation.ts";
import { ModuleDownloads } from "./downloads.ts";

const RELATIVE_PATH = /^\.\.?(?:[/\\]|$)/;

/** Copies a module's files, except hidden ones, into the working directory, which must be empty. */
export async function copyAsRoot(installation: Installation, source: string): Promise<void> {
  const { dir, dataDir, emit } = installation;
  const present = namesIn(dir).find((name) => name !== ".terraform" && path.join(dir, name) !== dataDir);
  if (present !== undefined) {
    fail("Directory is not empty", `-from-module needs an empty folder, and this one holds ${present}.`);
  }
  emit({ type: "module_copying", source: redact(source) });
  await attempt({ summary: "Failed to copy module", goal: `copy the module at ${redact(source)}` }, () =>
    withStaging(path.join(dataDir, "modules"), async (staging) => {
      const from = realpathSync(await folderOf(installation, source, staging));
      // The working directory may itself be inside the module.
      const itself = realpathSync(dir);
      const filter = (file: string): boolean => !path.basename(file).startsWith(".") && file !== itself;
      for (const name of namesIn(from)) {
        await cp(path.join(from, name), path.join(dir, name), { recursive: true, verbatimSymlinks: true, filter });
      }
    }),
  );
}

/** Where the module is, once it has been downloaded if need be. */
async function folderOf(installation: Installation, text: string, staging: string): Promise<string> {
  const local = path.resolve(installation.dir, text);
  const source = RELATIVE_PATH.test(text) || isDirectory(local) ? undefined : parseModuleSource(text);
  if (!source || source.kind === "local") return local;
  const { subdir } = await new ModuleDownloads(installation, staging).download("root", source, []);
  return path.join(staging, "root", subdir);
}
