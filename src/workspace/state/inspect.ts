import { formatInstance, type InstanceAddress } from "../../addresses/resource.ts";
import type { ModuleNode } from "../../config/module-node.ts";
import { providerSources } from "../../config/requirements.ts";
import { loadEncryption } from "../../encryption/encryption.ts";
import { recallAliases } from "../../secrets/stored.ts";
import type { SchemaTable } from "../../state/schema-table.ts";
import type { State, StateObject } from "../../state/state.ts";
import { loadConfig } from "../config.ts";
import type { Context } from "../context.ts";
import type { GivenFile } from "../given-file.ts";
import { loadObjectSchemas } from "../provider-schemas.ts";
import { learnSecrets, type WrittenState } from "./learn-secrets.ts";
import { existingState, notInState, type StateAccess, useState } from "./state-queries.ts";
import { readGivenState } from "./state-transfer.ts";
import { type OpenState, translateProviders, withState } from "./stored-state.ts";

export interface ShownState {
  readonly state: State;
  readonly schemas: SchemaTable;
}

/** The whole configuration, and the stored state as that configuration names its providers. */
export async function loadConfigAndState(
  context: Context,
  options: StateAccess,
): Promise<{ root: ModuleNode; stored: OpenState }> {
  const { root } = await loadConfig(context, { variables: options.variables });
  const requiredProviders = [...providerSources(root)];
  return { root, stored: await withState(context, root, { ...options, requiredProviders }, (opened) => opened) };
}

/** Undefined when nothing is stored. */
export async function inspectState(context: Context, options: StateAccess): Promise<ShownState | undefined> {
  // Saying that there is no state needs no installed module.
  const stored = await useState(context, options, (opened) => opened);
  if (!stored.exists) return undefined;
  return withSchemas(context, (await loadConfig(context, { variables: options.variables })).root, stored, options);
}

export async function inspectStateFile(context: Context, file: GivenFile, options: StateAccess): Promise<ShownState> {
  const { root } = await loadConfig(context, { variables: options.variables });
  const encryption = await loadEncryption(context, root);
  const snapshot = await readGivenState(file, encryption.state);
  recallAliases(context.session.secrets.keys, snapshot);
  return withSchemas(context, root, snapshot, options);
}

async function withSchemas(
  context: Context,
  root: ModuleNode,
  written: WrittenState,
  options: StateAccess,
): Promise<ShownState> {
  const { state } = written;
  translateProviders(context, root, state, providerSources(root));
  await learnSecrets(context, written, options);
  return { state, schemas: await loadObjectSchemas(context, root, state, state.objects(), { anyVersion: true }) };
}

export async function inspectObject(
  context: Context,
  address: InstanceAddress,
  options: StateAccess,
): Promise<{ object: StateObject; schemas: SchemaTable }> {
  const { root, stored } = await loadConfigAndState(context, options);
  const state = existingState(stored);
  const { secrets } = context.session;
  await learnSecrets(context, stored, options);
  const object = state.get({ address: secrets.keys.resolve(address) }) ?? notInState(state, formatInstance(address));
  return { object, schemas: await loadObjectSchemas(context, root, state, [object]) };
}
