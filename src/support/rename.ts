import fs from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";

const BLOCKED = ["EPERM", "EACCES", "EBUSY"];
/** They add up to about ten seconds. */
const PAUSES_MS = [10, 20, 50, 100, 200, 500, 1000, 1000, 2000, 2000, 3000];

/** On Windows, a virus scanner or an indexer that is reading a new file blocks its renaming for a moment. */
export async function rename(from: string, to: string, platform = process.platform): Promise<void> {
  for (const pause of platform === "win32" ? PAUSES_MS : []) {
    try {
      return await fs.rename(from, to);
    } catch (cause) {
      if (!(cause instanceof Error && "code" in cause && BLOCKED.includes(String(cause.code)))) throw cause;
      await sleep(pause);
    }
  }
  await fs.rename(from, to);
}
