import { createHook, executionAsyncId, executionAsyncResource } from "node:async_hooks";
import type { Range } from "../diagnostics/range.ts";
import type { UserCode } from "./load.ts";
import { stackOf } from "./places.ts";

/** Work that user code has begun and that has not ended. */
export interface UnawaitedWork {
  /** Where it was begun, if the stack reaches that far. */
  readonly range: Range | undefined;
}

type Owner = Pick<UserCode, "locate">;

interface Begun {
  readonly type: string;
  readonly resource: object;
  readonly owner: Owner;
  /** Has the stack. */
  readonly site: object;
}

/** Node's names for what calls back once, and is then destroyed. */
const REQUESTS = /^(FSREQCALLBACK|FSREQPROMISE|GETADDRINFOREQWRAP|GETNAMEINFOREQWRAP|QUERYWRAP|HTTPCLIENTREQUEST)$/;
/** The frames between a hook and the code that has written `await` or `then`. */
const PLUMBING = /node:internal\/(async|promise)_hooks|at Promise\.(then|catch|finally) /;
const LAST_STANDARD_STREAM = 2;

/**
 * Follows the timers, input and output, and promises that user code begins, and those that they begin in turn.
 * That slows every promise in the process, so it is done only from `follow` until `stop`.
 */
export class UnawaitedWatch {
  private readonly owners = new WeakMap<object, Owner>();
  private readonly begun = new Map<number, Begun>();
  private entered: Owner | undefined;

  follow<T>(owner: Owner, work: () => T): T {
    this.hook.enable();
    this.entered = owner;
    try {
      return work();
    } finally {
      this.entered = undefined;
    }
  }

  /** Whether the code that is running now was begun by code that is followed. */
  get isInside(): boolean {
    return this.owners.has(executionAsyncResource());
  }

  stop(): void {
    this.hook.disable();
    this.begun.clear();
  }

  /** The earliest work that may yet run some of the user's code. */
  find(): UnawaitedWork | undefined {
    for (const [id, { type, resource, owner, site }] of this.begun) {
      if (type !== "PROMISE") {
        if (REQUESTS.test(type) || isActive(resource)) return { range: owner.locate(site) };
        continue;
      }
      // Packages, and Promise.race, wait for promises that are never meant to settle.
      const [, ...frames] = stackOf(site).split("\n");
      const range = owner.locate({ stack: frames.find((frame) => !PLUMBING.test(frame)) });
      if (range) return { range };
      this.begun.delete(id);
    }
    return undefined;
  }

  private readonly begin = (id: number, type: string, trigger: number, resource: object): void => {
    const owner = this.entered ?? this.owners.get(executionAsyncResource());
    if (!owner) return;
    this.owners.set(resource, owner);
    // Only a promise that follows another has code to run.
    if (type === "PROMISE" && trigger === executionAsyncId()) return;
    const site = {};
    Error.captureStackTrace(site, this.begin);
    this.begun.set(id, { type, resource, owner, site });
  };

  private readonly end = (id: number): void => {
    this.begun.delete(id);
  };

  private readonly hook = createHook({ init: this.begin, destroy: this.end, promiseResolve: this.end });
}

/** Whether it would keep a process alive: a timer, a socket, a child process, or a job of `node:crypto`. */
function isActive(resource: object): boolean {
  if ("ondone" in resource) return true;
  // The first console.log opens a standard stream, which never calls back.
  const fd = "fd" in resource ? Number(resource.fd) : -1;
  if (fd >= 0 && fd <= LAST_STANDARD_STREAM) return false;
  return "hasRef" in resource && typeof resource.hasRef === "function" && resource.hasRef() === true;
}
