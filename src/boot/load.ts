// Built as CommonJS, apart from the bundle that it loads. The command and the library both come through here, so a
// program that the command runs and that imports "tufa" gets the same copy of the code.
import { readFileSync } from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { runInThisContext } from "node:vm";
import { type CachedScript, compileCached } from "./code-cache.ts";

interface Bundle {
  /** Runs the command line of this process. */
  command(rememberCode: CachedScript["remember"]): void;
  /** Makes this process serve one call of the library. */
  call(): void;
  library(): typeof import("../index.ts");
}

let loaded: Bundle | undefined;
let cached: CachedScript | undefined;

export function load(): Bundle {
  const file = path.join(__dirname, "tufa.js");
  loaded ??= evaluate(file)(require, file);
  return loaded;
}

/** Only the command writes the code cache. */
export function runCommand(): void {
  load().command((command) => cached?.remember(command));
}

/** A test runner may load this file in a context of its own, whose promises and patterns are not the main one's. */
function evaluate(file: string): (require: NodeJS.Require, file: string) => Bundle {
  if (runInThisContext("Object") !== Object) {
    // biome-ignore lint/security/noGlobalEval: node:vm has no way to name the context that calls it.
    return globalThis.eval(`${readFileSync(file, "latin1")}\n//# sourceURL=${pathToFileURL(file)}`);
  }
  cached = compileCached(file);
  return cached.script.runInThisContext();
}
