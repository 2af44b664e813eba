import { formatProvider, type ProviderAddress } from "../addresses/provider.ts";
import { compareInstances, formatInstance, type InstanceAddress } from "../addresses/resource.ts";
import type { ProviderRequest, StoredObject } from "../providers/provider.ts";
import { compareStrings } from "../values/order.ts";
import type { Path } from "../values/path.ts";
import type { Value } from "../values/value.ts";
import { joinHints, type SecretHints } from "./hints.ts";

/** Names one remote object: an instance's current one, or one that awaits deletion under a deposed key. */
export interface ObjectId {
  readonly address: InstanceAddress;
  readonly deposed?: string;
}

/** Immutable, so that its serialized form can be cached by identity. */
export interface StateObject extends ObjectId, StoredObject {
  readonly provider: ProviderAddress;
  readonly tainted: boolean;
  readonly sensitivePaths: readonly SensitivePath[];
  /** Resources by `formatConfigResource`, sorted. */
  readonly dependencies: readonly string[];
  readonly createBeforeDestroy: boolean;
  /** Its block said `destroy = false` when it was last applied. */
  readonly skipDestroy?: boolean;
}

/** Format 4 tells an attribute from a map key or list index, and is read without a schema. */
export type SensitivePath = readonly { readonly kind: "attribute" | "index"; readonly key: Path[number] }[];

export interface StateOutput {
  /** Carries no marks. */
  readonly value: Value;
  readonly sensitive: boolean;
  readonly deprecated?: string;
}

export type CheckStatus = "pass" | "fail" | "error" | "unknown";

/** The outcome of the conditions on one declaration. */
export interface CheckResult {
  readonly kind: "resource" | "output" | "check" | "var";
  /** The declaration, without instance keys: `module.a.aws_vpc.main`, `output.id`, `check.up`, `var.size`. */
  readonly address: string;
  readonly status: CheckStatus;
  readonly instances: readonly {
    readonly address: string;
    readonly status: CheckStatus;
    readonly messages: readonly string[];
  }[];
}

/** How to run a provider that the source no longer declares. */
export interface ProviderRecord {
  readonly request: ProviderRequest;
  /** The JSON text of an object of arguments. It is empty unless an earlier release wrote it. */
  readonly config: string;
  /** The names of the other arguments that are set. */
  readonly withheld: readonly string[];
  /** All the arguments, in the same form. Only an encrypted state has them. */
  readonly confidential?: string;
}

/** By `formatProvider`. */
export type ProviderRecords = ReadonlyMap<string, ProviderRecord>;

export type StateEdit =
  | { readonly kind: "providers"; readonly providers: ProviderRecords }
  | { readonly kind: "hints"; readonly added: SecretHints }
  | { readonly kind: "put"; readonly object: StateObject }
  | { readonly kind: "remove"; readonly id: ObjectId }
  | { readonly kind: "outputs"; readonly outputs: ReadonlyMap<string, StateOutput> }
  | { readonly kind: "checks"; readonly checks: readonly CheckResult[] };

export function formatObjectId(id: ObjectId): string {
  const instance = formatInstance(id.address);
  return id.deposed === undefined ? instance : `${instance} (deposed object ${id.deposed})`;
}

export function compareObjectIds(a: ObjectId, b: ObjectId): number {
  return compareInstances(a.address, b.address) || compareStrings(a.deposed ?? "", b.deposed ?? "");
}

/** What exists, as far as Tufa knows. Lineage and serial belong to the stored snapshot. */
export class State {
  private objectsByKey = new Map<string, StateObject>();
  outputs: ReadonlyMap<string, StateOutput> = new Map();
  checks: readonly CheckResult[] = [];
  providers: ProviderRecords = new Map();
  /** Undefined if another tool wrote the state, or if it has no secrets. */
  secretHints: SecretHints | undefined;

  private encrypted = false;

  /** Whether it is going to be stored encrypted. */
  get isEncrypted(): boolean {
    return this.encrypted;
  }

  /** If it is not, it drops what only an encrypted state may hold. */
  setEncrypted(isEncrypted: boolean): void {
    this.encrypted = isEncrypted;
    if (isEncrypted) return;
    this.providers = new Map([...this.providers].map(([name, { confidential, ...record }]) => [name, record]));
  }

  recordOf(provider: ProviderAddress): ProviderRecord | undefined {
    return this.providers.size === 0 ? undefined : this.providers.get(formatProvider(provider));
  }

  get(id: ObjectId): StateObject | undefined {
    return this.objectsByKey.get(formatObjectId(id));
  }

  /** In no particular order. */
  objects(): StateObject[] {
    return [...this.objectsByKey.values()];
  }

  put(object: StateObject): void {
    this.objectsByKey.set(formatObjectId(object), object);
  }

  remove(id: ObjectId): void {
    this.objectsByKey.delete(formatObjectId(id));
  }

  apply(edit: StateEdit): void {
    if (edit.kind === "put") this.put(edit.object);
    else if (edit.kind === "remove") this.remove(edit.id);
    else if (edit.kind === "outputs") this.outputs = edit.outputs;
    else if (edit.kind === "providers") this.providers = edit.providers;
    else if (edit.kind === "hints") this.secretHints = joinHints(this.secretHints, edit.added);
    else this.checks = edit.checks;
  }

  clone(): State {
    const copy = new State();
    copy.objectsByKey = new Map(this.objectsByKey);
    copy.outputs = this.outputs;
    copy.checks = this.checks;
    copy.providers = this.providers;
    copy.encrypted = this.encrypted;
    copy.secretHints = this.secretHints;
    return copy;
  }
}

export function isEmpty(state: State): boolean {
  return state.objects().length === 0 && state.outputs.size === 0;
}
