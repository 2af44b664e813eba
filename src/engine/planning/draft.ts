import { formatInstance, type InstanceAddress } from "../../addresses/resource.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import type { RemoteObject } from "../../providers/provider.ts";
import { SchemaTable } from "../../state/schema-table.ts";
import { formatObjectId, type State, type StateObject } from "../../state/state.ts";
import { identical } from "../../values/equality.ts";
import type { Value } from "../../values/value.ts";
import type { Action } from "../actions.ts";
import type { Bookkeeping, ObjectClient } from "../object-client.ts";
import { sameSensitivity } from "../objects/diff.ts";
import { load, refresh } from "../objects/read.ts";
import type { ResourceChange } from "../plan.ts";
import type { Goal } from "../source.ts";
import type { Origins } from "./moves.ts";
import { PendingChanges } from "./pending.ts";
import type { DeclaredDependencies } from "./recorded-dependencies.ts";

export const NO_BOOKKEEPING: Bookkeeping = { tainted: false, dependencies: [], createBeforeDestroy: false };

export type ChangeDetails = Partial<ResourceChange> & Pick<ResourceChange, "action" | "before" | "after">;

/** A plan as it grows. */
export class Draft {
  readonly changes: ResourceChange[] = [];
  readonly drift: ResourceChange[] = [];
  readonly declaredDependencies: DeclaredDependencies[] = [];
  readonly schemas = new SchemaTable();
  readonly pending: PendingChanges;
  readonly storedState: State;
  readonly priorState: State;
  readonly origins: Map<string, InstanceAddress>;
  private readonly refresh: boolean;
  private readonly observed = new Map<string, Promise<RemoteObject>>();
  /** Who has each address that a goal has named, as its own or as a previous one. */
  private readonly claimants = new Map<string, string>();
  private readonly vacated = new Set<string>();

  /** Takes over the state, to which the moves have been applied. */
  constructor(state: State, origins: Origins, shouldRefresh: boolean, unchanging: ReadonlySet<string> = new Set()) {
    this.storedState = state;
    this.priorState = state.clone();
    this.origins = new Map(origins);
    this.refresh = shouldRefresh;
    this.pending = new PendingChanges(state, unchanging);
  }

  /** The object as it is now, or a null value. It is upgraded and refreshed once, and its drift is noted. */
  observe(client: ObjectClient): Promise<RemoteObject> {
    const stored = this.storedState.get(client.id);
    if (!stored) return Promise.resolve(client.absent);
    const observed = this.observed.get(client.name) ?? this.readObject(client, stored);
    this.observed.set(client.name, observed);
    return observed;
  }

  /** The stored object, unless a move may have to convert it from another type. */
  upgradable({ id, address }: ObjectClient): StateObject | undefined {
    return this.originOf(address) ? undefined : this.storedState.get(id);
  }

  /** Moves a goal's object from a previous address, if that is where it is, and returns that address. */
  claim({ address, previous }: Pick<Goal, "address" | "previous">): InstanceAddress | undefined {
    if (!previous) return undefined;
    const name = formatInstance(address);
    this.take(address, name);
    if (this.storedState.get({ address })) return undefined;
    const isHeld = (other: InstanceAddress): boolean =>
      this.storedState.get({ address: other }) !== undefined || this.vacated.has(formatInstance(other));
    const origin = previous.find(isHeld);
    if (!origin) return undefined;
    this.take(origin, name);
    for (const state of [this.storedState, this.priorState]) {
      const object = state.get({ address: origin });
      state.remove({ address: origin });
      if (object) state.put({ ...object, address });
    }
    this.vacated.add(formatInstance(origin));
    this.origins.set(name, origin);
    return origin;
  }

  /** The objects that have moved to another type, and that no provider has converted. */
  unconverted(): StateObject[] {
    if (this.origins.size === 0) return [];
    return this.storedState.objects().filter((object) => {
      const { type } = this.originOf(object.address) ?? object.address;
      return type !== object.address.type && !this.observed.has(formatObjectId(object));
    });
  }

  add(client: ObjectClient, details: ChangeDetails): ResourceChange {
    const change = this.describe(client, details);
    this.changes.push(change);
    if (client.address.mode === "managed") this.pending.decide(client.id, details.action !== "no-op");
    return change;
  }

  /** Adds an object that the stored state does not have. */
  remember(client: ObjectClient, object: RemoteObject, bookkeeping: Bookkeeping): void {
    this.noteSchema(client);
    this.priorState.put(client.toState(object, bookkeeping));
  }

  amend(client: ObjectClient, bookkeeping: Partial<Bookkeeping>): void {
    const object = this.priorState.get(client.id);
    if (object) this.priorState.put({ ...object, ...bookkeeping });
  }

  private take(address: InstanceAddress, claimant: string): void {
    const name = formatInstance(address);
    const other = this.claimants.get(name) ?? claimant;
    this.claimants.set(name, claimant);
    if (other === claimant) return;
    fail("Ambiguous rename", `Both ${other} and ${claimant} lay claim to the object at ${name}. Only one can have it.`);
  }

  private async readObject(client: ObjectClient, stored: StateObject): Promise<RemoteObject> {
    const origin = this.originOf(client.address);
    const before = await load(client, stored, origin);
    const upgraded = client.toState(before, stored);
    this.noteSchema(client);
    this.priorState.put(upgraded);

    const now = this.refresh ? await refresh(client, before) : before;
    const action = driftAction(before.value, now.value);
    if (action === "delete") this.priorState.remove(client.id);
    else if (action === "update") this.priorState.put(client.toState(now, stored));
    else this.priorState.put({ ...upgraded, private: now.private, identity: now.identity });

    const onlyMoved = origin?.type === client.address.type;
    if (client.id.deposed === undefined && (action !== "no-op" || onlyMoved)) {
      this.drift.push(this.describe(client, { action, before: before.value, after: now.value }));
    }
    return now;
  }

  private describe(client: ObjectClient, details: ChangeDetails): ResourceChange {
    const { provider } = client.subject;
    this.noteSchema(client);
    return {
      address: client.address,
      deposed: client.id.deposed,
      previousAddress: this.originOf(client.address),
      provider: provider.address,
      providerDependencies: provider.dependencies,
      schema: client.schema,
      replacePaths: [],
      dependencies: [],
      createBeforeDestroy: false,
      ...details,
    };
  }

  private originOf(address: InstanceAddress): InstanceAddress | undefined {
    return this.origins.size === 0 ? undefined : this.origins.get(formatInstance(address));
  }

  private noteSchema({ address, subject, schema }: ObjectClient): void {
    this.schemas.set({ address, provider: subject.provider.address }, schema);
  }
}

function driftAction(before: Value, now: Value): Action {
  if (now.kind === "null") return "delete";
  return identical(before, now) && sameSensitivity(before, now) ? "no-op" : "update";
}
