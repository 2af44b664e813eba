// The functions of HCL, for programs.
import { diagnosticsIn } from "../../../diagnostics/causes.ts";
import { TufaError } from "../../../diagnostics/diagnostic.ts";
import { PLANNING } from "../../../engine/purpose.ts";
import { evaluate } from "../../../expressions/evaluate.ts";
import { createFunctions, surroundings } from "../../../expressions/functions/index.ts";
import { constantScope } from "../../../expressions/scope.ts";
import type { Expression } from "../../../hcl/ast.ts";
import { toPlain } from "../../../values/plain.ts";
import { children, type Value } from "../../../values/value.ts";
import { isOffered, LATE_FUNCTIONS } from "../offered-functions.ts";
import { snapshot } from "../output.ts";
import type { ProgramInstance } from "./program-instance.ts";

/** Each gives a plain value for plain arguments, and otherwise an Output. */
export function languageFunctions(instance: ProgramInstance): object {
  const { phase, resolver, program } = instance;
  const { host, tree } = phase;
  const functions = createFunctions({
    ...surroundings(tree.options.dir, tree.options.env),
    pure: host.purpose === "validate" || PLANNING.has(host.purpose),
    planTimestamp: host.timestamp,
    secrets: tree.options.secrets,
  });
  const scope = constantScope(new Map(), functions);

  function compute(name: string, given: Value, site: Error): Value {
    // Finding the line is slow, so that waits for an error.
    const { range } = program;
    const args = [...children(given)].map(([, value]): Expression => ({ kind: "literal", value, range }));
    try {
      return evaluate({ kind: "call", name, nameRange: range, args, expandFinal: false, range }, scope);
    } catch (cause) {
      const placed = diagnosticsIn(cause).map((each) =>
        each.range === range ? { ...each, range: resolver.place(site) } : each,
      );
      throw new TufaError(placed);
    }
  }

  function call(name: string, args: readonly unknown[], site: Error): unknown {
    const given = snapshot(args);
    if (given.parts.length === 0 && !LATE_FUNCTIONS.has(name))
      return toPlain(compute(name, resolver.value(given, site), site));
    return instance.callOutput(name, given, site, async () => {
      const { value, dependencies } = await resolver.data(given, site);
      return { value: compute(name, value, site), dependencies };
    });
  }

  const names = [...functions].filter(([, definition]) => isOffered(definition)).map(([name]) => name);
  return Object.fromEntries(names.map((name) => [name, (...args: unknown[]) => call(name, args, new Error())]));
}
