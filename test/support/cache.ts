import { existsSync } from "node:fs";
import { mkdir, open, rm, writeFile } from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import { waitForLock } from "fs-native-extensions";

const CACHE = process.env.TUFA_TEST_CACHE || path.join(os.homedir(), ".cache", "tufa-tests");

/** A folder that `fill` creates once a machine, however many test processes ask for it at the same time. */
export async function cachedFolder(name: string, fill: (folder: string) => Promise<void>): Promise<string> {
  const folder = path.join(CACHE, name);
  const done = path.join(folder, ".complete");
  if (existsSync(done)) return folder;
  await mkdir(CACHE, { recursive: true });
  const lock = await open(`${folder}.lock`, "a+");
  try {
    await waitForLock(lock.fd);
    if (existsSync(done)) return folder;
    await rm(folder, { recursive: true, force: true });
    await fill(folder);
    await writeFile(done, "");
    return folder;
  } finally {
    await lock.close();
  }
}
