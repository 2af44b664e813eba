import { formatInstance, type InstanceAddress } from "../../addresses/resource.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import type { RemoteObject } from "../../providers/provider.ts";
import { SchemaTable } from "../../state/schema-table.ts";
import { formatObjectId, type State, type StateObject } from "../../state/state.ts";
import { cached } from "../../support/memoize.ts";
import { identical } from "../../values/equality.ts";
import type { Value } from "../../values/value.ts";
import type { Action } from "../actions.ts";
import type { Bookkeeping, ObjectClient } from "../object-client.ts";
import { sameSensitivity } from "../objects/diff.ts";
import { load, type Observation } from "../objects/read.ts";
import type { ResourceChange } from "../plan.ts";
import type { Goal } from "../source.ts";
import { Compactor } from "./compact.ts";
import type { MoveOrigins } from "./moves.ts";
import { PendingChanges } from "./pending.ts";
import type { DeclaredDependencies } from "./recorded-dependencies.ts";

export const NO_BOOKKEEPING: Bookkeeping = { tainted: false, dependencies: [], createBeforeDestroy: false };

type ChangeDetails = Partial<ResourceChange> & Pick<ResourceChange, "action" | "before" | "after">;

export type Observer = (client: ObjectClient, stored: StateObject, origin?: InstanceAddress) => Promise<Observation>;

/** A plan as it grows. */
export class Draft {
  readonly changes: ResourceChange[] = [];
  readonly drift: ResourceChange[] = [];
  readonly declaredDependencies: DeclaredDependencies[] = [];
  readonly unknownArguments = new Set<string>();
  readonly schemas = new SchemaTable();
  readonly pending: PendingChanges;
  readonly storedState: State;
  readonly priorState: State;
  readonly origins: Map<string, InstanceAddress>;
  private readonly compactor = new Compactor();
  private readonly observed = new Map<string, Promise<RemoteObject>>();
  /** Who has each address that a goal has named, as its own or as a previous one. */
  private readonly claimants = new Map<string, string>();
  private readonly vacated = new Set<string>();

  /** Takes over the state, to which the moves have been applied. */
  constructor(state: State, origins: MoveOrigins, unchanging: ReadonlySet<string> = new Set()) {
    this.storedState = state;
    this.priorState = state.clone();
    this.origins = new Map(origins);
    this.pending = new PendingChanges(state, unchanging);
  }

  /** The object as it is now, or a null value. It is observed once, and its drift is noted. */
  observe(client: ObjectClient, observer: Observer = asStored): Promise<RemoteObject> {
    const stored = this.storedState.get(client.id);
    if (!stored) return Promise.resolve(client.absent);
    return cached(this.observed, client.name, () => this.readObject(client, stored, observer));
  }

  /** The value of an observed object that needs no change, in the form that takes least memory. */
  keep(client: ObjectClient, object: RemoteObject): Value {
    const value = this.compactor.compact(object.value, this.priorState.get(client.id), client.schema);
    if (value !== object.value && this.observed.has(client.name))
      this.observed.set(client.name, Promise.resolve({ ...object, value }));
    return value;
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

  private async readObject(client: ObjectClient, stored: StateObject, observer: Observer): Promise<RemoteObject> {
    const origin = this.originOf(client.address);
    const { before, now } = await observer(client, stored, origin);
    const action = driftAction(before.value, now.value);
    const current = action === "delete" ? undefined : sharingText(client.toState(now, stored), stored);
    this.noteSchema(client);
    if (current) this.priorState.put(current);
    else this.priorState.remove(client.id);

    const onlyMoved = origin?.type === client.address.type;
    if (client.id.deposed === undefined && (action !== "no-op" || onlyMoved)) {
      const { compactor } = this;
      const upgraded = sharingText(client.toState(before, stored), stored);
      const [was, is] = [
        compactor.compact(before.value, upgraded, client.schema),
        compactor.compact(now.value, current, client.schema),
      ];
      this.drift.push(this.describe(client, { action, before: was, after: is }));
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

  originOf(address: InstanceAddress): InstanceAddress | undefined {
    return this.origins.size === 0 ? undefined : this.origins.get(formatInstance(address));
  }

  private noteSchema({ address, subject, schema }: ObjectClient): void {
    this.schemas.set({ address, provider: subject.provider.address }, schema);
  }
}

async function asStored(client: ObjectClient, stored: StateObject, origin?: InstanceAddress): Promise<Observation> {
  const before = await load(client, stored, origin);
  return { before, now: before };
}

/** Equal strings are not otherwise stored once. */
function sharingText(object: StateObject, { attributes }: StateObject): StateObject {
  return object.attributes === attributes ? { ...object, attributes } : object;
}

function driftAction(before: Value, now: Value): Action {
  if (now.kind === "null") return "delete";
  return identical(before, now) && sameSensitivity(before, now) ? "no-op" : "update";
}
