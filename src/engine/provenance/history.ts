import {
  formatInstance,
  formatResource,
  type InstanceAddress,
  type ResourceAddress,
} from "../../addresses/resource.ts";
import { unlessFailing } from "../../diagnostics/causes.ts";
import type { ResourceSchema } from "../../providers/schema.ts";
import { decodeObject } from "../../state/decode.ts";
import type { StateObject } from "../../state/state.ts";
import { addToGroup } from "../../support/groups.ts";
import { identical } from "../../values/equality.ts";
import type { Path } from "../../values/path.ts";
import { childAt, isMapping, nullValue, type Value } from "../../values/value.ts";
import type { Plan, ResourceChange } from "../plan.ts";
import type { AttributeRead } from "./reads.ts";

/** The three values of one object in a plan. Each is null where there is no object. */
export interface History {
  readonly address: InstanceAddress;
  readonly schema: ResourceSchema;
  /** As the last run left it. */
  readonly stored: Value;
  readonly refreshed: Value;
  readonly planned: Value;
  /** Absent if the plan does nothing to it. */
  readonly change?: ResourceChange;
}

export type PlannedObjects = Pick<Plan, "changes" | "drift" | "priorState" | "previousData" | "schemas">;

/** The objects that change or have drifted, and the data sources that answer differently. */
export class Histories {
  private readonly byInstance = new Map<string, History>();
  private readonly byResource = new Map<string, History[]>();

  constructor(private readonly plan: PlannedObjects) {
    for (const { address, schema, action, before, after } of plan.drift) {
      if (action !== "no-op") this.set({ address, schema, stored: before, refreshed: after, planned: after });
    }
    for (const object of plan.priorState.objects()) if (object.address.mode === "data") this.addAnswer(object);
    for (const change of plan.changes) this.addChange(change);
    for (const history of this.all()) addToGroup(this.byResource, formatResource(history.address), history);
  }

  all(): Iterable<History> {
    return this.byInstance.values();
  }

  get(address: InstanceAddress): History | undefined {
    return this.byInstance.get(formatInstance(address));
  }

  of(resource: ResourceAddress): readonly History[] {
    return this.byResource.get(formatResource(resource)) ?? [];
  }

  /** The objects in which what is read is not what the last run left. */
  changedFor(read: AttributeRead): History[] {
    const candidates = read.isOfEveryInstance ? this.of(read.address) : [this.get(read.address) ?? []].flat();
    return candidates.filter(({ stored, planned }) => {
      if ((stored.kind === "null") !== (planned.kind === "null")) return true;
      return !read.isOfExistence && differsAt(stored, planned, read.path);
    });
  }

  private set(history: History): void {
    this.byInstance.set(formatInstance(history.address), history);
  }

  private addAnswer(object: StateObject): void {
    const schema = this.plan.schemas.get(object);
    if (!schema || this.plan.previousData.get(object)?.attributes === object.attributes) return;
    const stored = this.previousAnswer(object.address, schema);
    const planned = unlessFailing(() => decodeObject(object, schema));
    if (!planned || identical(stored, planned)) return;
    this.set({ address: object.address, schema, stored, refreshed: stored, planned });
  }

  private addChange(change: ResourceChange): void {
    const { address, schema, action, deposed, before, after } = change;
    if (action === "no-op" || action === "open" || deposed !== undefined) return;
    const refreshed = address.mode === "data" ? this.previousAnswer(address, schema) : before;
    this.set({ address, schema, stored: this.get(address)?.stored ?? refreshed, refreshed, planned: after, change });
  }

  /** Nothing upgrades a stored data source, so it may be in a form that its provider has dropped. */
  private previousAnswer(address: InstanceAddress, schema: ResourceSchema): Value {
    const previous = this.plan.previousData.get({ address });
    return (previous && unlessFailing(() => decodeObject(previous, schema))) ?? nullValue();
  }
}

/** Where the path leads into something that has no such parts, as a set or an unknown, that is compared whole. */
export function differsAt(a: Value | undefined, b: Value | undefined, [step, ...rest]: Path): boolean {
  const hasParts = (value: Value | undefined): boolean => {
    if (isAbsent(value)) return true;
    return typeof step === "string" ? isMapping(value) : value.kind === "list" || value.kind === "tuple";
  };
  if (isAbsent(a) && isAbsent(b)) return false;
  if (step === undefined || !hasParts(a) || !hasParts(b)) return !a || !b || !identical(a, b);
  return differsAt(a && childAt(a, step), b && childAt(b, step), rest);
}

export function isAbsent(value: Value | undefined): value is Extract<Value, { kind: "null" }> | undefined {
  return !value || value.kind === "null";
}
