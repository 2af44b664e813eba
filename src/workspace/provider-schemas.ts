import { allModules, type ModuleNode } from "../config/module-node.ts";
import { providerSources } from "../config/requirements.ts";
import type { ProviderPackage } from "../providers/provider.ts";
import type { BlockSchema, IdentitySchema, ProviderSchema, ResourceSchema } from "../providers/schema.ts";
import type { ConfigSchemas } from "../render/json/configuration.ts";
import type { DescribedProvider } from "../render/json/provider-schemas.ts";
import { SchemaTable } from "../state/schema-table.ts";
import type { State, StateObject } from "../state/state.ts";
import { sortedMap } from "../values/order.ts";
import type { Context } from "./context.ts";
import { openPackages, type PackageOptions, type Packages } from "./install/packages.ts";

export function providersInState(state: State): string[] {
  return [...new Set(state.objects().map(({ provider }) => provider.source))].sort();
}

/** By source, for every provider that the configuration needs and for those named besides. */
export async function describeProviders(
  context: Context,
  root: ModuleNode,
  more: readonly string[] = [],
): Promise<ReadonlyMap<string, DescribedProvider>> {
  const sources = new Set([...providerSources(root), ...more]);
  const packages = await openPackages(context, root);
  const describe = async (source: string): Promise<[string, DescribedProvider]> => {
    const found = await packages.resolve({ source });
    const schema = await found.schema();
    const identities = root.module.dialect.jsonHasTerraformAdditions ? await identitySchemas(found, schema) : new Map();
    return [source, { schema, identities }];
  };
  return sortedMap(await Promise.all([...sources].map(describe)));
}

/** A provider gives these apart from its schema, and only while it runs. */
async function identitySchemas(found: ProviderPackage, schema: ProviderSchema): Promise<Map<string, IdentitySchema>> {
  const identities = new Map<string, IdentitySchema>();
  const provider = await found.start();
  try {
    for (const type of schema.resourceTypes("managed")) {
      const identity = await provider.identitySchema?.(type);
      if (identity) identities.set(type, identity);
    }
    return identities;
  } finally {
    await provider.close();
  }
}

/** What it takes to describe the configuration as JSON. */
export async function configSchemas(
  root: ModuleNode,
  schemaOf: (module: readonly string[], source: string) => Promise<ProviderSchema>,
): Promise<ConfigSchemas> {
  const providerSchemas = new Map<string, BlockSchema>();
  const resourceSchemas = new Map<string, ResourceSchema>();
  for (const { module, path } of allModules(root)) {
    for (const { source } of module.providers.values())
      providerSchemas.set(source, (await schemaOf(path, source)).config);
    for (const { providerSource, mode, type } of module.resources.values()) {
      const schema = (await schemaOf(path, providerSource)).resource(mode, type);
      if (schema) resourceSchemas.set(`${providerSource} ${mode} ${type}`, schema);
    }
  }
  return { providerSchemas, resourceSchemas };
}

export async function loadConfigSchemas(context: Context, root: ModuleNode): Promise<ConfigSchemas> {
  const { resolve, versionFor } = await openPackages(context, root);
  const schemaOf = async (module: readonly string[], source: string): Promise<ProviderSchema> =>
    (await resolve({ source, version: versionFor(module, source) })).schema();
  return configSchemas(root, schemaOf);
}

/** The schemas that it takes to show these objects. */
export async function loadObjectSchemas(
  context: Context,
  root: ModuleNode,
  state: State,
  objects: readonly StateObject[],
  options?: PackageOptions,
): Promise<SchemaTable> {
  const table = new SchemaTable();
  if (objects.length === 0) return table;
  const packages = await openPackages(context, root, options);
  await addObjectSchemas(table, state, packages, objects);
  return table;
}

/** Adds those that the table lacks. */
export async function addObjectSchemas(
  table: SchemaTable,
  state: State,
  packages: Packages,
  objects: readonly StateObject[] = state.objects(),
): Promise<void> {
  for (const object of objects) {
    if (table.knows(object)) continue;
    const { source } = object.provider;
    const module = object.address.module.map(({ name }) => name);
    const request = state.recordOf(object.provider)?.request ?? {
      source,
      version: packages.versionFor(module, source),
    };
    const providerPackage = await packages.resolve(request);
    const schema = (await providerPackage.schema()).resource(object.address.mode, object.address.type);
    if (schema) table.set(object, schema);
  }
}
