import { boolType, dynamicType } from "../../values/type.ts";
import { boolValue, unknownValue } from "../../values/value.ts";
import { type FunctionTable, reject } from "./declare.ts";

// An expression that is not wholly known might still fail once it is, so neither function commits itself.
export const fallbackFunctions: FunctionTable = {
  can: {
    description: "Tells whether an expression evaluates without an error.",
    parameters: [{ name: "expression", type: dynamicType }],
    returns: boolType,
    callLazily([expression]) {
      const value = expression?.attempt();
      return value?.hasUnknown ? unknownValue(boolType) : boolValue(value !== undefined);
    },
  },
  try: {
    description: "Returns the value of the first expression that evaluates without an error.",
    parameters: [],
    variadic: { name: "expressions", type: dynamicType },
    returns: dynamicType,
    callLazily(expressions) {
      for (const expression of expressions) {
        const value = expression.attempt();
        if (value) return value.hasUnknown ? unknownValue() : value;
      }
      return reject(expressions.length === 0 ? "at least one expression is required" : "every expression failed");
    },
  },
};
