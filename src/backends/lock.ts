import { randomUUID } from "node:crypto";
import { hostname, userInfo } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { COMPATIBLE_VERSION } from "../addresses/release.ts";
import { fail, failWithCode, messageOf } from "../diagnostics/diagnostic.ts";
import { unlessThrown } from "../support/unless-thrown.ts";

/** Who holds a lock, with OpenTofu's field names. */
export interface LockInfo {
  readonly ID: string;
  readonly Operation: string;
  readonly Info: string;
  readonly Who: string;
  readonly Version: string;
  readonly Created: string;
  readonly Path: string;
}

/** The rules for calls at the top of backend.ts hold here too. */
export interface StateLock {
  /** Throws LockHeld if somebody else has it. A repeated call that finds the lock of this `info` succeeds. */
  acquire(info: LockInfo): Promise<void>;
  /** While it is held: what `breakOpen` takes, where that is not `info.ID`. */
  readonly heldId?: string;
  /** Asked before writes, at most once a second. Absent where the store itself refuses a run whose lock was broken. */
  isHeld?(): Promise<boolean>;
  release(): Promise<void>;
  /** Breaks somebody else's lock, if `checkLockId` passes. */
  breakOpen(id: string): Promise<void>;
}

export interface LockRequest {
  readonly operation: string;
  /** How long to keep trying, in milliseconds. */
  readonly timeout?: number;
}

const SHOWN_FIELDS = ["ID", "Path", "Operation", "Who", "Version", "Created", "Info"] as const;
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 2000;

export class LockHeld extends Error {
  constructor(readonly holder: Partial<LockInfo>) {
    super("another run holds the lock");
  }
}

/** The lock was taken from this run, which must write no more. */
export class LockBroken extends Error {
  constructor() {
    super("its lock was broken during this run, so another run may have changed it");
  }
}

/** The lock to be released is not there. */
export class LockMismatch extends Error {}

export function newLockInfo(operation: string, user = accountName()): LockInfo {
  return {
    ID: randomUUID(),
    Operation: operation,
    Info: "",
    Who: `${user}@${hostname()}`,
    Version: COMPATIBLE_VERSION,
    Created: goTime(new Date()),
    Path: "",
  };
}

/** Empty for a user ID that the system has no name for, as is common in containers. */
function accountName(): string {
  return unlessThrown(() => userInfo().username) ?? "";
}

/** OpenTofu releases a DynamoDB lock only if it writes the same text again, and Go drops trailing zeros. */
function goTime(date: Date): string {
  return date.toISOString().replace(/\.?0*Z$/, "Z");
}

/** Whatever can be told from a lock's description. An unreadable one still means that the lock is held. */
export function parseLockInfo(text: string | undefined): Partial<LockInfo> {
  return { ...unlessThrown(() => JSON.parse(text ?? "")) };
}

/** Refuses to remove a lock other than the one that is meant. */
export function checkLockId(holder: Partial<LockInfo> | undefined, id: string): void {
  if (!holder) throw new LockMismatch("the state is not locked");
  if (holder.ID !== id) throw new LockMismatch(`the lock's ID is "${holder.ID ?? ""}", not "${id}"`);
}

interface Patience {
  readonly timeout: number;
  readonly signal: AbortSignal;
  /** Called once, before the first pause. */
  readonly onWait?: (holder: Partial<LockInfo>) => void;
}

export async function acquireLock(
  lock: StateLock,
  info: LockInfo,
  { timeout, signal, onWait }: Patience,
): Promise<void> {
  const deadline = Date.now() + timeout;
  for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
    try {
      return await lock.acquire(info);
    } catch (cause) {
      const remaining = deadline - Date.now();
      const summary = "Error acquiring the state lock";
      if (!(cause instanceof LockHeld)) fail(summary, describeFailure(cause));
      if (remaining <= 0 || signal.aborted) failWithCode("locked", summary, describeFailure(cause));
      if (pause === FIRST_PAUSE_MS) onWait?.(cause.holder);
      await sleep(Math.min(pause, remaining), undefined, { signal }).catch(() => undefined);
    }
  }
}

function describeFailure(cause: unknown): string {
  if (!(cause instanceof LockHeld)) return `The backend could not be locked: ${messageOf(cause)}`;
  const lines = SHOWN_FIELDS.map((name) => `  ${`${name}:`.padEnd(11)}${cause.holder[name] ?? ""}`.trimEnd());
  return [
    "Another run holds the lock on this state.",
    // A run describes its lock just after taking it.
    Object.keys(cause.holder).length > 0 ? ["Lock Info:", ...lines].join("\n") : "It has not said who it is.",
    "Wait for it to finish, or pass -lock-timeout. If that run is dead, release its lock with `tufa force-unlock ID`.",
  ].join("\n\n");
}
