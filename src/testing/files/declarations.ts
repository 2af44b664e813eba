import type { InstanceAddress } from "../../addresses/resource.ts";
import type { Target } from "../../addresses/target.ts";
import type { CheckRule, Declared, PassedProvider, ProviderConfig, Variable } from "../../config/declarations.ts";
import type { PlanRequest } from "../../engine/planning/make-plan.ts";
import type { Expression } from "../../hcl/ast.ts";
import type { Value } from "../../values/value.ts";
import type { TestModuleCall } from "./needs.ts";

/** What a file sets for all its runs, and a run for itself. */
export interface TestSettings {
  readonly variables: ReadonlyMap<string, Expression>;
  /** By the address of the resource or module. */
  readonly overrides: ReadonlyMap<string, Override>;
}

export interface TestFile extends TestSettings {
  /** From the root module's folder. */
  readonly name: string;
  /** Real and mocked, by `name` or `name.alias`. */
  readonly providers: ReadonlyMap<string, TestProvider>;
  /** The file's own `variable` blocks. */
  readonly declared: ReadonlyMap<string, Variable>;
  readonly runs: readonly TestRun[];
}

export interface TestRun extends TestSettings, Declared {
  readonly name: string;
  readonly command: "plan" | "apply";
  readonly request: PlanRequest;
  /** Runs with one key share a state. By default the key follows from the module. */
  readonly stateKey?: string;
  /** It may overlap with its neighbours, as far as they are parallel too. */
  readonly isParallel: boolean;
  /** Empty when the run takes all of the file's providers. */
  readonly providers: readonly PassedProvider[];
  readonly module?: TestModuleCall;
  readonly asserts: readonly CheckRule[];
  readonly expectedFailures: readonly ExpectedFailure[];
}

/** Which provider a name stands for depends on the module that a run tests. */
export interface TestProvider extends Omit<ProviderConfig, "source"> {
  readonly mock?: Mock;
}

export type MockedAttributes = ReadonlyMap<string, Value>;

/** What a block gives to the objects that it mocks. */
export interface MockBlock extends Declared {
  /** A resource's attributes, or a module's outputs. */
  readonly values: MockedAttributes;
  /** From `override_during`. */
  readonly during?: "plan" | "apply";
}

export interface Mock extends Pick<MockBlock, "during"> {
  /** By `mockKey`. */
  readonly defaults: ReadonlyMap<string, MockBlock>;
  readonly overrides: ReadonlyMap<string, Override>;
}

export function mockKey({ mode, type }: Pick<InstanceAddress, "mode" | "type">): string {
  return mode === "managed" ? type : `${mode}.${type}`;
}

export interface Override extends MockBlock {
  /** A step without a key stands for every instance. Only a resource's target has keys. */
  readonly target: Target;
}

export interface ExpectedFailure extends Declared {
  /** In the module under test: `var.size`, `output.id`, `check.up`, a resource or one of its instances. */
  readonly address: string;
}
