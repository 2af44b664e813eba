import type { ProviderAddress } from "../addresses/provider.ts";
import type { InstanceAddress } from "../addresses/resource.ts";
import type { Target } from "../addresses/target.ts";
import type { Diagnostic } from "../diagnostics/diagnostic.ts";
import type { Identity } from "../providers/provider.ts";
import type { ResourceSchema } from "../providers/schema.ts";
import type { SchemaTable } from "../state/schema-table.ts";
import type { CheckResult, ObjectId, State } from "../state/state.ts";
import type { Path } from "../values/path.ts";
import type { Value } from "../values/value.ts";
import { type Action, does } from "./actions.ts";
import type { Deferral } from "./deferral/deferrals.ts";
import type { StepKind } from "./events.ts";
import type { ReadRecord } from "./provenance/reads.ts";
import type { ActionInvocation } from "./provider-actions.ts";

export type PlanMode = "normal" | "destroy" | "refresh-only";

/** As `action_reason` spells them. */
export const REASONS = [
  "replace_because_tainted",
  "replace_because_cannot_update",
  "replace_by_request",
  "replace_by_triggers",
  "delete_because_no_resource_config",
  "delete_because_no_module",
  "delete_because_wrong_repetition",
  "delete_because_count_index",
  "delete_because_each_key",
  "delete_because_enabled_false",
  "delete_because_no_move_target",
  "forgot_because_lifecycle_destroy_in_config",
  "forgot_because_lifecycle_destroy_in_state",
  "read_because_config_unknown",
  "read_because_dependency_pending",
  "read_because_check_nested",
] as const;
export type Reason = (typeof REASONS)[number];

export interface ResourceChange extends ObjectId {
  /** Set when the object has moved. */
  readonly previousAddress?: InstanceAddress;
  readonly provider: ProviderAddress;
  readonly schema: ResourceSchema;
  readonly action: Action;
  readonly reason?: Reason;
  /** Both carry their sensitive marks, those that the schema asks for included. Null where there is no object. */
  readonly before: Value;
  readonly after: Value;
  readonly replacePaths: readonly Path[];
  /** Where listings say only that a value changes. */
  readonly hiddenPaths?: readonly Path[];
  /** With `isIdentity`, the id is an identity as JSON. */
  readonly importing?: { readonly id: string; readonly isIdentity?: boolean; readonly generatedConfig?: string };
  readonly private?: Uint8Array;
  readonly identity?: Identity;
  /** What the configuration makes it depend on, transitively, by `formatConfigResource`. */
  readonly dependencies: readonly string[];
  /** Those that its provider's configuration is made from. */
  readonly providerDependencies: readonly string[];
  readonly createBeforeDestroy: boolean;
}

export interface OutputChange {
  readonly name: string;
  readonly action: "no-op" | "create" | "update" | "delete";
  /** Neither carries marks. */
  readonly before: Value;
  readonly after: Value;
  readonly beforeSensitive: boolean;
  readonly afterSensitive: boolean;
}

/** A value that contributes to a planned change. Drift is shown only for these. */
export interface RelevantAttribute {
  readonly resource: string;
  readonly path: Path;
}

/** A warning or error of the command that made a plan, as it may be shown. */
export interface PlanDiagnostic extends Pick<Diagnostic, "severity" | "summary" | "detail" | "checkable"> {
  /** Its address, its file and line, or both. */
  readonly place?: string;
}

export interface Selection {
  readonly targets: readonly Target[];
  readonly excludes: readonly Target[];
}

export interface Plan {
  readonly mode: PlanMode;
  readonly selection: Selection;
  readonly replace: readonly InstanceAddress[];
  /** What each pattern in `selection` and `replace` has matched. */
  readonly matches?: ReadonlyMap<string, readonly string[]>;
  /** In listing order, no-ops of managed resources included. */
  readonly changes: readonly ResourceChange[];
  /** What is left for a later round. */
  readonly deferred?: readonly Deferral[];
  /** What changed outside Tufa: updates, deletes, and no-ops that only moved. */
  readonly drift: readonly ResourceChange[];
  readonly outputs: readonly OutputChange[];
  /** The actions of providers that an apply will run. */
  readonly invocations?: readonly ActionInvocation[];
  readonly checks: readonly CheckResult[];
  readonly relevantAttributes: readonly RelevantAttribute[];
  /** Absent if the source keeps no such record, or the plan was saved before there was one. */
  readonly reads?: ReadRecord;
  readonly diagnostics?: readonly PlanDiagnostic[];
  /** It was made with `-refresh=false`. */
  readonly skippedRefresh?: boolean;
  /** The stored state, moved, upgraded and refreshed, with the data sources that were read. The changes start from here. */
  readonly priorState: State;
  /** The data sources as the stored state had them, to tell which now answer differently. */
  readonly previousData: State;
  /** Covers every object in `changes` and `priorState`, so that showing a plan needs no provider. */
  readonly schemas: SchemaTable;
  /** As in `Host`. */
  readonly notes?: ReadonlyMap<string, string>;
  /** RFC 3339. */
  readonly timestamp: string;
  /** After a minimal refresh: how many objects were planned from state alone. */
  readonly unread?: number;
  /** Planning failed part of the way; the plan can be shown but not applied. */
  readonly errored: boolean;
}

export interface PlanSummary {
  readonly add: number;
  readonly change: number;
  readonly destroy: number;
  readonly import: number;
  readonly forget: number;
}

export function summarize(changes: readonly ResourceChange[]): PlanSummary {
  const managed = changes.filter((change) => change.address.mode === "managed");
  const count = (step: StepKind): number => managed.filter(({ action }) => does(action, step)).length;
  return {
    add: count("create"),
    change: count("update"),
    destroy: count("delete"),
    import: managed.filter((change) => change.importing).length,
    forget: count("forget"),
  };
}

/** Whether it covers the whole configuration. */
export function isComplete({ selection, deferred = [] }: Pick<Plan, "selection" | "deferred">): boolean {
  return selection.targets.length + selection.excludes.length + deferred.length === 0;
}

/** Whether the change is worth listing: it acts, moves or imports. */
export function isVisible(change: ResourceChange): boolean {
  const acts = change.action !== "no-op" && change.action !== "open";
  return acts || change.previousAddress !== undefined || change.importing !== undefined;
}

/** Whether applying the plan would do anything. `-detailed-exitcode` reports this. */
export function hasChanges(plan: Plan): boolean {
  if (plan.invocations?.length) return true;
  if (plan.changes.some(isVisible) || plan.outputs.some((output) => output.action !== "no-op")) return true;
  return plan.mode === "refresh-only" && plan.drift.length > 0;
}
