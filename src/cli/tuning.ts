/**
 * A run is short, and shares its cores with providers. With inlining, the optimizing compiler of Node 20 costs more
 * than it saves. Later releases have a cheaper tier for that, and other flags.
 */
const FLAGS = ["--no-turbo-inlining", "--interrupt-budget=150000"];
/** Once a flag has changed, V8 refuses the code cache of any part of Node that has yet to load. */
const DELAY_MS = 80;

export function tuneCompiler(): void {
  if (!process.versions.v8.startsWith("11.")) return;
  const tune = (): void => {
    for (const flag of FLAGS) process.getBuiltinModule("node:v8").setFlagsFromString(flag);
  };
  setTimeout(tune, DELAY_MS).unref();
}
