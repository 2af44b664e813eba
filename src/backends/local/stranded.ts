import { existsSync } from "node:fs";
import { type FileHandle, open } from "node:fs/promises";
import { member, tryParseJson } from "../../support/untrusted-json.ts";
import { LockHeld } from "../lock.ts";
import { contentOf } from "./files.ts";
import { asideOf } from "./rewrite.ts";

/**
 * A run that is killed in `rewrite` can leave the original file without its name. An OpenTofu that was waiting for its
 * lock then works on that file. Throws if one is doing so or has done so, since the next write would delete the file.
 */
export async function refuseIfStranded(
  file: string,
  current: FileHandle,
  tryLock: (handle: FileHandle) => Promise<boolean>,
): Promise<void> {
  const aside = asideOf(file);
  if (!existsSync(aside)) return;
  const original = await open(aside, "r+");
  try {
    if ((await original.stat({ bigint: true })).ino === (await current.stat({ bigint: true })).ino) return;
    if (!(await tryLock(original))) throw new LockHeld({});
    const [theirs, named] = [await original.readFile(), await contentOf(current)];
    if (theirs.equals(named) || !(serialOf(theirs) >= serialOf(named))) return;
    throw new Error(
      `another tool stored its state in ${aside} after Tufa was killed. Compare that file with ${file}, and move it over that one or away`,
    );
  } finally {
    await original.close();
  }
}

/** NaN for what is not a whole state. An encrypted one has its serial in the clear. */
function serialOf(content: Buffer): number {
  return Number(member(tryParseJson(content.toString()), "serial"));
}
