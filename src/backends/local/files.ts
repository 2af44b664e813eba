import { existsSync, readlinkSync, realpathSync } from "node:fs";
import { type FileHandle, mkdir, open, readFile, rm, stat, writeFile } from "node:fs/promises";
import path from "node:path";
import { codeOf } from "../../diagnostics/causes.ts";
import { rename } from "../../support/rename.ts";

/** State and journals hold secrets. */
export const PRIVATE = 0o600;
const MAX_LINKS = 40;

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

export async function contentOf(handle: FileHandle): Promise<Buffer> {
  const content = Buffer.alloc((await handle.stat()).size);
  await handle.read({ buffer: content, position: 0 });
  return content;
}

/** Where a name leads, even if nothing is there yet. */
export function followLinks(file: string, hops = MAX_LINKS): string {
  try {
    const target = readlinkSync(file);
    return hops === 0 ? file : followLinks(path.resolve(realpathSync(path.dirname(file)), target), hops - 1);
  } catch {
    // It is no link, or else using it will show what is wrong.
    return file;
  }
}

/** A hidden file beside another. */
export function sibling(file: string, suffix: string): string {
  return path.join(path.dirname(file), `.${path.basename(file).replace(/^\./, "")}.${suffix}`);
}

/** A name for a backup of the file that replaces no earlier one. */
export function datedBackupName(file: string): string {
  let seconds = Math.floor(Date.now() / 1000);
  while (existsSync(`${file}.${seconds}.backup`)) seconds++;
  return `${file}.${seconds}.backup`;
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

/** False where `to` is mounted by itself, as into a container, and so can only be written in place. */
export async function renameUnlessMounted(from: string, to: string): Promise<boolean> {
  try {
    await rename(from, to);
    return true;
  } catch (cause) {
    if (codeOf(cause) === "EBUSY") return false;
    throw cause;
  }
}

/** Writes a private file whole or not at all. A link, a pipe or a device such as /dev/null stays what it is. */
export async function replaceFile(name: string, data: Uint8Array | string): Promise<void> {
  if ((await unlessMissing(stat(name)))?.isFile() === false) return writeFile(name, data);
  const file = followLinks(name);
  const temporary = sibling(file, "new");
  await (await createFile(temporary, data)).close();
  try {
    if (!(await renameUnlessMounted(temporary, file))) await writeFile(file, data, { flush: true });
  } finally {
    await rm(temporary, { force: true });
  }
  await syncDirectoryOf(file);
}
