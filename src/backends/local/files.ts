import { type FileHandle, mkdir, open, readFile, rename, rm } from "node:fs/promises";
import path from "node:path";
import { codeOf } from "../outage.ts";

/** State and journals hold secrets. */
export const PRIVATE = 0o600;

/** Undefined where the file does not exist. */
export async function unlessMissing<T>(operation: Promise<T>): Promise<T | undefined> {
  try {
    return await operation;
  } catch (cause) {
    if (codeOf(cause) === "ENOENT") return undefined;
    throw cause;
  }
}

export function readIfPresent(file: string): Promise<Buffer | undefined> {
  return unlessMissing(readFile(file));
}

/** A hidden file beside another. */
export function sibling(file: string, suffix: string): string {
  return path.join(path.dirname(file), `.${path.basename(file).replace(/^\./, "")}.${suffix}`);
}

/** Makes a new or renamed entry survive a power cut. Not every system can, and the data is no less safe for trying. */
export async function syncDirectoryOf(file: string): Promise<void> {
  const directory = await open(path.dirname(file), "r").catch(() => undefined);
  await directory?.sync().catch(() => undefined);
  await directory?.close();
}

/** A new private file that durably holds the data, still open. A failure leaves nothing behind. */
export async function createFile(file: string, data: Uint8Array | string): Promise<FileHandle> {
  await mkdir(path.dirname(file), { recursive: true });
  await rm(file, { force: true });
  const handle = await open(file, "wx+", PRIVATE);
  try {
    await handle.writeFile(data);
    await handle.datasync();
    return handle;
  } catch (cause) {
    await handle.close();
    await rm(file, { force: true });
    throw cause;
  }
}

/** Writes a private file whole or not at all. */
export async function replaceFile(file: string, data: Uint8Array | string): Promise<void> {
  const temporary = sibling(file, "new");
  await (await createFile(temporary, data)).close();
  await rename(temporary, file).catch(async (cause: unknown) => {
    await rm(temporary, { force: true });
    throw cause;
  });
  await syncDirectoryOf(file);
}
