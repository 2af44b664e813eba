import { mkdir, open } from "node:fs/promises";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const POLL_MS = 50;

/** Takes the lock that `tofu` takes on a package of the plugin cache. The system releases it if the process dies. */
export async function withCacheLock<T>(directory: string, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  const { tryLock } = await import("fs-native-extensions");
  await mkdir(path.dirname(directory), { recursive: true });
  const handle = await open(`${directory}.lock`, "a+");
  try {
    while (!tryLock(handle.fd)) await sleep(POLL_MS, undefined, { signal });
    return await work();
  } finally {
    await handle.close();
  }
}
