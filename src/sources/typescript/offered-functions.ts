// Which of HCL's functions a program gets.
import { type FunctionDefinition, UNPREDICTABLE_FUNCTIONS, type ValueFunction } from "../../expressions/function.ts";

/** They give an Output even for plain arguments, since their result may be unknown or marked. */
export const LATE_FUNCTIONS: ReadonlySet<string> = new Set([...UNPREDICTABLE_FUNCTIONS, "plantimestamp", "sensitive"]);

/** Those such as `try` take expressions, which a program does not have. */
export function isOffered(definition: FunctionDefinition): definition is ValueFunction {
  return "call" in definition;
}
