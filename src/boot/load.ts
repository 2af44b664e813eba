// Built as CommonJS, apart from the bundle that it loads. The command and the library both come through here, so a
// program that the command runs and that imports "tufa" gets the same copy of the code.
import path from "node:path";
import { compileCached } from "./code-cache.ts";

interface Bundle {
  /** Runs the command line of this process. */
  command(): void;
  /** Makes this process serve one call of the library. */
  call(): void;
  library(): typeof import("../index.ts");
}

let loaded: Bundle | undefined;

/** Only the command may write the code cache, since that takes changing V8's flags for a moment. */
export function load({ isCommand }: { readonly isCommand: boolean }): Bundle {
  const file = path.join(__dirname, "tufa.js");
  loaded ??= compileCached(file, isCommand).runInThisContext()(require, file) as Bundle;
  return loaded;
}
