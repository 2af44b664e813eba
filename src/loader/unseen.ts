import type { UserCode } from "./load.ts";
import type { UnawaitedWork } from "./unawaited.ts";

/** The add-ons of Tufa's own dependencies. */
const OWN_ADD_ONS = /[\\/](fs-native-extensions|ssh2|cpu-features)[\\/]/;

/**
 * Gives a function that finds what can call some user code with no sign beforehand. It hooks into the process, which
 * must be Tufa's own.
 */
export function watchUnseenWork(): (code: UserCode) => UnawaitedWork | undefined {
  let hasAddOn = false;
  const { dlopen } = process;
  process.dlopen = (...args) => {
    dlopen(...args);
    const [, file] = args;
    hasAddOn ||= !OWN_ADD_ONS.test(file);
  };

  const exitListeners = new Map<unknown, Pick<Error, "stack">>();
  process.on("newListener", (event, listener) => {
    if (event === "exit" || event === "beforeExit") exitListeners.set(listener, { stack: new Error().stack });
  });
  process.on("removeListener", (_, listener) => {
    const left: unknown[] = [...process.listeners("exit"), ...process.listeners("beforeExit")];
    if (!left.includes(listener)) exitListeners.delete(listener);
  });

  return (code) => {
    const range = [...exitListeners.values()].map((site) => code.locate(site)).find(Boolean);
    if (range) return { range, unseen: "exit listener" };
    return hasAddOn ? { range: undefined, unseen: "add-on" } : undefined;
  };
}
