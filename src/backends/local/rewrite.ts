import { type FileHandle, link, rename, rm } from "node:fs/promises";
import { createFile, PRIVATE, renameUnlessMounted, sibling, syncDirectoryOf } from "./files.ts";

/** Makes a tool that still has a replaced file open fail, rather than take its content for the state. */
const REPLACED = "This file was replaced while you waited for it. Run the command again.\n";

/**
 * Gives `file`, which is open as `original`, new content, such that its name always leads to a whole snapshot. A rename
 * alone would achieve that, but OpenTofu waits for a lock on the file that it opened first, and would go on to use the
 * old one. So a new file stands in while the original is rewritten, and the original then gets its name back.
 *
 * Windows cannot rename over an open file, nor can a file that is mounted by itself be renamed over. There the original
 * is rewritten under its own name, and the new file is the copy from which a torn one is mended.
 *
 * Resolves to whichever file has the name in the end, and closes the other.
 */
export async function rewrite(
  file: string,
  original: FileHandle,
  data: Uint8Array,
  lock?: (standIn: FileHandle) => Promise<unknown>,
): Promise<FileHandle> {
  const [standInName, asideName] = [standInOf(file), sibling(file, "old")];
  const standIn = await createFile(standInName, data);
  let standInStays = false;
  let mayBeTorn = false;
  try {
    const mayRename = process.platform !== "win32";
    if (mayRename) await lock?.(standIn);
    await rm(asideName, { force: true });
    const keptAside = mayRename && (await succeeds(link(file, asideName)));
    if (mayRename && (await renameUnlessMounted(standInName, file))) {
      await syncDirectoryOf(file);
      // Without hard links, or room for both, there is no way back.
      standInStays = !(keptAside && (await succeeds(restore(original, data, asideName, file))));
    } else {
      mayBeTorn = true;
      await writeInPlace(original, data);
      mayBeTorn = false;
    }
  } finally {
    await succeeds(rm(asideName, { force: true }));
    await retire(standInStays ? original : standIn);
    if (!mayBeTorn) await succeeds(rm(standInName, { force: true }));
  }
  return standInStays ? standIn : original;
}

export function standInOf(file: string): string {
  return sibling(file, "new");
}

/** Emptied first, so that a crash leaves a beginning of the data, and never a mixture that could pass for a state. */
export async function writeInPlace(handle: FileHandle, data: Uint8Array): Promise<void> {
  await handle.truncate(0);
  await overwrite(handle, data);
  await handle.datasync();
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
  for (let written = 0; written < data.length; ) {
    written += (await handle.write(data, written, data.length - written, written)).bytesWritten;
  }
  await handle.truncate(data.length);
}

function succeeds(operation: Promise<void>): Promise<boolean> {
  return operation.then(
    () => true,
    () => false,
  );
}
