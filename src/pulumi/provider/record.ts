// What the adapter keeps of an object in its private data. docs/formats.md describes it.

import { isPulumiProvider } from "../../addresses/provider-source.ts";
import { formatInstance } from "../../addresses/resource.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import type { ProviderRequest } from "../../providers/provider.ts";
import type { StateObject } from "../../state/state.ts";
import { unlessThrown } from "../../support/unless-thrown.ts";
import { type Bag, filterBag, hasSecret, type Property } from "../properties/properties.ts";
import { DYNAMIC_PLUGIN, pluginName } from "./request.ts";

const VERSION = 2;

/** One configuration of a plugin. */
export interface PluginRecord {
  readonly urn: string;
  readonly request: ProviderRequest;
  readonly config: Bag;
  readonly envVarMappings?: Bag;
  /** `PLATFORM:SHA256` of the plugin's archive, if Tufa downloaded it. */
  readonly archive?: string;
  /** In version 1, the secret settings, which `config` then lacks, encrypted with the stack's passphrase. */
  readonly sealed?: { readonly salt: string; readonly ciphertext: string };
}

/** Stands between a stack's secrets and its state. */
export interface Vault {
  /** To be awaited before a secret goes into the state. Rejects if it would be stored in the clear. */
  admit(holder: string): Promise<void>;
  /** The settings of a stored record, with the secrets that its `config` lacks. */
  settingsOf(record: PluginRecord): Promise<Bag>;
}

/** What a plugin needs back that is not among an object's attributes. */
export interface PrivateProperties {
  /** As the plugin has checked them, with its defaults and generated names. */
  readonly inputs: Bag;
  /** The outputs whose names begin with two underscores. */
  readonly internals: Bag;
}

/** The names of a resource's hooks, by the moment at which they run. */
export interface HookBinding {
  readonly beforeCreate?: string[];
  readonly afterCreate?: string[];
  readonly beforeUpdate?: string[];
  readonly afterUpdate?: string[];
  readonly beforeDelete?: string[];
  readonly afterDelete?: string[];
  readonly onError?: string[];
}

/** The options that must outlast a resource's declaration. A change to them is recorded without a word. */
export interface StoredOptions {
  readonly urn: string;
  /** The URNs of its parent, that one's parent and so on, without the stack. */
  readonly ancestors?: readonly string[];
  /** In seconds. */
  readonly deleteTimeout?: number;
  /** A URN. */
  readonly deletedWith?: string;
  readonly hooks?: HookBinding;
  /** The plan that was last applied had it. A program can hide a resource from every preview, as with `isDryRun`. */
  readonly isPreviewed?: boolean;
}

/** All that it takes to delete an object after its program and its provider have gone. */
export interface ObjectRecord extends PrivateProperties, StoredOptions {
  readonly provider: PluginRecord;
  readonly protect?: boolean;
  readonly retain?: boolean;
  readonly importId?: string;
  readonly replacementTrigger?: Property;
  /** Only between the plan and the apply of an update that the plugin is to make. */
  readonly updating?: PrivateProperties;
}

/** The dynamic plugin is configured with all of the stack's settings. It gets their secrets from the stack again. */
export function storable(record: PluginRecord): PluginRecord {
  if (pluginName(record.request) !== DYNAMIC_PLUGIN) return record;
  return { ...record, config: filterBag(record.config, (_, setting) => !hasSecret(setting)) };
}

export function encodeRecord(record: ObjectRecord): Uint8Array {
  return Buffer.from(JSON.stringify({ ...record, version: VERSION }));
}

export function decodeRecord(data: Uint8Array | undefined): ObjectRecord {
  const text = Buffer.from(data ?? []).toString();
  const record = unlessThrown<ObjectRecord & { version?: number }>(() => JSON.parse(text));
  if (record?.version && record.version <= VERSION) return record;
  const detail = record?.version
    ? "It was written by a later release of Tufa."
    : "The private data of a Pulumi resource is missing or damaged. Restore the state from a backup.";
  return fail("Cannot read an object in state", detail);
}

export function recordOf(object: StateObject): ObjectRecord {
  if (isPulumiProvider(object.provider.source)) return decodeRecord(object.private);
  const detail = `${formatInstance(object.address)} was not made by a Pulumi program. Check that this is the right state.`;
  return fail("State is not that of a Pulumi stack", detail);
}
