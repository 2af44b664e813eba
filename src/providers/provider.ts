import type { InstanceAddress } from "../addresses/resource.ts";
import type { Diagnostic } from "../diagnostics/diagnostic.ts";
import type { Path } from "../values/path.ts";
import type { Value } from "../values/value.ts";
import type { FunctionSchema, IdentitySchema, ProviderSchema } from "./schema.ts";

/** Which provider program to run. Equal requests share a package; different versions run side by side. */
export interface ProviderRequest {
  /** Fully qualified: `registry.opentofu.org/hashicorp/aws`. */
  readonly source: string;
  /** Absent means the version in the lock file. */
  readonly version?: string;
  /** The file of a provider written in TypeScript, relative to the root module. Absent means as the HCL declares it. */
  readonly file?: string;
  readonly downloadUrl?: string;
  readonly checksums?: readonly string[];
  readonly parameterization?: { readonly name: string; readonly version: string; readonly value: string };
}

export function followsLockFile(request: ProviderRequest): boolean {
  return request.version === undefined && request.downloadUrl === undefined;
}

/** The provider's own name for a remote object. The engine stores it and hands it back. */
export interface Identity {
  readonly version: number;
  readonly json: string;
}

/** An object as a provider knows it. A null value means that it does not exist. */
export interface RemoteObject {
  readonly value: Value;
  readonly private?: Uint8Array;
  readonly identity?: Identity;
}

/** An object as state holds it, perhaps under an older schema. */
export interface StoredObject {
  readonly schemaVersion: number;
  /** JSON text. */
  readonly attributes: string;
  /** Set instead of `attributes` by releases before 0.12. */
  readonly flatAttributes?: Readonly<Record<string, string>>;
  readonly private?: Uint8Array;
  readonly identity?: Identity;
}

/** In the order of the protocol's numbers, and as the plan's JSON spells them. */
export const PROVIDER_DEFERRALS = [
  "unknown",
  "resource_config_unknown",
  "provider_config_unknown",
  "absent_prereq",
] as const;
export type ProviderDeferralReason = (typeof PROVIDER_DEFERRALS)[number];

export interface Answer {
  readonly diagnostics: readonly Diagnostic[];
  /** The provider cannot answer yet, and the rest of this means nothing. */
  readonly deferral?: ProviderDeferralReason;
}

export type ValueAnswer = Answer & { value: Value };

export interface ObjectAnswer extends Answer, RemoteObject {
  /** The provider cannot keep the type system's promises, and its answers are checked leniently. */
  readonly legacyTypeSystem?: boolean;
  /** The provider can finish this failed create with an update, so the object is not tainted. */
  readonly isResumable?: boolean;
}

export interface PlanAnswer extends ObjectAnswer {
  readonly requiresReplace: readonly Path[];
  /** How to replace this one object, should it come to that. By default the old one is deleted first. */
  readonly replaceBy?: "create-then-delete" | "forget-then-create";
}

export interface PlanCall extends ObjectCall {
  readonly prior: RemoteObject;
  readonly proposed: Value;
  readonly config: Value;
  /** The places in `config` that hold secrets, for a provider that tracks them. */
  readonly sensitive?: readonly Path[];
}

export interface EphemeralAnswer extends Answer {
  readonly private?: Uint8Array;
  readonly renewAt?: Date;
}

/** What a source tells an adapter of its own kind about an object. Each such adapter declares its field here. */
// biome-ignore lint/suspicious/noEmptyInterface: adapters add to it
export interface AdapterOptions {}

export interface ObjectCall {
  readonly address: InstanceAddress;
  /** The module's `provider_meta` block. */
  readonly meta?: Value;
  readonly options?: AdapterOptions;
}

export interface ActionCall {
  readonly type: string;
  readonly config: Value;
}

