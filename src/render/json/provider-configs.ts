import { splitProviderSource } from "../../addresses/provider-source.ts";
import { formatModuleNames } from "../../addresses/resource.ts";
import { formatConstraints, parseProviderConstraints } from "../../addresses/version-constraints.ts";
import { type ModuleConfig, providerKey } from "../../config/declarations.ts";
import { allModules, type ModuleNode } from "../../config/module-node.ts";
import type { BlockSchema } from "../../providers/schema.ts";
import { memoize } from "../../support/memoize.ts";
import type { JsonInput } from "../../values/json-text.ts";
import { sortedMap } from "../../values/order.ts";
import { bodyJson } from "./expressions.ts";
import { mapIfAny } from "./value.ts";

/** The `provider_config` section: every configuration that a module declares or needs, and does not receive. */
export function providerConfigsJson(
  root: ModuleNode,
  schemas: ReadonlyMap<string, BlockSchema> | undefined,
): JsonInput | undefined {
  const entries = new Map<string, JsonInput>();
  for (const node of allModules(root)) {
    for (const [key, source] of providersOf(node.module)) {
      if (configKey(node, key, source) !== qualified(node, key)) continue;
      const name = key.replace(/\..*/, "");
      const block = node.module.providers.get(key);
      const entry = {
        name,
        full_name: source,
        alias: block?.alias,
        version_constraint:
          block || node.module.requiredProviders.has(name) ? versionConstraint(node.module, source) : undefined,
        module_address: formatModuleNames(node.path) || undefined,
        expressions: schemas && block && mapIfAny(bodyJson(block.body, schemas.get(source)), (json) => json),
      };
      entries.set(qualified(node, key), entry);
    }
  }
  return mapIfAny(sortedMap(entries), (entry) => entry);
}

/** The entry of `provider_config` that a module means by `aws` or `aws.west`, after passing and inheritance. */
export function configKey(node: ModuleNode, key: string, source: string): string {
  if (!node.caller || node.module.providers.has(key)) return qualified(node, key);
  const { parent, call } = node.caller;
  const passed = call.providers.find(({ inChild }) => providerKey(inChild) === key);
  const parentKey = passed ? providerKey(passed.inParent) : key;
  const isReceived = (passed || !key.includes(".")) && providersOf(parent.module).get(parentKey) === source;
  return isReceived ? configKey(parent, parentKey, source) : qualified(node, key);
}

function qualified(node: ModuleNode, key: string): string {
  return node.path.length === 0 ? key : `${formatModuleNames(node.path)}:${key}`;
}

/** The source of each configuration that a module names or implies. */
const providersOf = memoize((module: ModuleConfig): ReadonlyMap<string, string> => {
  const sources = new Map([...module.providers].map(([key, { source }]) => [key, source]));
  for (const { name, source, aliases } of module.requiredProviders.values()) {
    for (const alias of [undefined, ...aliases]) sources.set(providerKey({ name, alias }), source);
  }
  const used = [...module.resources.values(), ...module.actions.values()].map(({ providerSource }) => providerSource);
  for (const source of new Set([...sources.values(), ...used])) {
    const { type } = splitProviderSource(source);
    if (!sources.has(type)) sources.set(type, source);
  }
  return sources;
});

function versionConstraint(module: ModuleConfig, source: string): string | undefined {
  const constraints = [...module.requiredProviders.values(), ...module.providers.values()]
    .filter((declaration) => declaration.source === source)
    .flatMap(({ version }) => (version ? parseProviderConstraints(version.text) : []));
  return formatConstraints(constraints) || undefined;
}
