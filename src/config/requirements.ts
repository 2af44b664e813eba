import { impliedProviderSource, normalizeProviderPart } from "../addresses/provider-source.ts";
import { fail } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/range.ts";
import { followsLockFile, type ProviderRequest } from "../providers/provider.ts";
import { cached } from "../support/memoize.ts";
import type { ModuleConfig, VersionConstraint } from "./declarations.ts";
import { allModules, type ModuleNode } from "./module-node.ts";

/** The fully qualified source of the provider that the module knows by this name. */
export function providerSourceFor(
  module: Pick<ModuleConfig, "requiredProviders" | "dialect">,
  localName: string,
  range?: Range,
): string {
  const required = module.requiredProviders.get(localName);
  if (required) return required.source;
  const normal = normalizeProviderPart(localName);
  if (normal !== undefined) return impliedProviderSource(normal, module.dialect.registry);
  fail("Invalid provider local name", `"${localName}" cannot name a provider.`, range);
}

/** The constraints on each provider that one module declares or implies, by source. */
export function moduleRequirements(module: ModuleConfig): Map<string, VersionConstraint[]> {
  return requirementsOf([module]);
}

/** The same for a whole tree. */
export function providerRequirements(root: ModuleNode): Map<string, VersionConstraint[]> {
  return requirementsOf(new Set([...allModules(root)].map((node) => node.module)));
}

/** What the programs in a tree ask for, parents first. */
export function programRequests(root: ModuleNode): ProviderRequest[] {
  return [...allModules(root)].flatMap(({ module }) =>
    [...module.requiredProviders.values()].flatMap(({ request }) => request ?? []),
  );
}

/** Every provider that a tree uses, whether or not the lock file has a say in it. */
export function providerSources(root: ModuleNode): Set<string> {
  return new Set([...providerRequirements(root).keys(), ...programRequests(root).map(({ source }) => source)]);
}

function requirementsOf(modules: Iterable<ModuleConfig>): Map<string, VersionConstraint[]> {
  const requirements = new Map<string, VersionConstraint[]>();
  const add = (source: string, version?: VersionConstraint): void => {
    const constraints = cached(requirements, source, () => []);
    if (version) constraints.push(version);
  };
  for (const module of modules) {
    for (const { source, version, request } of module.requiredProviders.values()) {
      if (!request || followsLockFile(request)) add(source, version);
    }
    for (const { source, version } of module.providers.values()) add(source, version);
    for (const blocks of [module.resources, module.actions, module.lists]) {
      for (const { providerSource } of blocks.values()) add(providerSource);
    }
    for (const { to, providerSource } of module.imports) {
      // An import into a declared resource uses that resource's provider.
      if (to.module.length === 0 && !module.resources.has(`${to.type}.${to.name}`)) add(providerSource);
    }
  }
  return requirements;
}
