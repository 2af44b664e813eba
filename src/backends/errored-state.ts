import { randomUUID } from "node:crypto";
import { tmpdir } from "node:os";
import path from "node:path";
import { rename } from "../support/rename.ts";
import { datedBackupName, replaceFile } from "./local/files.ts";

const ERRORED_FILE = "errored.tfstate";

/** Puts a state that its backend would not take somewhere else, and says how to get it from there. */
export async function rescueState(data: Buffer, dir: string): Promise<string> {
  // What an earlier failure left may never have been pushed.
  const earlier = path.resolve(dir, ERRORED_FILE);
  await rename(earlier, datedBackupName(earlier)).catch(() => undefined);
  // The second place is often on another disk.
  for (const file of [ERRORED_FILE, path.join(tmpdir(), `${randomUUID()}.${ERRORED_FILE}`)]) {
    try {
      await replaceFile(path.resolve(dir, file), data);
    } catch {
      continue;
    }
    return `The state is in ${file} instead. Once the cause is mended, and before any other run, store it with:\n\n  tufa state push ${file}`;
  }
  return `It could not be written to ${ERRORED_FILE} either, so here it is, secrets included. Copy it to a file, and store it with \`tufa state push FILE\` before any other run.\n\n  ${data}`;
}
