import type { BlockSchema } from "../providers/schema.ts";
import type { StateLock } from "./lock.ts";
import type { Settings } from "./settings.ts";

export const DEFAULT_WORKSPACE = "default";

/** One kind of backend. */
export interface BackendType {
  /** Exactly OpenTofu's arguments: both tools hash the configuration to notice a change. */
  readonly schema: BlockSchema;
  /** Arguments that `init` asks for when they are missing. */
  readonly required?: readonly string[];
  open(settings: Settings): Promise<Backend>;
}

export interface Backend {
  /** Absent where there is only the default workspace. */
  readonly workspaces?: {
    /** All but the default one, in any order. */
    list(): Promise<string[]>;
    /** Where a workspace can exist without a state. Otherwise, storing a state creates it. */
    create?(name: string): Promise<void>;
    delete(name: string): Promise<void>;
  };
  store(workspace: string): Promise<StateStore>;
  close(): Promise<void>;
}

/** Where one workspace's state is kept. Failures are thrown as they come; `isOutage` tells which may pass. */
export interface StateStore {
  /** Names the place in messages. Holds no secret. */
  readonly location: string;
  /** What else it takes to tell the place from any other, such as an endpoint. Never shown or stored. */
  readonly qualifier?: string;
  /** Undefined when nothing is stored. */
  read(): Promise<Uint8Array | undefined>;
  /** Whole or not at all. May be repeated after a failure. */
  write(data: Uint8Array): Promise<void>;
  /** `write` does not go to where `read` reads, so even a state that is unchanged has to be written. */
  readonly writesElsewhere?: boolean;
  /** Keeps a copy of what is stored, or else of `replacement`. */
  backUp?(replacement?: Uint8Array): Promise<void>;
  /** Absent where the configuration turns locking off. */
  readonly lock?: StateLock;
  /** Present where the store can keep a journal as safely as it keeps the state. */
  readonly journal?: JournalStore;
}

export interface JournalStore {
  readonly location: string;
  read(): Promise<string | undefined>;
  /** Resolves once the text is durable. May be repeated after an outage. */
  append(text: string): Promise<void>;
  clear(): Promise<void>;
  close(): Promise<void>;
}
