import { setFlagsFromString } from "node:v8";

/**
 * A run is short, and shares its cores with providers. With inlining, the optimizing compiler of Node 20 costs more
 * than it saves. Later releases have a cheaper tier for that, and other flags.
 */
const FLAGS = ["--no-turbo-inlining", "--interrupt-budget=150000"];

/** To be called late: after this, V8 refuses the code cache of any part of Node that has yet to load. */
export function tuneCompiler(): void {
  if (process.versions.v8.startsWith("11.")) for (const flag of FLAGS) setFlagsFromString(flag);
}
