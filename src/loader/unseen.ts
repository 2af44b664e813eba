import type { Range } from "../diagnostics/range.ts";
import type { UnawaitedWork } from "./unawaited.ts";

/** The add-ons of Tufa's own dependencies. */
const OWN_ADD_ONS = /[\\/](fs-native-extensions|ssh2|cpu-features)[\\/]/;

/**
 * Keeps a list of what can call the user's code with no sign beforehand. It hooks into the process, which must be
 * Tufa's own.
 */
export function watchUnseenWork(locate: (site: Error) => Range | undefined): ReadonlyMap<unknown, UnawaitedWork> {
  const found = new Map<unknown, UnawaitedWork>();
  const { dlopen } = process;
  process.dlopen = (...args) => {
    dlopen(...args);
    const [, file] = args;
    if (!OWN_ADD_ONS.test(file)) found.set(file, { range: undefined, unseen: "add-on" });
  };
  process.on("newListener", (event, listener) => {
    const range = event === "exit" || event === "beforeExit" ? locate(new Error()) : undefined;
    if (range) found.set(listener, { range, unseen: "exit listener" });
  });
  process.on("removeListener", (_, listener) => {
    const left: unknown[] = [...process.listeners("exit"), ...process.listeners("beforeExit")];
    if (!left.includes(listener)) found.delete(listener);
  });
  return found;
}
