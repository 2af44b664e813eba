import { linkSync, rmSync } from "node:fs";
import { type FileHandle, link, rename, rm } from "node:fs/promises";
import { codeOf } from "../../diagnostics/causes.ts";
import { createFile, PRIVATE, renameUnlessMounted, sibling, syncDirectoryOf } from "./files.ts";
import { writeAt, writeInPlace } from "./in-place.ts";

/** Makes a tool that still has a replaced file open fail, rather than take its content for the state. */
const REPLACED = "This file was replaced while you waited for it. Run the command again.\n";

/**
 * Gives `file`, which is open as `original`, new content, such that its name always leads to a whole snapshot. A rename
 * alone would achieve that, but OpenTofu waits for a lock on the file that it opened first, and would go on to use the
 * old one. So a new file stands in while the original is rewritten, and the original then gets its name back.
 *
 * Resolves to whichever file has the name in the end, and closes the other.
 */
export async function rewrite(
  file: string,
  original: FileHandle,
  data: Uint8Array,
  lock?: (standIn: FileHandle) => Promise<unknown>,
): Promise<FileHandle> {
  const [standInName, asideName] = [standInOf(file), asideOf(file)];
  const standIn = await createFile(standInName, data);
  let standInStays = false;
  try {
    await lock?.(standIn);
    await rm(asideName, { force: true });
    const keptAside = await succeeds(link(file, asideName));
    if (await renameUnlessMounted(standInName, file)) {
      await syncDirectoryOf(file);
      // Without hard links, or room for both, there is no way back.
      standInStays = !(keptAside && (await succeeds(restore(original, data, asideName, file))));
    } else await writeInPlace(original, data);
  } finally {
    await succeeds(rm(asideName, { force: true }));
    await retire(standInStays ? original : standIn);
    await succeeds(rm(standInName, { force: true }));
  }
  return standInStays ? standIn : original;
}

/** Whether the file is mounted by itself, as into a container. No hard link crosses a mount, even within one device. */
export function isMountedAlone(file: string): boolean {
  if (process.platform !== "linux") return false;
  try {
    rmSync(standInOf(file), { force: true });
    linkSync(file, standInOf(file));
    rmSync(standInOf(file));
    return false;
  } catch (cause) {
    return codeOf(cause) === "EXDEV";
  }
}

function standInOf(file: string): string {
  return sibling(file, "new");
}

export function asideOf(file: string): string {
  return sibling(file, "old");
}

/** Closes a file. If it has lost its name, whoever waits for its lock must not go on to store a state in it. */
export async function retire(handle: FileHandle): Promise<void> {
  try {
    if ((await handle.stat()).nlink === 0) await succeeds(overwrite(handle, Buffer.from(REPLACED)));
  } finally {
    await handle.close();
  }
}

async function restore(original: FileHandle, data: Uint8Array, from: string, to: string): Promise<void> {
  await original.chmod(PRIVATE);
  await overwrite(original, data);
  await original.datasync();
  await rename(from, to);
  await syncDirectoryOf(to);
}

async function overwrite(handle: FileHandle, data: Uint8Array): Promise<void> {
  await writeAt(handle, data, 0);
  await handle.truncate(data.length);
}

function succeeds(operation: Promise<void>): Promise<boolean> {
  return operation.then(
    () => true,
    () => false,
  );
}
