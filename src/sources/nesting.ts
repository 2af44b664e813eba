// The seam between modules of different languages. Values cross it one at a time, when somebody needs them.
import type { ProviderAddress } from "../addresses/provider.ts";
import type { InstanceAddress, ModulePath } from "../addresses/resource.ts";
import type { ModuleNode } from "../config/declarations.ts";
import type { GivenValue } from "../config/variables.ts";
import type { Range } from "../diagnostics/range.ts";
import type { ProviderGoal, Removal } from "../engine/source.ts";
import type { ProviderRequest } from "../providers/provider.ts";
import type { ObjectId } from "../state/state.ts";
import { compareStrings } from "../values/order.ts";
import type { Value } from "../values/value.ts";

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

export type Leaving = ObjectId & { readonly provider?: ProviderAddress };

/** One instance of a module, in one phase. Nothing in it is evaluated until one of these asks. */
export interface ModuleRun {
  /** Registers what the selection asks for. */
  run(): Promise<void>;
  output(name: string, range?: Range): Promise<Traced>;
  /** Registers everything, and gives an object of all outputs, which depends on every resource. */
  whole(): Promise<Traced>;
  /** What the declarations say of an object in this module or below it. */
  removal(object: Leaving): Promise<Partial<Removal>>;
  /** The object's recorded provider, if it is declared in this module or below it. */
  providerOf(object: Required<Pick<Leaving, "address" | "provider">>): Promise<ProviderGoal | undefined>;
  /** As in `Run`. False wherever the module has not been run. */
  selects(address: InstanceAddress): boolean;
}

/** What the modules of one phase share. */
export interface Nest {
  invoke(invocation: Invocation): ModuleRun;
  /** The provider for a request, with the configuration that it inherits, if any. */
  provider(request: ProviderRequest, inherited: ProviderGoal | undefined): ProviderGoal;
  /** Is told of each instance before it is registered, and says whether `-exclude` leaves it alone. */
  isExcluded(address: InstanceAddress, dependencies: Dependencies): boolean;
  /** Whether `-exclude` leaves alone any of these that have been registered. */
  followsExcluded(dependencies: Dependencies): boolean;
}

export const NO_PRELUDE: Prelude = { dependencies: [], waitFor: [] };

export function joinDependencies(lists: readonly Dependencies[]): Dependencies {
  const distinct = [...new Set(lists)].filter((list) => list.length > 0);
  return distinct.length > 1 ? [...new Set(distinct.flat())].sort(compareStrings) : (distinct[0] ?? []);
}

/**
 * Whether an object's removal needs more from its module than a provider. Otherwise an apply does not wait for a
 * module whose inputs come from resources, since those may be waiting for the removal.
 */
export function shapesRemovals({ module, children }: ModuleNode): boolean {
  const provisioners = [...module.resources.values(), ...module.removed].flatMap((holder) => holder.provisioners);
  const isOwn = module.providerMetas.size > 0 || provisioners.some(({ when }) => when === "destroy");
  return isOwn || [...children.values()].some(shapesRemovals);
}
