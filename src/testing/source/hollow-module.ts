import type { ModuleConfig, Output } from "../../config/declarations.ts";
import type { Range } from "../../diagnostics/range.ts";
import { referencesOf } from "../../sources/hcl/graph/link.ts";
import { nullValue } from "../../values/value.ts";
import type { Override } from "../files/declarations.ts";

/** Takes the same arguments, declares nothing, and has constant outputs. */
export function hollowModule(module: ModuleConfig, { values, range: place }: Override): ModuleConfig {
  // What a program returns is not known without running it, so it has just the outputs that the test gives.
  const declared = module.program
    ? [...values.keys()].map((name) => [name, bareOutput(name, place)] as const)
    : [...module.outputs];
  const outputs = declared.map(([name, output]): [string, Output] => {
    const { range } = output.expression;
    const value = values.get(name) ?? nullValue();
    return [name, { ...output, expression: { kind: "literal", value, range }, dependsOn: [], preconditions: [] }];
  });
  const variables = [...module.variables].map(([name, variable]) => {
    const validations = variable.validations.filter(({ condition, errorMessage }) =>
      referencesOf([condition, errorMessage]).every(({ root }) => root === "var"),
    );
    return [name, { ...variable, validations }] as const;
  });
  return {
    ...module,
    program: undefined,
    variables: new Map(variables),
    outputs: new Map(outputs),
    providers: new Map(),
    locals: new Map(),
    calls: new Map(),
    resources: new Map(),
    actions: new Map(),
    checks: new Map(),
    moved: [],
    removed: [],
  };
}

function bareOutput(name: string, range: Range): Output {
  const expression = { kind: "literal", value: nullValue(), range } as const;
  return { name, range, expression, sensitive: false, ephemeral: false, dependsOn: [], preconditions: [] };
}
