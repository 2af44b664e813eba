import { mkdir, readdir, rm, stat } from "node:fs/promises";
import path from "node:path";
import { warning } from "../../diagnostics/diagnostic.ts";
import { type BackendType, DEFAULT_WORKSPACE, type StateStore } from "../backend.ts";
import { type Surroundings, settingsSchema } from "../settings.ts";
import { datedBackupName, replaceFile, sibling, unlessMissing } from "./files.ts";
import { JournalFile } from "./journal-file.ts";
import { readSettled, StateFile } from "./state-file.ts";

const STATE_FILE = "terraform.tfstate";

/** As the flags of the same names give them, relative to the root module's folder. */
export interface StatePaths {
  readonly statePath?: string;
  readonly stateOutPath?: string;
  /** `-` keeps no backup. */
  readonly backupPath?: string;
  /** Without a `backupPath`, the backup has the time in its name, so that it replaces no earlier one. */
  readonly datedBackup?: boolean;
}

interface FileStoreOptions extends StatePaths {
  /** The state is about to be relied on. Otherwise it may well have been emptied by a move to another backend. */
  readonly warnIfEmptied?: boolean;
}

export const backendType: BackendType = {
  schema: settingsSchema({ strings: ["path", "workspace_dir"] }),

  async open(settings) {
    const { surroundings } = settings;
    // A script's unset variable must not select the default state.
    for (const name of ["path", "workspace_dir"]) {
      if (settings.has(name) && !settings.string(name)) settings.invalid(name, "must not be empty");
    }
    const workspaceDir = settings.string("workspace_dir") ?? "terraform.tfstate.d";
    const folderOf = (name: string): string => path.resolve(surroundings.dir, workspaceDir, name);
    return {
      workspaces: {
        async list() {
          const entries = await unlessMissing(readdir(folderOf(""), { withFileTypes: true }));
          return (entries ?? []).filter((entry) => entry.isDirectory()).map((entry) => entry.name);
        },
        async create(name) {
          await mkdir(folderOf(name), { recursive: true });
        },
        delete: (name) => rm(folderOf(name), { recursive: true, force: true }),
      },
      async store(workspace) {
        const isDefault = workspace === DEFAULT_WORKSPACE;
        const file = isDefault
          ? (settings.string("path") ?? STATE_FILE)
          : path.join(workspaceDir, workspace, STATE_FILE);
        return fileStore(surroundings, file);
      },
      async close() {},
    };
  },
};

function backupOf(file: string, dir: string, { backupPath, datedBackup }: StatePaths): string | undefined {
  if (backupPath === "-") return undefined;
  if (backupPath) return path.resolve(dir, backupPath);
  return datedBackup ? datedBackupName(file) : `${file}.backup`;
}

/** The state in `file`, unless the paths say otherwise. */
export function fileStore({ dir, report }: Surroundings, file: string, paths: FileStoreOptions = {}): StateStore {
  const location = paths.statePath ?? file;
  const input = path.resolve(dir, location);
  const output = path.resolve(dir, paths.stateOutPath ?? location);
  const backup = backupOf(output, dir, paths);
  const stateFile = new StateFile(output, location);
  const journal = new JournalFile(sibling(stateFile.path, "journal"));

  async function warnIfEmptied(): Promise<void> {
    if (!backup || stateFile.placeholder || !(await unlessMissing(stat(backup)))?.size) return;
    report(
      warning(
        "The state file is empty, but its backup is not",
        `${location} may have been wiped by a crash or a full disk. An apply would now create everything again. If this configuration already manages objects, stop, and restore ${path.relative(dir, backup)} first.`,
      ),
    );
  }

  return {
    location,
    lock: stateFile,
    journal,
    async read() {
      const data = await (input === output ? stateFile.read() : readSettled(input));
      if (paths.warnIfEmptied && data?.length === 0) await warnIfEmptied();
      return data;
    },
    write: (data) => stateFile.write(data),
    file: {
      writesElsewhere: input !== output,
      isMountedAlone: () => stateFile.isMountedAlone,
      async prepareWrite(replacement) {
        const previous = await stateFile.readForWriting();
        const kept = replacement ?? previous;
        if (backup && kept.length > 0) await replaceFile(backup, kept);
      },
    },
  };
}
