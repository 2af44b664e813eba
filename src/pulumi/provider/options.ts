// What the source tells the adapter beside an object's inputs.
import type { Bag, Property } from "../properties/properties.ts";
import type { StoredOptions } from "./record.ts";

/** A create, update or delete, as hooks see it. */
export interface PluginOperation {
  readonly action: "create" | "update" | "delete";
  readonly urn: string;
  readonly id?: string;
  readonly newInputs?: Bag;
  readonly oldInputs?: Bag;
  readonly newOutputs?: Bag;
  readonly oldOutputs?: Bag;
}

export interface OperationHooks {
  /** If it rejects, the operation is not begun. */
  before(operation: PluginOperation): Promise<void>;
  /** Never rejects, since the operation's result must be recorded. */
  after(operation: PluginOperation): Promise<void>;
  /** The latest error comes first. Never rejects. */
  shouldRetry(operation: PluginOperation, errors: readonly string[]): Promise<boolean>;
}

/** What `pulumi:autonaming` asks for one resource. */
export interface Autonaming {
  readonly mode: "propose" | "enforce" | "disable";
  readonly name?: string;
  /** A replacement gets the same name, so the old object must go first. */
  readonly isFixed: boolean;
  /** The user is to be told if the plugin does not follow it. */
  readonly isInsistent: boolean;
}

export interface RegistrationOptions {
  readonly stored: StoredOptions;
  readonly isPreview?: boolean;
  /** Generated names follow from it. It is the same in a plan and its apply. */
  readonly randomSeed: Uint8Array;
  readonly autonaming?: Autonaming;
  readonly ignoreChanges?: readonly string[];
  readonly replaceOnChanges?: readonly string[];
  readonly replacementTrigger?: Property;
  /** The inputs that come from an object which is deleted ahead of its replacement. */
  readonly severedInputs?: readonly string[];
  /** Absent leaves it to the plugin. */
  readonly deleteBeforeReplace?: boolean;
  readonly secretOutputs?: readonly string[];
  /** In seconds. */
  readonly createTimeout?: number;
  readonly updateTimeout?: number;
  readonly importing?: { readonly id: string; readonly inputs: Bag };
  readonly hooks?: OperationHooks;
}

export interface DeletionOptions {
  readonly hooks?: OperationHooks;
  /** The deletion of another object takes this one with it, so the plugin is not asked. */
  readonly isImplied?: boolean;
}

declare module "../../providers/provider.ts" {
  interface AdapterOptions {
    readonly pulumi?: RegistrationOptions;
    readonly pulumiDeletion?: DeletionOptions;
  }
}