/** Actions are operations that leave nothing in state, such as running a function once. */
export interface ActionCalls {
  /** Works before `configure`. */
  validate(call: ActionCall): Promise<Answer>;
  plan(call: ActionCall): Promise<Answer>;
  invoke(call: ActionCall, onProgress: (text: string) => void): Promise<Answer>;
}

export interface ListCall {
  readonly type: string;
  readonly config: Value;
  readonly limit: number;
  /** Asks for each object's attributes too. */
  readonly withObjects: boolean;
}

export interface ListedObject {
  readonly displayName: string;
  readonly identity: Identity;
  /** Null unless it was asked for. */
  readonly value: Value;
}

/**
 * One running provider. Values may carry marks, which an adapter may ignore; an answer is marked only by a provider
 * that tracks secrets itself.
 * What the provider objects to comes back as diagnostics. A crash or a malformed answer rejects with a TufaError.
 */
export interface Provider {
  validateConfig(config: Value): Promise<Answer>;
  /** With `allowDeferral`, it is told that it may put off its answers. */
  configure(config: Value, allowDeferral?: boolean): Promise<Answer>;
  /** For each mode of resource. Works before `configure`. */
  validate(call: ObjectCall & { config: Value }): Promise<Answer>;
  /** Brings the attributes and the identity up to the current schema. */
  upgrade(call: ObjectCall & { stored: StoredObject }): Promise<ObjectAnswer>;
  read(call: ObjectCall & { prior: RemoteObject }): Promise<ObjectAnswer>;
  /** Null `proposed` and `config` plan a deletion; a provider that does not plan those just agrees. */
  plan(call: PlanCall): Promise<PlanAnswer>;
  apply(call: ObjectCall & { prior: Value; planned: RemoteObject; config: Value }): Promise<ObjectAnswer>;
  /** An `identity`, of the type that `identitySchema` gives, stands in for the id. */
  import(
    call: ObjectCall & { id: string; identity?: Value },
  ): Promise<Answer & { objects: (RemoteObject & { type: string })[] }>;
  identitySchema?(type: string): Promise<IdentitySchema | undefined>;
  /** Finds the objects of a type that exist, managed or not. */
  list?(call: ListCall): Promise<Answer & { objects: ListedObject[] }>;
  readonly actions?: ActionCalls;
  /** Converts an object of another resource type. */
  move(call: ObjectCall & { fromSource: string; fromType: string; stored: StoredObject }): Promise<ObjectAnswer>;
  readData(call: ObjectCall & { config: Value }): Promise<ValueAnswer>;
  open(call: ObjectCall & { config: Value }): Promise<EphemeralAnswer & { value: Value }>;
  renew(call: ObjectCall & { private?: Uint8Array }): Promise<EphemeralAnswer>;
  release(call: ObjectCall & { private?: Uint8Array }): Promise<Answer>;
  /** An error's `path`, if it has one, is the index of the argument at fault. Works before `configure`. */
  callFunction(name: string, args: readonly Value[]): Promise<ValueAnswer>;
  /** The functions that it has now, which after `configure` may be more than its schema lists. */
  functions?(): Promise<ReadonlyMap<string, FunctionSchema>>;
  /** Asks calls in progress to end soon. */
  stop(): Promise<void>;
  /** Ends the provider, unless somebody else started it. */
  close(): Promise<void>;
}

/** An installed or otherwise available provider program. */
export interface ProviderPackage {
  /** Memoised. Starts a process only if no cache has the answer, and keeps that process for `start`. */
  schema(): Promise<ProviderSchema>;
  /** A new, unconfigured provider. */
  start(): Promise<Provider>;
  /** Covers every file of the package; undefined where Tufa does not manage the files. */
  checksum(): Promise<string | undefined>;
  /** Ends what `schema` started and `start` never took. */
  close(): Promise<void>;
}

/** Rejects with a TufaError that says what to do, when the package is missing or is not the locked one. */
export type ResolvePackage = (request: ProviderRequest) => Promise<ProviderPackage>;
