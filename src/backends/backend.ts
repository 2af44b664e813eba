// What a backend implements. Snapshots, the journal, retries and recovery are written once, on top of this.
//
// Every call here, and of `StateLock`, follows the same rules:
// - It makes one attempt and throws what comes. The caller repeats it after a failure that `isOutage` recognises, so it
//   must be safe to repeat. `unexpected(answer)` gives the right error for any HTTP status, with its Retry-After.
// - It gives up on a server that has been silent for SILENCE_LIMIT_MS, as `HttpClient` does by itself.
// - A refusal of the credentials is an error with status 401 or 403, which `isDenied` recognises.
// - Its error messages continue a sentence about the store, in lower case, and hold no secret.
import type { RetryPolicy } from "../net/retry.ts";
import type { BlockSchema } from "../providers/schema.ts";
import type { JournalIds } from "../state/format.ts";
import type { StateOutput } from "../state/state.ts";
import type { StateLock } from "./lock.ts";
import type { Settings } from "./settings.ts";

export const DEFAULT_WORKSPACE = "default";

/** One kind of backend. */
export interface BackendType {
  /** OpenTofu's arguments, exactly: both tools hash the configuration to notice a change. */
  readonly schema: BlockSchema;
  /** Those of the schema that OpenTofu 1.11 lacks. They count for neither the hash nor the saved settings, unless set. */
  readonly laterArguments?: readonly string[];
  /** For arguments that do not fit `schema`, where Terraform allows one of them another type. */
  readonly terraformSchema?: BlockSchema;
  /** Arguments that `init` asks for when they are missing. */
  readonly required?: readonly string[];
  /** For a backend whose host may have a registry too. */
  hostOf?(settings: Settings): BackendHost;
  /** If it fails, it leaves nothing open. */
  open(settings: Settings, hosts: Hosts): Promise<Backend>;
}

export interface BackendHost {
  readonly name: string;
  /** If the backend's arguments give one. */
  readonly token?: string;
}

/** What the CLI configuration and service discovery say of a host such as app.terraform.io. */
export interface Hosts {
  token(host: string): Promise<HostToken | undefined>;
  /** Of the first of these services that the host offers, ending in a slash. */
  serviceUrl(host: string, services: readonly string[]): Promise<URL | undefined>;
}

export interface HostToken {
  readonly text: string;
  /** For the log. */
  readonly source: string;
}

export interface Backend {
  /** Where there is only one workspace: its name, if that is not the default. */
  readonly soleWorkspace?: string;
  /** Called by `init`, for a workspace that the arguments name and that may have to be created. */
  initialize?(): Promise<void>;
  /** Absent where there is only one workspace. */
  readonly workspaces?: {
    /** Each has a name of its own, and there may be none. */
    readonly lacksDefault?: boolean;
    /** All but the default one, in any order. */
    list(): Promise<string[]>;
    /** Where a workspace can exist without a state. Otherwise, storing a state creates it. */
    create?(name: string): Promise<void>;
    /** Called with the lock released and the journal gone. A workspace that is absent is no error. */
    delete(name: string): Promise<void>;
  };
  /** How to repeat reads and attempts to lock, where the backend's arguments say. A longer patience serves writes too. */
  readonly retry?: RetryPolicy;
  store(workspace: string): Promise<StateStore>;
  close(): Promise<void>;
}

/** Where one workspace's state is kept. One `read` or `write` runs at a time; the journal's calls run beside it. */
export interface StateStore {
  /** Names the place in messages. Holds no secret. */
  readonly location: string;
  /** What else it takes to tell the place from any other, such as an endpoint. Never shown or stored. */
  readonly qualifier?: string;
  /**
   * Undefined or empty when nothing is stored. It is called before the first `write`, and again after one whose outcome
   * is in doubt, so it may note a generation on which to make the next write conditional.
   */
  read(): Promise<Uint8Array | undefined>;
  /** Whole or not at all, any number of times in a run. Not repeated if `read` shows that a failed call took effect. */
  write(data: Uint8Array, version: StateVersion): Promise<void>;
  /** The least time between two writes to one key, where the service has such a limit. */
  readonly writeIntervalMs?: number;
  /** Why no plan or apply may use this state, and the remedy. Commands that only look at it or edit it still may. */
  readonly runRefusal?: string;
  /** Absent where the configuration turns locking off. */
  readonly lock?: StateLock;
  /**
   * Room for the journal beside the state. Without this or `journal`, or if the credentials may not use it, each
   * change waits for a `write` of the whole state.
   */
  readonly objects?: ObjectStore;
  /** In place of `objects`, for a store that can append. */
  readonly journal?: JournalStore;
  /** Present for a state on this machine. */
  readonly file?: {
    /** `write` does not go to where `read` reads, so even a state that is unchanged has to be written. */
    readonly writesElsewhere: boolean;
    /** Then nothing beside the file may be kept with it, so each change waits for a `write` of the whole state. */
    isMountedAlone(): boolean;
    /** Throws if the state cannot be written. Keeps a copy of what is stored, or else of `replacement`. */
    prepareWrite(replacement?: Uint8Array): Promise<void>;
  };
}

/** What the data of a write holds, which may be encrypted. */
export interface StateVersion {
  readonly lineage: string;
  /** Higher with each write of a run. */
  readonly serial: number;
  /** Absent if the data is encrypted, so that they cannot leak beside it. */
  readonly outputs?: ReadonlyMap<string, StateOutput>;
}

/**
 * Objects that belong to one workspace's state, and are kept as safely: with its encryption, ACL and labels. The store
 * maps their names to keys that neither OpenTofu nor Terraform takes for a workspace, and that `workspaces.list` skips.
 * A name has at most 24 lower-case letters, digits and inner hyphens. Several calls run at once, never for one name.
 */
export interface ObjectStore {
  /** Names the place in messages, such as the prefix of the keys. */
  readonly location: string;
  /** The most that one object can hold, if there is a limit. */
  readonly maxBytes?: number;
  /** Every name, in any order, including those of all puts that have resolved. */
  list(): Promise<string[]>;
  /** Undefined if it is absent. */
  get(name: string): Promise<Uint8Array | undefined>;
  /** Whole or not at all. A name that exists is put only with the same data, after a failure, and that is no error. */
  put(name: string, data: Uint8Array): Promise<void>;
  /** An absent object is no error, but a lack of permission is one even then. */
  delete(name: string): Promise<void>;
}

export interface JournalStore {
  readonly location: string;
  /** Undefined when there is none, and empty when there is only something to `clear`. The IDs are the snapshot's. */
  read(ids?: JournalIds): Promise<string | undefined>;
  /** Whether a journal can be kept here, as far as can be told without the lock or a `read`. A refusal means no. */
  isWritable?(): Promise<boolean>;
  /** Resolves once the text is durable. One runs at a time. */
  append(text: string, id: string): Promise<void>;
  /** Removes what was read, or else what was appended, once no snapshot names it or one says that it has ended. */
  clear(): Promise<void>;
  /** Stores a text for good, where no `read` finds it, and resolves to that place. `name` is as an object's. */
  keepCopy?(name: string, text: string): Promise<string>;
  /** May run while the lock is being released. */
  close?(): Promise<void>;
}

/** Where the objects of the state at `key` go in a bucket: `network/.main.tfstate.journal/`. */
export function objectPrefixOf(key: string): string {
  // A server may resolve `.` and `..` in the path of an object, but would not in the prefix of a listing.
  return key.replace(/[^/]*$/, (name) => `.${name}.journal/`).replace(/(?<=^|\/)\.\.?(?=\/)/g, (dots) => `_${dots}_`);
}
