import { createRequire } from "node:module";
import { fail } from "../../diagnostics/diagnostic.ts";

/**
 * The SDK describes an uncaught error in colour. On Node 20.20, colouring a frame of the SDK's own loops for a minute
 * or more, until memory runs short. So errors are described without.
 */
const PLAIN_ERRORS = `import util from "node:util";
util.inspect = new Proxy(util.inspect, {
  apply: (inspect, _, args) =>
    args[0] instanceof Error && args[1]?.colors ? inspect(args[0], { ...args[1], colors: false }) : inspect(...args),
});`;

/** Node's arguments for one of the programs in the copy of the SDK that the first of these folders with one would load. */
export function sdkArguments(name: "run" | "run-plugin" | "dynamic-provider", ...dirs: readonly string[]): string[] {
  try {
    const file = createRequire(import.meta.url).resolve(`@pulumi/pulumi/cmd/${name}`, { paths: [...dirs] });
    return [`--import=data:text/javascript,${encodeURIComponent(PLAIN_ERRORS)}`, file];
  } catch {
    return fail("Pulumi SDK not installed", `@pulumi/pulumi cannot be found from ${dirs[0]}. Run "npm install" there.`);
  }
}
