// The engine as a library. Everything here is public, and is kept working for good.

import type { StepKind } from "../engine/events.ts";
import type { PlanSummary } from "../engine/plan.ts";
import type { Untyped } from "../providers/typescript/attributes.ts";
import type { ModuleDefinition } from "../sources/typescript/define.ts";
import type { Environment } from "../support/environment.ts";
import type { Plain } from "../values/plain.ts";
import type { WorkspaceEvent } from "./events.ts";

export interface WorkspaceOptions {
  /** The root module's folder. */
  readonly dir: string;
  /** All the environment that the engine, programs and providers see. By default, that of the process. */
  readonly env?: Environment;
  /** Which of the folder's states to use. By default, the selected one. */
  readonly name?: string;
  /** The root module, in place of the folder's files. The folder still holds the state and what `init` installs. */
  readonly module?: ModuleDefinition;
  /** Arguments to add to the backend's. They are not written to the folder, so many workspaces can share it. */
  readonly backendConfig?: Readonly<Record<string, unknown>>;
  /** How long a call waits for the state's lock, in milliseconds. By default, not at all. */
  readonly lockTimeout?: number;
}

export interface CallOptions {
  /** Stops gracefully: operations in flight finish and are saved, and the call rejects. */
  readonly signal?: AbortSignal;
  readonly onEvent?: (event: WorkspaceEvent) => void;
  readonly variables?: Readonly<Record<string, unknown>>;
}

export interface RunCallOptions extends CallOptions {
  /** The most provider operations at once. Without it there are 10, and refreshes find their own pace. */
  readonly parallelism?: number;
}

export interface WorkspacePlanOptions extends RunCallOptions {
  readonly mode?: "normal" | "destroy" | "refresh-only";
  /** Addresses, as for `-target`, `-exclude` and `-replace`. */
  readonly target?: readonly string[];
  readonly exclude?: readonly string[];
  readonly replace?: readonly string[];
  readonly refresh?: boolean;
  /** Reads only the objects that would change, and what they depend on. */
  readonly minimalRefresh?: boolean;
  /** Leaves what cannot be planned yet for a later plan. */
  readonly allowDeferral?: boolean;
}

/** What a plan does to one object, or what has happened to it outside. Its values include sensitive ones. */
export interface PlannedChange {
  readonly address: string;
  /** Where the object was before it moved. */
  readonly previousAddress?: string;
  /** The key of an old object that a replacement has left behind. */
  readonly deposed?: string;
  readonly mode: "managed" | "data" | "ephemeral";
  readonly type: string;
  /** In order, as in the JSON plan. An object that is only moved or imported has `["no-op"]`. */
  readonly actions: readonly (StepKind | "no-op")[];
  /** The JSON plan's `action_reason`. */
  readonly reason?: string;
  readonly importId?: string;
  readonly before: Plain;
  /** Whatever is not known until the apply is `undefined`. */
  readonly after: Plain;
}

export interface WorkspacePlan {
  readonly summary: PlanSummary;
  /** Without the objects that stay as they are. */
  readonly changes: readonly PlannedChange[];
  readonly drift: readonly PlannedChange[];
  /** With `minimalRefresh`: how many objects were planned from state alone. */
  readonly unread?: number;
  /** With `allowDeferral`: what is left for a later plan. An empty address is the rest of the root program. */
  readonly deferred: readonly { readonly address: string; readonly reason: string; readonly waitsFor: string }[];
  /** The document of `show -json`. It holds sensitive values. */
  toJSON(): Record<string, unknown>;
  /** The listing of `tufa plan`, without colour. */
  toText(): Promise<string>;
  /** The comment for a pull request that `show -markdown` gives. */
  toMarkdown(): Promise<string>;
  /** Writes the file of `plan -out`. A relative name starts from the workspace's `dir`. */
  save(file: string): Promise<void>;
}

export interface ApplyResult {
  /** False if the plan deferred anything. Plan and apply again until it is true. */
  readonly complete: boolean;
  readonly summary: PlanSummary;
  /** Plain values by name, sensitive ones included. */
  readonly outputs: Record<string, Plain>;
}

/** Computed attributes, or a module's outputs. */
export type MockValues = Readonly<Record<string, unknown>>;

export interface SimulateOptions extends CallOptions {
  /** For every object of a type: `aws_s3_bucket`, `data.aws_region`. Other computed attributes are made up. */
  readonly mocks?: Readonly<Record<string, MockValues>>;
  /** By the address of a resource, an instance or a module call. */
  readonly overrides?: Readonly<Record<string, MockValues>>;
}

/** What the configuration would make from nothing. Sensitive values are included. */
export interface Simulation {
  readonly outputs: Record<string, Untyped>;
  /** The attributes of each instance by its address, data sources included. */
  readonly resources: Record<string, Untyped>;
}

/** The `tufa state` commands, with `taint` and `untaint`. */
export interface WorkspaceState {
  /** The address of each instance. */
  list(options?: CallOptions): Promise<string[]>;
  /** An instance's attributes, sensitive ones included. */
  get(address: string, options?: CallOptions): Promise<Plain>;
  move(from: string, to: string, options?: CallOptions): Promise<void>;
  /** Forgets a module, resource or instance without destroying it. Gives the instances that were forgotten. */
  remove(address: string, options?: CallOptions): Promise<string[]>;
  taint(address: string, options?: CallOptions): Promise<void>;
  untaint(address: string, options?: CallOptions): Promise<void>;
  /** The state's text, unencrypted. Empty if nothing is stored. */
  pull(options?: CallOptions): Promise<string>;
  /** Without `force`, refuses a state of another lineage, or an older one. */
  push(text: string, options?: CallOptions & { readonly force?: boolean }): Promise<void>;
}

/** A call rejects with a `TufaError`. */
export interface Workspace {
  /** With `backend: false`, it only installs, which is all that `simulate` needs. */
  init(options?: CallOptions & { readonly upgrade?: boolean; readonly backend?: boolean }): Promise<void>;
  plan(options?: WorkspacePlanOptions): Promise<WorkspacePlan>;
  /** Reads a file of `plan.save` or `plan -out`. A relative name starts from the workspace's `dir`. */
  loadPlan(file: string, options?: CallOptions): Promise<WorkspacePlan>;
  /** Refuses a plan whose state has changed since. */
  apply(plan: WorkspacePlan, options?: RunCallOptions): Promise<ApplyResult>;
  /** Without `variables`, uses those of this object's last apply. If it has made none, they must be given. */
  destroy(
    options?: Omit<WorkspacePlanOptions, "mode" | "replace" | "minimalRefresh" | "allowDeferral">,
  ): Promise<ApplyResult>;
  /** For unit tests: plans from an empty state with every provider mocked, and touches nothing. */
  simulate(options?: SimulateOptions): Promise<Simulation>;
  /** As last applied, sensitive ones included. */
  outputs(options?: CallOptions): Promise<Record<string, Plain>>;
  /** Adopts an existing object as an instance that the configuration declares. */
  import(address: string, id: string, options?: RunCallOptions): Promise<void>;
  readonly state: WorkspaceState;
  listWorkspaces(options?: CallOptions): Promise<string[]>;
  /** Without `force`, refuses one that still manages objects. */
  deleteWorkspace(name: string, options?: CallOptions & { readonly force?: boolean }): Promise<void>;
  /** Releases the lock that a dead run left behind. Its ID is in the error of a call that found it. */
  forceUnlock(id: string, options?: CallOptions): Promise<void>;
  /** Stops the calls in progress and waits for them. */
  close(): Promise<void>;
}
