import { formatProvider } from "../../addresses/provider.ts";
import { cached } from "../../support/memoize.ts";
import type { BaseHost } from "../base-host.ts";
import type { ObjectClient } from "../object-client.ts";
import { FirstRead, type ReadRequest, type ReadSurroundings } from "./first-read.ts";
import { type Admission, ReadQueue } from "./read-queue.ts";
import { Traffic } from "./traffic.ts";

/** How much may have been read and not yet planned, in characters of stored attributes. It takes ten times that in memory. */
const MOST_AHEAD = 4 << 20;
const MOST_WANTED = 1 << 20;

/** The reads of all configurations of one provider. */
interface ProviderReads extends ReadSurroundings {
  readonly queues: Map<string, ReadQueue>;
}

/** Starts the first read of each object, when its provider has room for it. */
export class ReadScheduler implements Admission {
  private readonly providers = new Map<string, ProviderReads>();
  /** Those that nothing wants yet, by object. */
  private readonly early = new Map<string, FirstRead>();
  /** The size of each read that has ended, until its object has been planned. */
  private readonly held = new Map<string, number>();
  private heldAhead = 0;
  private heldWanted = 0;
  /** Every object that has been queued. */
  private readonly seen = new Set<string>();
  private isClosed = false;

  constructor(private readonly host: BaseHost) {}

  get wanted(): boolean {
    return this.heldWanted < MOST_WANTED;
  }

  /** After a failure, the run may never come to an object. */
  get ahead(): boolean {
    const { failures, signal } = this.host;
    return this.heldAhead < MOST_AHEAD && !this.isClosed && !failures.any && !signal.aborted;
  }

  trafficOf(client: ObjectClient): Traffic {
    return this.readsOf(client).traffic;
  }

  readAhead(request: ReadRequest): void {
    const { client } = request;
    if (this.seen.has(client.name)) return;
    const read = new FirstRead(request, this.readsOf(client));
    this.early.set(client.name, read);
    this.enqueue(read);
  }

  /** The read of an object that planning has come to. `release` has to follow. */
  want(request: ReadRequest): FirstRead {
    const { client, stored } = request;
    const early = this.early.get(client.name);
    this.early.delete(client.name);
    if (early?.hasEnded) this.heldAhead -= sizeOf(early);
    // The object may have been given to another provider, or another object may have moved to its address.
    const isUsable =
      early?.isStarted && early.request.client.provider === client.provider && early.request.stored === stored;
    if (early && !isUsable) early.abandon();
    const read = early && isUsable ? early : new FirstRead(request, this.readsOf(client));
    read.isWanted = true;
    if (read.hasEnded) this.hold(read);
    this.enqueue(read);
    return read;
  }

  /** The object has been planned. */
  release({ name }: ObjectClient): void {
    const wasFull = !this.wanted;
    this.heldWanted -= this.held.get(name) ?? 0;
    this.held.delete(name);
    if (wasFull) for (const reads of this.providers.values()) startReads(reads);
  }

  /** Starts no more reads ahead, and waits for those that are open. */
  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all([...this.providers.values()].map(({ traffic }) => traffic.calmly(1, async () => undefined)));
    for (const read of this.early.values()) read.abandon();
    this.early.clear();
  }

  private enqueue(read: FirstRead): void {
    const { client } = read.request;
    const { address, variant = "" } = client.subject.provider;
    const reads = this.readsOf(client);
    const key = formatProvider(address) + variant;
    const queue = cached(reads.queues, key, () => new ReadQueue(reads.traffic, this));
    this.seen.add(client.name);
    if (!read.isStarted) queue.add(read, read.isWanted);
    startReads(reads);
  }

  private hold(read: FirstRead): void {
    this.held.set(read.request.client.name, sizeOf(read));
    this.heldWanted += sizeOf(read);
  }

  private readsOf({ subject }: ObjectClient): ProviderReads {
    return cached(this.providers, subject.provider.request.source, () => this.newReads());
  }

  private newReads(): ProviderReads {
    const { host } = this;
    const reads: ProviderReads = {
      queues: new Map(),
      traffic: new Traffic(() => startReads(reads)),
      limited: (work) => (host.runtime.isParallelismGiven ? host.withSlot(work) : work()),
      onEnd: (read) => {
        if (read.isWanted) this.hold(read);
        else if (this.early.get(read.request.client.name) === read) this.heldAhead += sizeOf(read);
      },
    };
    return reads;
  }
}

/** The configurations alternate, so that each gets a share of what room there is. */
function startReads({ queues }: ProviderReads): void {
  for (let isStarting = true; isStarting; ) {
    isStarting = false;
    for (const queue of queues.values()) if (queue.startNext()) isStarting = true;
  }
}

function sizeOf({ request }: FirstRead): number {
  return request.stored.attributes.length;
}
