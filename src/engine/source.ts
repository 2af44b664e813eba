import type { ActionAddress } from "../addresses/action.ts";
import type { ProviderAddress } from "../addresses/provider.ts";
import type { InstanceAddress } from "../addresses/resource.ts";
import type { Target } from "../addresses/target.ts";
import type { Report, TufaError } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/range.ts";
import type { AdapterOptions, Provider, ProviderRequest } from "../providers/provider.ts";
import type { FunctionSchema, ProviderSchema } from "../providers/schema.ts";
import type { CheckResult, ObjectId, State, StateObject } from "../state/state.ts";
import type { Path } from "../values/path.ts";
import type { MappingValue, Value } from "../values/value.ts";
import type { Action } from "./actions.ts";
import type { Deferrals } from "./deferral/deferrals.ts";
import type { Emit } from "./events.ts";
import type { Failures } from "./failures.ts";
import type { InstanceIndex } from "./instance-index.ts";
import type { Reason, Selection } from "./plan.ts";
import type { StoredValues, Tracer } from "./provenance/tracer.ts";
import type { ProviderActions } from "./provider-actions.ts";
import type { Purpose } from "./purpose.ts";

/** What says which resources should exist: a configuration or a program. It runs once for each phase. */
export interface Source {
  /**
   * Its goals may depend on values that a plan does not know, and it registers each only after those that it depends
   * on. An apply then plans every goal anew, and removes an orphan before the run has ended only after a rehearsal.
   */
  readonly isOpenEnded?: boolean;
  /** Renames, which are applied to the state before anything is planned. */
  moves(state: State, purpose: Purpose): Promise<readonly Move[]>;
  /** It may have other moves, which only a run of all of it brings to light. */
  readonly revealsMoves?: boolean;
  run(host: Host): Run;
  /** The resources and module calls that are known without running, even if they have no instance. None has a key. */
  blocks?(): readonly Target[];
  /** The resources that an action refers to, however indirectly. */
  resourcesBehind?(host: Host, action: ActionAddress): Promise<Target[]>;
  /** Plans the actions at an address; without one, invokes those that the host has. Errors are in its `failures`. */
  runActions?(host: Host, wanted?: ActionAddress): Promise<void> | undefined;
  /** The root outputs that can be worked out with a host that answers from state. Errors are in its `failures`. */
  outputs?(host: Host): Promise<ReadonlyMap<string, OutputGoal>>;
  /**
   * Whether what declared the instance can fail in ways that no plan foresees. Unless a build waits for its removal,
   * that then waits until the run has ended well.
   */
  removesLast?(address: InstanceAddress): boolean;
}

