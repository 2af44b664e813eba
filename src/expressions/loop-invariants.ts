import type { CallNode } from "../hcl/ast.ts";
import { cached } from "../support/memoize.ts";
import type { Value } from "../values/value.ts";
import { evaluateCall } from "./call.ts";
import type { Frame } from "./evaluation.ts";
import { UNPREDICTABLE_FUNCTIONS } from "./function.ts";
import { freeVariables, functionCalls } from "./references.ts";

/** A template may call any function. */
const NEVER_REUSED = new Set([...UNPREDICTABLE_FUNCTIONS, "templatefile", "templatestring"]);

const inputsByCall = new WeakMap<CallNode, readonly string[] | false>();

/** Evaluates a call once for all the elements of the loops whose variables it does not use. */
export function evaluateOrReuseCall(node: CallNode, frame: Frame): Value {
  const inputs = frame.isInLoop && inputsOf(node);
  const owner = inputs ? frame.innermostDeclaring(inputs) : frame;
  if (owner === frame) return evaluateCall(node, frame);

  owner.results ??= new Map();
  const earlier = owner.results.get(node);
  if (earlier) return earlier;

  const start = frame.checkpoint;
  const value = evaluateCall(node, frame);
  // An error has to be recorded each time, since `try` or a condition may take this one back.
  if (!frame.failedSince(start) && frame.run.fatal.length === 0) owner.results.set(node, value);
  return value;
}

/** The names that decide a call's result, or false if they are not all that does. */
function inputsOf(node: CallNode): readonly string[] | false {
  const inputs = cached(
    inputsByCall,
    node,
    () => functionCalls(node).every(isRepeatable) && freeVariables(node).map(({ name }) => name),
  );
  return inputs;
}

/** A name with a namespace may be a provider's function, of which nothing is known here. */
function isRepeatable({ name }: CallNode): boolean {
  return !name.includes("::") && !NEVER_REUSED.has(name);
}
