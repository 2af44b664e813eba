// The seam between the tree and its modules. Values cross it one at a time, when somebody needs them.

import type { ProviderAddress } from "../../addresses/provider.ts";
import { splitProviderSource } from "../../addresses/provider-source.ts";
import type { InstanceAddress, ModulePath } from "../../addresses/resource.ts";
import type { ModuleNode } from "../../config/module-node.ts";
import type { GivenValue } from "../../config/variables.ts";
import type { Range } from "../../diagnostics/range.ts";
import type { OutputGoal, ProviderGoal, Removal, Subject } from "../../engine/source.ts";
import type { Expression } from "../../hcl/ast.ts";
import type { ProviderRequest } from "../../providers/provider.ts";
import type { CheckResult, ObjectId, StateObject } from "../../state/state.ts";
import { compareStrings } from "../../values/order.ts";
import type { Value } from "../../values/value.ts";
import type { ModuleTracer, Tracing } from "./derivation.ts";

/** Resources by `formatConfigResource`, transitive and sorted. */
export type Dependencies = readonly string[];

export interface Traced {
  readonly value: Value;
  readonly dependencies: Dependencies;
}

/** What everything in a module comes after. */
export interface Prelude {
  readonly dependencies: Dependencies;
  /** Those of them that `depends_on` names, whose pending changes leave a data source for the apply. */
  readonly waitFor: Dependencies;
}

/** A provider configuration, as the called module knows it. */
export interface WantedProvider {
  readonly name: string;
  readonly request: ProviderRequest;
  readonly alias?: string;
}

/** One instance of a module, as its caller sets it up. */
export interface Invocation {
  /** Its path has the names that the calls were given. */
  readonly node: ModuleNode;
  readonly path: ModulePath;
  /** Undefined for a variable that the caller does not set. */
  input(name: string): Promise<GivenValue & Traced> | undefined;
  prelude(): Promise<Prelude>;
  /** The configuration that is passed or inherited. Undefined if nobody has written one. */
  provider(wanted: WantedProvider): Promise<ProviderGoal | undefined>;
  /** The request that a program above makes for this provider. */
  request(name: string, source: string): ProviderRequest | undefined;
}

/** Only an object that is being imported has no provider on record. */
export type RemovalTarget = ObjectId & { readonly provider?: ProviderAddress };
export type RecordedObject = Pick<StateObject, "address" | "provider">;

export interface DeclaredRemoval extends Partial<Removal> {
  /** What has to be applied before the modules around the object can say this again. */
  readonly after?: Dependencies;
}

/** Where an address stands in the configuration, whether or not there is an instance of it. */
export interface Placement {
  /** Whether there is a resource of its name. */
  readonly isDeclared: boolean;
  /** Whether a target needs that resource as a whole. */
  readonly isNeeded: boolean;
  /** Those of the resource, or else those of the nearest module call. */
  readonly dependencies: Dependencies;
  /** Whether those are all, even if nothing has been evaluated. */
  readonly isStatic: boolean;
}

/** One instance of a module, in one phase. Nothing in it is evaluated until one of these asks. */
export interface ModuleRun {
  /** Registers what the selection asks for. */
  run(): Promise<void>;
  output(name: string, range?: Range): Promise<Traced>;
  /** Registers everything, and gives an object of all outputs, which depends on every resource. */
  whole(): Promise<Traced>;
  checks(): readonly CheckResult[];
  /** For use after the run. Undefined if nothing in it has been evaluated. */
  tracer(tracing: Tracing): ModuleTracer | undefined;
  /** For an address in this module or below it. Undefined if a module that might declare it has not run. */
  placementOf(address: InstanceAddress): Promise<Placement | undefined>;
  /** What the declarations say of an object in this module or below it. */
  removal(object: RemovalTarget): Promise<DeclaredRemoval>;
  /** The object's recorded provider, if it is configured in this module or below it. */
  providerOf(object: RecordedObject): Promise<ProviderGoal | undefined>;

  // The rest is asked only of the root module.

  /** See `Run.foresee`, but for the selection. Without it, every object is taken to keep its provider. */
  foresee?(object: RecordedObject, provider: ProviderGoal): Promise<Subject | undefined>;
  /** Those that the selection brings up to date, and that do not fail. */
  outputs(): Promise<ReadonlyMap<string, OutputGoal>>;
  /** For an expression from outside the configuration. */
  evaluate(expression: Expression): Promise<Value>;
  /** The provider that the object would get if no configuration were named. */
  defaultProvider(object: RecordedObject): Promise<ProviderGoal | undefined>;
}

/** Runs the modules that are written in one language, for one phase. */
export interface Language {
  invoke(invocation: Invocation): ModuleRun;
  /** Comes after a run without failures. */
  finish?(): Promise<void>;
  /** Comes last in a plan that removes something. Rejects if a module might still declare something. */
  requireFinished?(): Promise<void>;
}

export const NO_PRELUDE: Prelude = { dependencies: [], waitFor: [] };

export function joinDependencies(lists: readonly Dependencies[]): Dependencies {
  const distinct = [...new Set(lists)].filter((list) => list.length > 0);
  return distinct.length > 1 ? [...new Set(distinct.flat())].sort(compareStrings) : (distinct[0] ?? []);
}

/** The names under which `init` knows a module, whatever a program calls it. */
export function declaredPath({ caller }: ModuleNode): readonly string[] {
  return caller ? [...caller.parent.path, caller.call.name] : [];
}

/** The name by which a module knows a provider. */
export function localProviderName({ module }: ModuleNode, source: string): string {
  const required = [...module.requiredProviders.values()].find((each) => each.source === source);
  return required?.name ?? splitProviderSource(source).type;
}