/** The engine, as a running source sees it. There is one for each phase. */
export interface Host {
  readonly purpose: Purpose;
  readonly selection: Selection;
  /** When the plan was begun, in RFC 3339. */
  readonly timestamp: string | undefined;
  /** It plans with `-refresh=false`. */
  readonly skipsRefresh?: boolean;
  readonly signal: AbortSignal;
  readonly emit: Emit;
  readonly report: Report;
  /** Where errors go, so that independent work can carry on. */
  readonly failures: Failures;
  readonly actions: ProviderActions;
  /** In an apply, the instances that the plan wants. Otherwise, the managed ones that state has, once moved. */
  readonly instances: InstanceIndex;
  /** The objects as they are now, in a phase that has a state. */
  readonly state: Pick<State, "get" | "objects"> | undefined;
  /** In an apply, the objects whose removal has been scheduled, whether or not it is done. */
  readonly scheduledRemovals: readonly ObjectId[];
  /** In an apply, the root outputs whose values the plan knew. */
  readonly knownOutputs: ReadonlySet<string>;
  /** What a source sets here while planning is kept with the plan, and is here again in the apply. It is no secret. */
  readonly notes: Map<string, string>;
  /** A source puts here the blocks whose instances it cannot know. The host adds the instances that it defers. */
  readonly deferrals: Deferrals;
  schema(request: ProviderRequest): Promise<ProviderSchema>;
  /** To be awaited before each of many like pieces of evaluation, so that providers get to work on the first. */
  pace(): Promise<void>;
  /** Plans or applies one instance of any mode. Rejects if that fails, or if something that it waits for does. */
  register(goal: Goal): Promise<Outcome>;
  /** Calls a provider's function. Its objection to the arguments is returned; only a fault in the provider rejects. */
  call(provider: ProviderRequest | ProviderGoal, name: string, args: readonly Value[]): Promise<Value | TufaError>;
  /** Configures the provider, and gives the functions that it then offers. `call` takes the goal for those. */
  configuredFunctions(provider: ProviderGoal): Promise<ReadonlyMap<string, FunctionSchema>>;
  /** The running provider, for a source that makes calls of its own to its adapter. */
  configure(provider: ProviderGoal): Promise<Provider>;
  /** A running provider that is fit only for validation and functions. */
  unconfigured(request: ProviderRequest): Promise<Provider>;
  /** A provider as the state recorded it, for the objects of one that the source no longer has. */
  recordedProvider(address: ProviderAddress): ProviderGoal | undefined;
  /** Has the provider check a configuration that may never be used. */
  validateProvider(provider: ProviderGoal): Promise<void>;
}

export interface Run {
  /** Resolves when every goal has been answered or has failed. Errors are in the host's `failures`. */
  readonly finished: Promise<RunResult>;
  /** While planning, it is asked only after the run has finished cleanly. */
  removal(object: ObjectId & Partial<Pick<StateObject, "provider" | "private">>): Promise<Removal>;
  /** Comes when removals have been planned, and nothing more is evaluated. Rejects if one might be wanted after all. */
  confirmRemovals?(): Promise<void>;
  /** Whether the selection reaches an object that was not registered. */
  selects(object: Pick<StateObject, "address" | "provider">): Promise<boolean>;
  /** The resources that the source now puts behind an instance's resource. Undefined if it would have to run more to know. */
  dependenciesOf?(address: InstanceAddress): Promise<readonly string[] | undefined>;
  /**
   * How a stored object is to be read, if the run expects to come to it with this provider, which has the address of the
   * one that it was made with. Asked while the run goes on, and must not make it evaluate anything more.
   */
  foresee?(object: StateObject, provider: ProviderGoal): Promise<Subject | undefined>;
}

export interface RunResult {
  /** The root outputs that were evaluated. */
  readonly outputs: ReadonlyMap<string, OutputGoal>;
  readonly checks: readonly CheckResult[];
  /** Renames that only running brought to light, given the stored state. If any applies, planning starts over. */
  readonly moves?: (state: State) => readonly Move[];
  /** Tells what the values of the run were made from. */
  readonly tracer?: (stored: StoredValues) => Tracer;
}

export interface OutputGoal {
  readonly value: Value;
  readonly sensitive: boolean;
  readonly deprecated?: string;
}

/** Finds the source of a place inside a configuration; the empty path is the declaration itself. */
export type Locate = (path: Path) => Range | undefined;

/** A provider configuration. It is evaluated, and its process started, only when something needs it. */
export interface ProviderGoal {
  readonly address: ProviderAddress;
  readonly request: ProviderRequest;
  /** Tells apart configurations that share an address, such as today's and the one that an object was made with. */
  readonly variant?: string;
  /** The resources behind the configuration, transitively, by `formatConfigResource`. */
  readonly dependencies: readonly string[];
  config(): Promise<Value>;
  readonly locate?: Locate;
  /** Its request is kept with the state, and so is its configuration if the state is encrypted. */
  readonly isRecorded?: boolean;
}

/** What the engine needs for any call about an object. */
export interface Subject {
  readonly provider: ProviderGoal;
  readonly meta?: Value;
  readonly options?: AdapterOptions;
  /** What the source calls `preventDestroy`, for messages. */
  readonly protection?: string;
  readonly locate?: Locate;
}

