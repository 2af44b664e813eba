import { writeFileSync } from "node:fs";
import { type FileHandle, mkdir, open, rm } from "node:fs/promises";
import path from "node:path";
import type { JournalStore } from "../backend.ts";
import { PRIVATE, readIfPresent, syncDirectoryOf } from "./files.ts";

export class JournalFile implements JournalStore {
  readonly location: string;
  private handle: FileHandle | undefined;

  constructor(file: string) {
    this.location = file;
  }

  async read(): Promise<string | undefined> {
    return (await readIfPresent(this.location))?.toString();
  }

  async append(text: string): Promise<void> {
    if (!this.handle) {
      await mkdir(path.dirname(this.location), { recursive: true });
      this.handle = await open(this.location, "a", PRIVATE);
      await syncDirectoryOf(this.location);
    }
    // Copying to the page cache takes less time than handing the work to another thread.
    writeFileSync(this.handle.fd, text);
    await this.handle.datasync();
  }

  async clear(): Promise<void> {
    await this.close();
    await rm(this.location, { force: true });
  }

  async close(): Promise<void> {
    await this.handle?.close();
    this.handle = undefined;
  }
}
