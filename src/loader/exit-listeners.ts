import { setTimeout as delay, setImmediate as nextTurn } from "node:timers/promises";
import type { UserCode } from "./load.ts";
import { OWN_FOLDER } from "./own-place.ts";
import { callerOf, stackOf } from "./places.ts";
import { BRIEF_WAIT_MILLISECONDS, POLL_MILLISECONDS } from "./unawaited.ts";

type Site = Pick<Error, "stack">;
type Listener = (status: number) => unknown;
type ExitEvent = "beforeExit" | "exit";

const OF_NODE = /\bnode:/;

/** The listeners for the end of a process of Tufa's own, that users' code and its packages have added. */
export class ExitListeners {
  private readonly added = new WeakMap<object, Site>();

  constructor() {
    const note = (event: string | symbol, listener: object): void => {
      if (event !== "exit" && event !== "beforeExit") return;
      const site = {};
      Error.captureStackTrace(site, note);
      if (callerOf(site, OF_NODE)?.includes(OWN_FOLDER) === false) this.added.set(listener, { stack: stackOf(site) });
    };
    process.on("newListener", note);
  }

  /** Where each was added. */
  sites(): Site[] {
    return [...this.of("beforeExit"), ...this.of("exit")].map(({ site }) => site);
  }

  /** Calls each once, ahead of the real exit, while what it declares can still fail the run. */
  async call(programs: readonly UserCode[], status: number): Promise<void> {
    const followed = new Set<UserCode>();
    for (const { site, notify } of this.of("beforeExit")) {
      // What a package's own listener begins, such as a last upload of metrics, is not waited for.
      const code = programs.find((each) => each.locate({ stack: callerOf(site, OF_NODE) }));
      if (code) {
        followed.add(code);
        code.unawaited.follow(() => notify(status));
      } else notify(status);
    }
    if (followed.size > 0) await waitBriefly([...followed]);
    for (const { notify } of this.of("exit")) notify(status);
  }

  private of(event: ExitEvent): { site: Site; notify(status: number): void }[] {
    const listeners: Listener[] = event === "exit" ? process.listeners("exit") : process.listeners("beforeExit");
    return listeners.flatMap((listener) => {
      const site = this.added.get(listener);
      return site ? [{ site, notify: (status: number) => void callOnce(event, listener, status) }] : [];
    });
  }
}

async function callOnce(event: ExitEvent, listener: Listener, status: number): Promise<void> {
  process.off(event, listener);
  try {
    await listener.call(process, status);
  } catch {
    // The run is over, so nothing but a declaration can make it wrong.
  }
}

async function waitBriefly(programs: readonly UserCode[]): Promise<void> {
  const deadline = performance.now() + BRIEF_WAIT_MILLISECONDS;
  await nextTurn();
  while (performance.now() < deadline && programs.some((code) => code.unawaited.find("referenced")))
    await delay(POLL_MILLISECONDS);
}