/** Runs when an object has been created, or is about to be deleted. */
export type Provision = (self: Value) => Promise<void>;

/** An id, or the attributes of an identity. */
export type ImportId = string | MappingValue;

export interface Goal extends Subject {
  readonly address: InstanceAddress;
  /** A value of the schema's type. Not called when it cannot matter, as for an apply that changes nothing. */
  config(): Promise<Value>;
  /** Transitive, its provider's included, by `formatConfigResource`, sorted. */
  readonly dependencies: readonly string[];
  /** Outside the selection: it is answered with its prior state and left alone. */
  readonly skipped?: boolean;
  /** A data source or ephemeral resource is left for the apply while any of these resources or instances is to change. */
  readonly waitFor?: readonly string[];
  /** The check that a data source serves. It is read again in the apply, and failing to read it fails only the check. */
  readonly forCheck?: string;
  /** Where its object may be stored instead, for renames that are known only now. The first that exists moves. */
  readonly previous?: readonly InstanceAddress[];
  readonly createBeforeDestroy?: boolean;
  readonly preventDestroy?: boolean;
  readonly ignoreChanges?: "all" | readonly Path[];
  /** Where `ignoreChanges` expects a map. A value of any other type there is ignored as a whole. */
  readonly ignoreUnlessMap?: readonly Path[];
  /** Something that it is to be replaced with has changed. */
  readonly replaceTriggered?: boolean;
  /** Where listings are to say only that a value changes. */
  readonly hiddenPaths?: readonly Path[];
  /** Its objects are forgotten wherever they would be destroyed. State remembers that. */
  readonly skipDestroy?: boolean;
  /** Adopts this object if the state has none. */
  readonly importId?: ImportId;
  /** Stands in for `config` when there is none yet to go with an import. */
  readonly generate?: (imported: Value) => Promise<{ readonly text: string; readonly config: Value }>;
  readonly provision?: Provision;
  readonly hasDestroyProvisioner?: boolean;
  /** Has the last word on the outcome. If it rejects, the object stays, but whatever waits for it is held back. */
  readonly verify?: (outcome: Outcome) => Promise<void>;
}

export type Outcome = Planned | Skipped | Deferred;

/** What is to be done to an instance, or in an apply, what has been. */
export interface Planned {
  readonly status: "planned";
  readonly action: Action;
  readonly before: Value;
  /** Unknown where there is no object and none is planned. */
  readonly value: Value;
  /** Why a check's data source could not be read. */
  readonly problem?: string;
}

/** The instance is left alone. */
export interface Skipped {
  readonly status: "skipped";
  /** As state has it, or else unknown. */
  readonly value: Value;
}

/** The instance is left for a later round. */
export interface Deferred {
  readonly status: "deferred";
  /** Unknown. */
  readonly value: Value;
}

/** How to be rid of an object. */
export interface Removal extends Subject {
  readonly reason?: Reason;
  /** For an object that is being imported instead: its configuration, which tells what in it is sensitive. */
  readonly config?: Value;
  /** Drops it from state and leaves the real object alone. An open-ended source may say so only in the apply. */
  readonly forget?: boolean;
  /** In a rehearsal: the source would have declared it by now, and its deletion needs nothing from the rest of the run. */
  readonly mayGoFirst?: boolean;
  /** As in `Goal`. If it is absent, the state has the say. */
  readonly skipDestroy?: boolean;
  /** Like `forget`, but in a destroy too. */
  readonly retain?: boolean;
  readonly preventDestroy?: boolean;
  readonly provision?: Provision;
}

export interface Move {
  /** The module that both ends are relative to. The move holds in each of its instances. */
  readonly module: readonly string[];
  readonly from: Target;
  readonly to: Target;
  /** Absent when nobody wrote it, as when `count` is added. */
  readonly range?: Range;
}
