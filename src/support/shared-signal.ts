import { setMaxListeners } from "node:events";

/** For a signal that every operation under way listens to. Node would print a warning of a leak at the eleventh. */
export function sharedSignal(signal: AbortSignal): AbortSignal {
  setMaxListeners(Number.POSITIVE_INFINITY, signal);
  return signal;
}
