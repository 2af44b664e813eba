import { constants } from "node:fs";
import { type FileHandle, link, mkdir, open, realpath, rename, rm, stat, writeFile } from "node:fs/promises";
import path from "node:path";
import type { StateLock } from "../backend.ts";
import { LockHeld, type LockInfo, parseLockInfo } from "../lock.ts";
import { createFile, PRIVATE, readIfPresent, sibling, syncDirectoryOf, unlessMissing } from "./files.ts";

/** Makes a tool that still has a replaced file open fail, rather than take its content for the state. */
const REPLACED = "This file was replaced while you waited for it. Run the command again.\n";
const READ_ATTEMPTS = 20;

async function tryLock(handle: FileHandle): Promise<boolean> {
  return (await import("fs-native-extensions")).tryLock(handle.fd);
}

async function fingerprint(file: string): Promise<string | undefined> {
  const status = await unlessMissing(stat(file, { bigint: true }));
  return status && `${status.ino} ${status.size} ${status.ctimeNs}`;
}

/** Reads again if the file changed meanwhile, since a reader need not hold the lock. */
export async function readSettled(file: string): Promise<Buffer | undefined> {
  for (let attempt = 1; ; attempt++) {
    const before = await fingerprint(file);
    const data = await readIfPresent(file);
    if (attempt === READ_ATTEMPTS || before === (await fingerprint(file))) return data;
  }
}

async function overwrite(handle: FileHandle, data: Uint8Array): Promise<void> {
  for (let written = 0; written < data.length; ) {
    written += (await handle.write(data, written, data.length - written, written)).bytesWritten;
  }
  await handle.truncate(data.length);
}

/** A state file, and the lock on it that OpenTofu takes too. */
export class StateFile implements StateLock {
  readonly #file: string;
  readonly #shownPath: string;
  /** Open while locked. */
  #locked: FileHandle | undefined;
  /** The file exists only to carry the lock. */
  placeholder = false;

  constructor(file: string, shownPath: string) {
    this.#file = file;
    this.#shownPath = shownPath;
  }

  get #infoFile(): string {
    return sibling(this.#file, "lock.info");
  }

  async #open(): Promise<FileHandle> {
    await mkdir(path.dirname(this.#file), { recursive: true });
    return open(this.#file, constants.O_RDWR | constants.O_CREAT, PRIVATE);
  }

  async acquire(info: LockInfo): Promise<void> {
    const existed = (await fingerprint(this.#file)) !== undefined;
    const handle = await this.#open();
    try {
      const held =
        (await tryLock(handle)) && (await handle.stat()).ino === (await unlessMissing(stat(this.#file)))?.ino;
      if (!held) throw new LockHeld(parseLockInfo((await readIfPresent(this.#infoFile))?.toString()));
      await writeFile(this.#infoFile, JSON.stringify({ ...info, Path: this.#shownPath }), { mode: PRIVATE });
    } catch (cause) {
      await handle.close();
      throw cause;
    }
    this.#locked = handle;
    this.placeholder = !existed;
  }

  async release(): Promise<void> {
    const handle = this.#locked;
    this.#locked = undefined;
    try {
      await rm(this.#infoFile, { force: true });
      if (this.placeholder && (await handle?.stat())?.size === 0) await rm(this.#file, { force: true });
    } finally {
      await handle?.close();
    }
  }

  async breakOpen(): Promise<void> {
    throw new Error("the lock on a local state ends with the process that holds it, and no other can release it");
  }

  /**
   * The name always leads to a whole, locked snapshot. A rename alone would achieve that, but OpenTofu waits for a
   * lock on the file that it opened first, and would go on to use the old one. So a new file stands in while the
   * original is rewritten, and the original then gets its name back.
   */
  async write(data: Uint8Array): Promise<void> {
    const file = (await unlessMissing(realpath(this.#file))) ?? this.#file;
    const [standInName, asideName] = [sibling(file, "new"), sibling(file, "old")];
    const original = this.#locked ?? (await this.#open());
    let [current, retired]: (FileHandle | undefined)[] = [original, undefined];
    try {
      const standIn = await createFile(standInName, data);
      retired = standIn;
      if (this.#locked) await tryLock(standIn);
      await rm(asideName, { force: true });
      const keptAside = await succeeds(link(file, asideName));
      await rename(standInName, file);
      await syncDirectoryOf(file);
      // Without hard links, or room for both, the stand-in stays.
      const restored = keptAside && (await succeeds(restore(original, data, asideName, file)));
      if (!restored) [current, retired] = [standIn, original];
      await rm(asideName, { force: true });
      if ((await retired.stat()).nlink === 0) await succeeds(overwrite(retired, Buffer.from(REPLACED)));
    } finally {
      await retired?.close();
      if (this.#locked) this.#locked = current;
      else await current?.close();
    }
  }
}

async function restore(original: FileHandle, data: Uint8Array, from: string, to: string): Promise<void> {
  await original.chmod(PRIVATE);
  await overwrite(original, data);
  await original.datasync();
  await rename(from, to);
  await syncDirectoryOf(to);
}

function succeeds(operation: Promise<void>): Promise<boolean> {
  return operation.then(
    () => true,
    () => false,
  );
}
