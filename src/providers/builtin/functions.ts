import { error } from "../../diagnostics/diagnostic.ts";
import { ArgumentError, callFunction, type ValueFunction } from "../../expressions/function.ts";
import { ValueError } from "../../values/errors.ts";
import { dynamicType } from "../../values/type.ts";
import { nullValue, type Value } from "../../values/value.ts";
import type { Answer } from "../provider.ts";
import type { FunctionSchema } from "../schema.ts";
import { tfvarsFunctions } from "./tfvars.ts";

export interface BuiltinFunction {
  readonly schema: FunctionSchema;
  /** Gets unmarked arguments that already fit the schema. */
  call(args: readonly Value[]): Answer & { value: Value };
}

function served(definition: ValueFunction): BuiltinFunction {
  const { description, parameters, returns } = definition;
  return {
    schema: { description, parameters, returnType: typeof returns === "function" ? dynamicType : returns },
    call(args) {
      try {
        return { value: callFunction(definition, args), diagnostics: [] };
      } catch (cause) {
        if (!(cause instanceof ValueError)) throw cause;
        const path = cause instanceof ArgumentError ? [cause.index] : undefined;
        return { value: nullValue(), diagnostics: [{ ...error(cause.message, ""), path }] };
      }
    },
  };
}

/** The functions called as `provider::terraform::<name>`. */
export const builtinFunctions: ReadonlyMap<string, BuiltinFunction> = new Map(
  Object.entries(tfvarsFunctions).map(([name, definition]) => [name, served(definition)]),
);
