import Queue from "yocto-queue";
import { cached } from "../../support/memoize.ts";
import { UsualLatency } from "./latency.ts";
import type { Traffic } from "./traffic.ts";
import { ConcurrencyWindow, ORDINARY_PACE } from "./window.ts";

/** One throttled type must not narrow the window of all, so it takes three to do that. */
const SHARE_OF_ONE_TYPE = 0.1;

/** How a read went. Without `milliseconds`, it says nothing about the API. */
export interface ReadReport {
  readonly milliseconds?: number;
  /** Set only if it was among more than the ordinary number of calls, which may then be the cause. */
  readonly trouble?: "failed" | "missing";
}

export interface QueuedRead {
  readonly type: string;
  /** Set on one that is still queued, it has the read dropped. */
  isStarted: boolean;
  /** Never rejects. Calls `onSent` when its request leaves. */
  run(onSent: () => void): Promise<ReadReport>;
}

/** Whether more reads may start: those that something waits for, and those that are ahead of their place. */
export interface Admission {
  readonly wanted: boolean;
  readonly ahead: boolean;
}

interface OpenRead {
  readonly typeEpoch: number;
  readonly epoch: number;
  sent: number;
}

/** The reads of one resource type. Types differ in what a read costs, and often in their quota. */
class Lane {
  readonly window = new ConcurrencyWindow(1);
  readonly latency = new UsualLatency();
  readonly wanted = new Queue<QueuedRead>();
  readonly ahead = new Queue<QueuedRead>();
  /** Those that have been sent and not yet found late, oldest first. */
  readonly onTime = new Set<OpenRead>();
  readonly overdue = new Set<OpenRead>();

  constructor(readonly type: string) {}
}

/** Runs the reads of one provider configuration, as many at once as its API bears. */
export class ReadQueue {
  private readonly window = new ConcurrencyWindow(ORDINARY_PACE, SHARE_OF_ONE_TYPE);
  private readonly lanes = new Map<string, Lane>();

  constructor(
    private readonly traffic: Traffic,
    private readonly admission: Admission,
  ) {}

  add(read: QueuedRead, isWanted: boolean): void {
    const lane = cached(this.lanes, read.type, () => new Lane(read.type));
    (isWanted ? lane.wanted : lane.ahead).enqueue(read);
  }

  /** Starts the next read, if there is room for one. The type with the fewest open goes first. */
  startNext(): boolean {
    if (this.window.isFull || !this.traffic.admitsRead) return false;
    let best: Lane | undefined;
    for (const lane of this.lanes.values()) {
      const hasRoom = !lane.window.isFull || this.window.open < ORDINARY_PACE;
      if (hasRoom && (!best || lane.window.open < best.window.open) && this.queueOf(lane)) best = lane;
    }
    const read = best && this.queueOf(best)?.dequeue();
    if (best && read) void this.run(best, read);
    return read !== undefined;
  }

  private queueOf({ wanted, ahead }: Lane): Queue<QueuedRead> | undefined {
    // With nothing open, nothing might ever make room.
    if ((this.admission.wanted || this.window.open === 0) && hasUnstarted(wanted)) return wanted;
    return this.admission.ahead && hasUnstarted(ahead) ? ahead : undefined;
  }

  private async run(lane: Lane, read: QueuedRead): Promise<void> {
    const open: OpenRead = { typeEpoch: lane.window.epoch, epoch: this.window.epoch, sent: 0 };
    read.isStarted = true;
    for (const counter of [lane.window, this.window, this.traffic]) counter.begin();
    const report = await read.run(() => {
      open.sent = performance.now();
      lane.onTime.add(open);
    });
    this.judge(lane, open, report);
    for (const counter of [lane.window, this.window, this.traffic]) counter.end();
  }

  private judge(lane: Lane, read: OpenRead, { milliseconds, trouble }: ReadReport): void {
    // A throttled read takes long to end, so the signs of trouble are in those that are still open.
    const now = performance.now();
    for (const other of lane.onTime) {
      if (!lane.latency.isLate(now - other.sent)) break;
      lane.overdue.add(other);
      this.noteTrouble(lane, other);
    }
    lane.window.noteOverdue([...lane.overdue].map(({ typeEpoch }) => typeEpoch));
    lane.overdue.delete(read);
    if (trouble === "failed") lane.window.noteRefusal(read.typeEpoch);
    if (trouble) this.noteTrouble(lane, read);
    const isOnTime = lane.onTime.delete(read);
    if (milliseconds === undefined) return;
    lane.latency.add(milliseconds);
    if (!isOnTime) return;
    lane.window.noteTimely(read.typeEpoch);
    this.window.noteTimely(read.epoch);
  }

  private noteTrouble(lane: Lane, read: OpenRead): void {
    if (!lane.onTime.delete(read)) return;
    lane.window.noteTrouble(read.typeEpoch);
    this.window.noteTrouble(read.epoch, lane.type);
  }
}

function hasUnstarted(queue: Queue<QueuedRead>): boolean {
  while (queue.peek()?.isStarted) queue.dequeue();
  return queue.size > 0;
}
