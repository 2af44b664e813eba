import type { BackendBlock, Variable } from "../../config/declarations.ts";
import { fail, TufaError } from "../../diagnostics/diagnostic.ts";
import type { Range } from "../../diagnostics/range.ts";
import type { Scope } from "../../expressions/scope.ts";
import { NativeBody } from "../../hcl/native-body.ts";
import type { DefinitionReader } from "../../loader/definition-reader.ts";
import type { UserCode } from "../../loader/load.ts";
import { toPlain } from "../../values/plain.ts";
import { nullValue, type Value } from "../../values/value.ts";
import { placeOfKey } from "./key-places.ts";

/** An argument is plain data, or a function of the variables. */
export function readBackend(
  entry: DefinitionReader,
  range: Range,
  code: UserCode,
  variables: ReadonlyMap<string, Variable>,
): BackendBlock {
  function bodyOf(argument: (name: string) => Value): NativeBody {
    const names = entry.names().filter((name) => name !== "type");
    const attributes = names.map((name) => {
      const place = placeOfKey(range, name);
      const expression = { kind: "literal", value: argument(name), range: place } as const;
      return [name, { name, expression, nameRange: place, range: place }] as const;
    });
    return new NativeBody(new Map(attributes), [], range);
  }

  function compute(name: string, scope: Scope): unknown {
    try {
      return entry.requiredHandler(name)(variablesIn(scope, variables, placeOfKey(range, name)));
    } catch (cause) {
      throw cause instanceof TufaError ? cause : new TufaError([code.explain("Error in backend argument", cause)]);
    }
  }

  const isComputed = (name: string): boolean => typeof entry.get(name) === "function";
  return {
    type: entry.requiredText("type"),
    typeRange: range,
    range,
    body: bodyOf((name) => (isComputed(name) ? nullValue() : entry.value(name))),
    bodyIn: (scope) => bodyOf((name) => entry.value(name, isComputed(name) ? compute(name, scope) : entry.get(name))),
  };
}

/** Each is looked up when it is used, so that `init` needs no others. */
function variablesIn(scope: Scope, variables: ReadonlyMap<string, Variable>, range: Range): object {
  const vars = {};
  for (const name of variables.keys()) {
    const get = (): unknown => {
      const { value } = scope.lookup({ root: "var", steps: [name], syntax: [], range });
      if (value.deepMarks === 0 && !value.hasUnknown) return toPlain(value);
      const detail = `var.${name} must be known, and neither sensitive nor ephemeral: saved plans hold these arguments.`;
      return fail("Invalid backend argument", detail, range);
    };
    Object.defineProperty(vars, name, { get, enumerable: true });
  }
  return vars;
}
