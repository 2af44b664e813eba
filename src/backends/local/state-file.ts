import { constants } from "node:fs";
import { type FileHandle, mkdir, open, rm, stat, writeFile } from "node:fs/promises";
import path from "node:path";
import { LockHeld, type LockInfo, parseLockInfo, type StateLock } from "../lock.ts";
import { contentOf, followLinks, PRIVATE, readIfPresent, sibling, unlessMissing } from "./files.ts";
import { untorn, writeInPlace } from "./in-place.ts";
import { isMountedAlone, retire, rewrite } from "./rewrite.ts";
import { refuseIfStranded } from "./stranded.ts";

const READ_ATTEMPTS = 20;
/** Windows lets nobody else read a locked range. This one lies past any content, and inside what OpenTofu locks. */
const WINDOWS_LOCK_RANGE = [2 ** 40, 1] as const;

async function tryLock(handle: FileHandle): Promise<boolean> {
  return (await import("fs-native-extensions")).tryLock(
    handle.fd,
    ...(process.platform === "win32" ? WINDOWS_LOCK_RANGE : []),
  );
}

async function fingerprint(file: string): Promise<string | undefined> {
  const status = await unlessMissing(stat(file, { bigint: true }));
  return status && `${status.ino} ${status.size} ${status.ctimeNs}`;
}

/** Reads again if the file changed meanwhile, since a reader need not hold the lock. */
export async function readSettled(file: string): Promise<Buffer | undefined> {
  for (let attempt = 1; ; attempt++) {
    const before = await fingerprint(file);
    const found = await readIfPresent(file);
    if (attempt === READ_ATTEMPTS || before === (await fingerprint(file))) return found && untorn(found);
  }
}

/** A state file, and the lock on it that OpenTofu takes too. */
export class StateFile implements StateLock {
  /** Behind any links. */
  readonly path: string;
  private readonly infoFile: string;
  /** Open while locked. */
  private locked: FileHandle | undefined;
  /** The file exists only to carry the lock. */
  placeholder = false;
  private mountedAlone: boolean | undefined;

  constructor(
    file: string,
    private readonly shownPath: string,
  ) {
    this.path = followLinks(file);
    this.infoFile = sibling(file, "lock.info");
  }

  /** Then its folder may be thrown away while it is kept. Only a run that writes may ask. */
  get isMountedAlone(): boolean {
    this.mountedAlone ??= isMountedAlone(this.path);
    return this.mountedAlone;
  }

  async acquire(info: LockInfo): Promise<void> {
    const existed = (await fingerprint(this.path)) !== undefined;
    const handle = await this.openLocked();
    try {
      await refuseIfStranded(this.path, handle, tryLock);
      await writeFile(this.infoFile, JSON.stringify({ ...info, Path: this.shownPath }), { mode: PRIVATE });
    } catch (cause) {
      await handle.close();
      throw cause;
    }
    this.locked = handle;
    this.placeholder = !existed;
  }

  async release(): Promise<void> {
    const handle = this.locked;
    if (!handle) return;
    this.locked = undefined;
    try {
      await rm(this.infoFile, { force: true });
      const isUnused = this.placeholder && (await handle.stat()).size === 0;
      if (isUnused && (await this.leadsTo(handle))) await rm(this.path, { force: true }).catch(() => undefined);
    } finally {
      await retire(handle);
    }
  }

  async breakOpen(): Promise<void> {
    throw new Error("the lock on a local state ends with the process that holds it, and no other can release it");
  }

  /** Through the handle that holds the lock, if one does. A torn file is then mended, so that other tools can read it. */
  async read(): Promise<Buffer | undefined> {
    if (!this.locked) return readSettled(this.path);
    const content = await contentOf(this.locked);
    const whole = untorn(content);
    if (whole !== content) await writeInPlace(this.locked, whole);
    return whole;
  }

  /** The content, once it is certain that the file can be written. */
  async readForWriting(): Promise<Buffer> {
    const handle = this.locked ?? (await this.open());
    try {
      if (!this.locked) await refuseIfStranded(this.path, handle, tryLock);
      return untorn(await contentOf(handle));
    } finally {
      if (handle !== this.locked) await handle.close();
    }
  }

  async write(data: Uint8Array): Promise<void> {
    if (this.locked) {
      if (!(await this.leadsTo(this.locked))) this.locked = await this.lockReplacement(this.locked);
      this.locked = await this.rewrite(this.locked, data, tryLock);
      return;
    }
    let handle = await this.open();
    try {
      handle = await this.rewrite(handle, data);
    } finally {
      await handle.close();
    }
  }

  private async rewrite(handle: FileHandle, data: Uint8Array, lock?: typeof tryLock): Promise<FileHandle> {
    // Nothing can be renamed over such a file, nor on Windows over any that is open.
    if (process.platform !== "win32" && !this.isMountedAlone) return rewrite(this.path, handle, data, lock);
    await writeInPlace(handle, data);
    return handle;
  }

  private async open(): Promise<FileHandle> {
    if ((await unlessMissing(stat(this.path)))?.isFile() === false) throw new Error("it is not an ordinary file");
    await mkdir(path.dirname(this.path), { recursive: true });
    return open(this.path, constants.O_RDWR | constants.O_CREAT, PRIVATE);
  }

  private async openLocked(): Promise<FileHandle> {
    const handle = await this.open();
    try {
      if ((await tryLock(handle)) && (await this.leadsTo(handle))) return handle;
      throw new LockHeld(parseLockInfo((await readIfPresent(this.infoFile))?.toString()));
    } catch (cause) {
      await handle.close();
      throw cause;
    }
  }

  private async leadsTo(handle: FileHandle): Promise<boolean> {
    const named = await unlessMissing(stat(this.path, { bigint: true }));
    return named?.ino === (await handle.stat({ bigint: true })).ino;
  }

  /** An editor, a checkout or a file synchronizer has deleted the locked file, or put another in its place. */
  private async lockReplacement(previous: FileHandle): Promise<FileHandle> {
    const handle = await this.openLocked();
    try {
      const content = await contentOf(handle);
      if (content.length > 0 && !content.equals(await contentOf(previous))) {
        throw new Error("a file with other content has taken its place since it was locked");
      }
    } catch (cause) {
      await handle.close();
      throw cause;
    }
    await retire(previous);
    return handle;
  }
}
