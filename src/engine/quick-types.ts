import type { Runtime } from "./runtime.ts";

/** Work that takes less has waited for no remote API to speak of. */
const QUICK_MS = 25;
/** Quick work takes longer once there is more of it at a time, so a type stays quick up to this. */
const SLOW_MS = 75;

/** The resource types whose latest work was quick. There are none where the user has set the parallelism. */
export class QuickTypes {
  private readonly types = new Set<string>();

  constructor(private readonly runtime: Pick<Runtime, "isParallelismGiven">) {}

  has(type: string): boolean {
    return this.types.has(type);
  }

  /** Starts to time work on a type. Returns what to call when it ends. */
  time(type: string): () => void {
    const start = performance.now();
    return () => {
      const elapsed = performance.now() - start;
      if (elapsed < QUICK_MS && !this.runtime.isParallelismGiven) this.types.add(type);
      else if (elapsed > SLOW_MS) this.types.delete(type);
    };
  }
}
