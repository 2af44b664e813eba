// For unit tests in JavaScript: one plan from an empty state, in which every provider is mocked.
import { parseTarget } from "../addresses/parse.ts";
import { formatInstance, type InstanceAddress } from "../addresses/resource.ts";
import { formatTarget } from "../addresses/target.ts";
import { fail, throwOrReport } from "../diagnostics/diagnostic.ts";
import type { Plan } from "../engine/plan.ts";
import { makePlan } from "../engine/planning/make-plan.ts";
import { EVERYTHING } from "../engine/selection.ts";
import { constantScope } from "../expressions/scope.ts";
import { decodeObject } from "../state/decode.ts";
import { State } from "../state/state.ts";
import { isMapping, type Value } from "../values/value.ts";
import { loadConfig } from "../workspace/config.ts";
import type { Context } from "../workspace/context.ts";
import type { VariableInput } from "../workspace/variables.ts";
import { type MockedAttributes, mockKey, type Override } from "./files/declarations.ts";
import { TestHarness } from "./runner/harness.ts";
import { TestOverrides } from "./source/overrides.ts";

export interface SimulationOptions {
  readonly variables?: readonly VariableInput[];
  /** An object of computed attributes for each type, by `mockKey`. */
  readonly mocks: ReadonlyMap<string, Value>;
  /** The same for each address. For a module call, it has the outputs. */
  readonly overrides: ReadonlyMap<string, Value>;
}

export interface Simulated {
  readonly outputs: ReadonlyMap<string, Value>;
  /** By address, data sources included. */
  readonly resources: ReadonlyMap<string, Value>;
}

export async function simulate(
  context: Context,
  { variables, mocks, overrides }: SimulationOptions,
): Promise<Simulated> {
  const config = await loadConfig(context, { variables, unset: "ask" });
  const file = { overrides: new Map([...overrides].map(overrideOf)), providers: new Map() };
  const run = { name: "", overrides: new Map(), providers: [], mocksEverything: true };
  const setting = new TestOverrides(config.root, file, run, constantScope(), context.report);
  const dialect = { ...config.root.module.dialect, mockValuesPer: "object", hasStrictMocks: true } as const;
  const defaultsOf = (address: InstanceAddress): MockedAttributes =>
    attributesOf(mockKey(address), mocks.get(mockKey(address)));
  const mockedValues: TestOverrides["mockedValues"] = (address, provider) => {
    const values = new Map([...defaultsOf(address), ...(setting.mockedValues(address, provider)?.values ?? [])]);
    return { values, during: "plan", isOverridden: true, run: "", dialect };
  };

  const harness = await TestHarness.open(context, config.root, { helpers: new Map() }, { startsProviders: false });
  const source = harness.source(setting.root, config.variables, setting);
  let simulated: Simulated = { outputs: new Map(), resources: new Map() };
  const diagnostics = await harness.withProviders({ mockedValues }, (phase) =>
    phase(async (runtime) => {
      const request = { mode: "normal", selection: EVERYTHING, replace: [], refresh: false } as const;
      const { plan, errors } = await makePlan(runtime, source, new State(), request);
      throwOrReport(errors, runtime.report);
      setting.unmatched("error").forEach(runtime.report);
      simulated = valuesOf(plan);
    }),
  );
  throwOrReport(diagnostics, context.report);
  return simulated;
}

function overrideOf([address, given]: [string, Value]): [string, Override] {
  const target = parseTarget(address);
  const range = { file: { name: "overrides", text: address }, start: 0, end: address.length };
  return [formatTarget(target), { target, values: attributesOf(address, given), range }];
}

function attributesOf(name: string, given: Value | undefined): MockedAttributes {
  if (!given) return new Map();
  return isMapping(given) ? given.entries : fail("Invalid options", `The values for ${name} must be an object.`);
}

function valuesOf({ changes, priorState, schemas, outputs }: Plan): Simulated {
  const resources = new Map<string, Value>();
  for (const object of priorState.objects()) {
    const schema = schemas.get(object);
    if (schema) resources.set(formatInstance(object.address), decodeObject(object, schema));
  }
  for (const { address, after } of changes) if (after.kind !== "null") resources.set(formatInstance(address), after);
  return { resources, outputs: new Map(outputs.map(({ name, after }) => [name, after])) };
}
