import type { Value } from "../../values/value.ts";
import type { Answer } from "../provider.ts";
import type { FunctionSchema } from "../schema.ts";

export interface BuiltinFunction {
  readonly schema: FunctionSchema;
  /** Gets unmarked arguments that already fit the schema. */
  call(args: readonly Value[]): Answer & { value: Value };
}

/** The functions called as `provider::terraform::<name>`. */
export const builtinFunctions: ReadonlyMap<string, BuiltinFunction> = new Map();
