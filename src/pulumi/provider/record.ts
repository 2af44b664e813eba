// What the source tells the adapter beside the inputs, and what the adapter keeps of an object in its private data.
import { fail } from "../../diagnostics/diagnostic.ts";
import type { ProviderRequest } from "../../providers/provider.ts";
import type { Bag } from "./properties.ts";

const VERSION = 1;

/** One configuration of a plugin. */
export interface PluginRecord {
  readonly urn: string;
  readonly request: ProviderRequest;
  readonly config: Bag;
  /** `PLATFORM:SHA256` of the plugin's archive, if Tufa downloaded it. */
  readonly archive?: string;
  /** The secret settings, which `config` then lacks, encrypted with the stack's passphrase. */
  readonly sealed?: { readonly salt: string; readonly ciphertext: string };
}

/** Keeps the secret settings of providers out of sight in state. */
export interface Vault {
  /** The record as it is to be stored. Equal records give equal results, so that a run leaves state as it was. */
  seal(record: PluginRecord): Promise<PluginRecord>;
  /** The settings of a stored record. Secrets under a former passphrase are taken to be those in `current`. */
  open(record: PluginRecord, current?: Bag): Promise<Bag>;
}

/** In seconds. */
export interface Timeouts {
  readonly create?: number;
  readonly update?: number;
  readonly delete?: number;
}

/** The options of a registration. */
export interface ResourceOptions {
  readonly urn: string;
  readonly isPreview?: boolean;
  /** When the plan was begun. Generated names follow from it, so an apply makes those that its plan showed. */
  readonly plannedAt?: string;
  readonly ignoreChanges?: readonly string[];
  readonly replaceOnChanges?: readonly string[];
  /** Absent leaves it to the plugin. */
  readonly deleteBeforeReplace?: boolean;
  readonly secretOutputs?: readonly string[];
  readonly timeouts?: Timeouts;
  readonly importing?: { readonly id: string; readonly inputs: Bag };
}

declare module "../../providers/provider.ts" {
  interface AdapterOptions {
    readonly pulumi?: ResourceOptions;
  }
}

/** What a plugin needs back that is not among an object's attributes. */
export interface Hidden {
  /** As the plugin has checked them, with its defaults and generated names. */
  readonly inputs: Bag;
  /** The outputs whose names begin with two underscores. */
  readonly internals: Bag;
}

/** All that it takes to delete an object after its program and its provider have gone. docs/formats.md describes it. */
export interface ObjectRecord extends Hidden {
  readonly urn: string;
  readonly provider: PluginRecord;
  readonly protect?: boolean;
  readonly retain?: boolean;
  readonly deleteTimeout?: number;
  readonly importId?: string;
  /** Only between the plan and the apply of an update that the plugin is to make. */
  readonly updating?: Hidden;
}

export function encodeRecord(record: ObjectRecord): Uint8Array {
  return Buffer.from(JSON.stringify({ ...record, version: VERSION }));
}

export function decodeRecord(data: Uint8Array | undefined): ObjectRecord {
  let record: (ObjectRecord & { version?: number }) | undefined;
  try {
    record = JSON.parse(Buffer.from(data ?? []).toString());
  } catch {
    record = undefined;
  }
  if (record?.version === VERSION) return record;
  const detail = record?.version
    ? "It was written by a later release of Tufa."
    : "The private data of a Pulumi resource is missing or damaged. Restore the state from a backup.";
  return fail("Cannot read an object in state", detail);
}
