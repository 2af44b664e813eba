import { createHook, executionAsyncId, executionAsyncResource } from "node:async_hooks";
import type { Range } from "../diagnostics/range.ts";
import { callerOf, framesOf, stackOf } from "./places.ts";

/** Work that user code has begun and that has not ended. */
export interface UnawaitedWork {
  /** Where it was begun, if the stack reaches that far. */
  readonly range: Range | undefined;
  /** Set if it can call back at any time, with no sign beforehand. */
  readonly unseen?: "host" | "add-on" | "exit listener";
}

/**
 * Which work counts; each takes in the one before. A brief timer is one that the user's own line has set and `unref`ed.
 * Other work that has been `unref`ed counts only if a call of the user's began it: packages keep idle timers for good.
 */
export type WorkKinds = "referenced" | "brief timers" | "unrefed";

export const POLL_MILLISECONDS = 10;
/** How long to wait for what may be harmless, and may never end. */
export const BRIEF_WAIT_MILLISECONDS = 3000;

interface Begun {
  readonly type: string;
  readonly resource: object;
  /** Has the stack. */
  readonly site: object;
}

/** Node's names for what calls back once, and is then destroyed. */
const REQUESTS = /^(FSREQCALLBACK|FSREQPROMISE|GETADDRINFOREQWRAP|GETNAMEINFOREQWRAP|QUERYWRAP|HTTPCLIENTREQUEST)$/;
/** The frames between a hook and the code that has written `await`, `then` or `setTimeout`. */
const PLUMBING = /node:internal\/(async|promise)_hooks|node:(internal\/)?timers:|at Promise\.(then|catch|finally) /;
/** What leaves idle connections behind a request that has ended, and a signal handler behind the first console.log. */
const IDLE = /node:(_http_|internal\/bootstrap)|undici/;
const STANDARD_INPUT = 0;
const LAST_STANDARD_STREAM = 2;

/**
 * Follows the timers, input and output, and promises that user code begins, and those that they begin in turn.
 * That slows every promise in the process, so it goes on only while there is such work.
 */
export class UnawaitedWatch {
  /** What cannot be followed. Only the owner of the process knows of it. */
  findUnseen = (): UnawaitedWork | undefined => undefined;
  private readonly owned = new WeakSet<object>();
  private readonly begun = new Map<number, Begun>();
  private isEntered = false;
  private hasBegunAny = false;
  /** How many followed calls have yet to settle, and then to see a turn of the event loop. */
  private pending = 0;

  constructor(private readonly locate: (site: unknown) => Range | undefined) {}

  follow<T>(work: () => T): T {
    this.hook.enable();
    this.isEntered = true;
    let result: T | undefined;
    try {
      result = work();
      return result;
    } finally {
      this.isEntered = false;
      if (this.hasBegunAny) void this.stopWhenIdle(result);
      else this.hook.disable();
    }
  }

  /** The earliest work that may yet run some of the user's code. */
  find(kinds: WorkKinds): UnawaitedWork | undefined {
    for (const [id, { type, resource, site }] of this.begun) {
      if (type === "PROMISE") {
        // Packages, and Promise.race, wait for promises that are never meant to settle.
        const range = this.locate({ stack: callerOf(site, PLUMBING) });
        if (range) return { range };
        this.begun.delete(id);
        continue;
      }
      const isReferenced = REQUESTS.test(type) || keepsAlive(resource);
      if (isReferenced) return { range: this.locate(site) };
      const range = isReferenced === undefined ? undefined : this.locateUnrefed(resource, site, kinds);
      if (range) return { range };
    }
    return undefined;
  }

  /** Until its text is read, a stack keeps the functions on it from being collected. */
  releaseStacks(): void {
    for (const { site } of this.begun.values()) stackOf(site);
  }

  async close(): Promise<void> {
    this.hook.disable();
    this.begun.clear();
    this.hasBegunAny = false;
  }

  private locateUnrefed(resource: object, site: object, kinds: WorkKinds): Range | undefined {
    if (kinds === "referenced") return undefined;
    if (kinds === "brief timers")
      return isBriefTimer(resource) ? this.locate({ stack: callerOf(site, PLUMBING) }) : undefined;
    const stack = framesOf(site).join("\n");
    return IDLE.test(stack) ? undefined : this.locate({ stack });
  }

  private async stopWhenIdle(result: unknown): Promise<void> {
    this.pending++;
    await Promise.allSettled([result]);
    await new Promise(setImmediate);
    if (--this.pending === 0 && !this.find("unrefed")) await this.close();
  }

  private readonly begin = (id: number, type: string, trigger: number, resource: object): void => {
    if (!this.isEntered && !this.owned.has(executionAsyncResource())) return;
    this.owned.add(resource);
    this.hasBegunAny = true;
    // Only a promise that follows another has code to run.
    if (type === "PROMISE" && trigger === executionAsyncId()) return;
    const site = {};
    Error.captureStackTrace(site, this.begin);
    this.begun.set(id, { type, resource, site });
  };

  private readonly end = (id: number): void => {
    this.begun.delete(id);
  };

  private readonly hook = createHook({ init: this.begin, destroy: this.end, promiseResolve: this.end });
}

/** Whether it is of `setTimeout`, and is due within a brief wait. */
function isBriefTimer(resource: object): boolean {
  const isOnce = "_repeat" in resource && resource._repeat === null;
  const delay = "_idleTimeout" in resource ? Number(resource._idleTimeout) : -1;
  return isOnce && delay >= 0 && delay <= BRIEF_WAIT_MILLISECONDS;
}

/** For a timer, a socket, a child process or a job of `node:crypto` or `node:zlib`. Undefined for what never calls back by itself. */
function keepsAlive(resource: object): boolean | undefined {
  if ("ondone" in resource) return true;
  // A zlib stream holds its input while it works on it.
  if ("writeSync" in resource && "buffer" in resource) return resource.buffer === null ? undefined : true;
  // The first console.log opens a standard stream.
  const fd = "fd" in resource ? Number(resource.fd) : -1;
  const isBeingRead = fd === STANDARD_INPUT && "reading" in resource && resource.reading === true;
  if (fd >= 0 && fd <= LAST_STANDARD_STREAM && !isBeingRead) return undefined;
  return "hasRef" in resource && typeof resource.hasRef === "function" ? resource.hasRef() : undefined;
}
