import { setImmediate as nextTurn } from "node:timers/promises";
import type { Cipher } from "../state/cipher.ts";
import { formatJournalRecord, type Journal } from "../state/journal.ts";

type Entry = Journal["entries"][number];

/** Commits entries in groups: all that arrive while one group is being written go into the next. */
export class JournalWriter {
  /** Until it is written. */
  private header: string;
  private gathering: Entry[] | undefined;
  /** Stays rejected after a failure, since nothing may follow a record that could be torn. */
  private committed: Promise<void> = Promise.resolve();

  constructor(
    header: string,
    private readonly cipher: Cipher,
    private readonly append: (text: string) => Promise<void>,
  ) {
    this.header = header;
  }

  /** Entries keep the order of these calls. Resolves when this one is durable. */
  write(entry: Entry): Promise<void> {
    if (!this.gathering) {
      const group: Entry[] = [];
      this.gathering = group;
      this.committed = this.committed.then(() => this.commit(group));
    }
    this.gathering.push(entry);
    return this.committed;
  }

  async idle(): Promise<void> {
    await this.committed.catch(() => undefined);
  }

  private async commit(group: readonly Entry[]): Promise<void> {
    // Those whom the last commit released get to add their next entries first.
    await nextTurn();
    this.gathering = undefined;
    await this.append(this.header + (await formatJournalRecord(group, this.cipher)));
    this.header = "";
  }
}
