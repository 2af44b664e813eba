import { promiseHooks } from "node:v8";

/** Follows the promises that some code makes, to find those that it does not await, as in `forEach(async ...)`. */
export class StrayWatch {
  readonly #own = new WeakSet<Promise<unknown>>();
  readonly #pending = new Set<Promise<unknown>>();
  #isInside = false;
  #onIdle = (): void => undefined;

  /** Gives what the work gives. `strays` resolves when its other promises have settled too, or after the grace. */
  static follow<T>(work: () => T, graceMilliseconds: number): { result: Promise<T>; strays: Promise<void> } {
    const watch = new StrayWatch();
    const stop = promiseHooks.createHook(watch.#hooks);
    const result = (async () => watch.#enter(work))();
    const idle = (): Promise<void> => watch.#idle(graceMilliseconds);
    return { result, strays: result.then(idle, () => undefined).finally(() => stop()) };
  }

  #enter<T>(work: () => T): T {
    this.#isInside = true;
    try {
      return work();
    } finally {
      this.#isInside = false;
    }
  }

  async #idle(milliseconds: number): Promise<void> {
    if (this.#pending.size === 0) return;
    await new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, milliseconds);
      this.#onIdle = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }

  readonly #hooks = {
    init: (promise: Promise<unknown>): void => {
      if (!this.#isInside) return;
      this.#own.add(promise);
      this.#pending.add(promise);
    },
    before: (promise: Promise<unknown>): void => {
      this.#isInside = this.#own.has(promise);
    },
    after: (): void => {
      this.#isInside = false;
    },
    settled: (promise: Promise<unknown>): void => {
      if (this.#pending.delete(promise) && this.#pending.size === 0) queueMicrotask(this.#onIdle);
    },
  };
}
