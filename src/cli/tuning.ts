/**
 * A run is short, and shares its cores with providers. With inlining, the optimizing compiler of Node 20 costs more
 * than it saves. Later releases have a cheaper tier for that, and other flags. The young generation starts small, and
 * would otherwise take twenty collections to reach its full size.
 */
const FLAGS = ["--no-turbo-inlining", "--interrupt-budget=200000", "--semi-space-growth-factor=16"];

/** Call it once the command has loaded: V8 then refuses the code cache of any part of Node that has yet to load. */
export function tuneCompiler(): void {
  if (!process.versions.v8.startsWith("11.")) return;
  const { setFlagsFromString } = process.getBuiltinModule("node:v8");
  for (const flag of FLAGS) setFlagsFromString(flag);
}
