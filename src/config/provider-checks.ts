import { twinSource } from "../addresses/dialect.ts";
import { displayProviderSource, impliedProviderSource } from "../addresses/provider-source.ts";
import { formatModuleNames } from "../addresses/resource.ts";
import { type Diagnostic, error, type Report, warning } from "../diagnostics/diagnostic.ts";
import { formatPlace, type Range, sourceText } from "../diagnostics/range.ts";
import { references } from "../expressions/references.ts";
import type { Expression } from "../hcl/ast.ts";
import {
  type ModuleConfig,
  type PassedProvider,
  type ProviderConfig,
  type ProviderReference,
  providerKey,
} from "./declarations.ts";
import { allModules, type Caller, type ModuleNode } from "./module-node.ts";
import { providerSourceFor, providerSources } from "./requirements.ts";

/** Checks how modules name provider configurations and hand them to each other. */
export function checkProviders(root: ModuleNode, report: Report): void {
  if (!checkOneNameEach(root, report)) return;
  const checked = new Set<ModuleConfig>();
  for (const node of allModules(root)) {
    if (!checked.has(node.module) && !node.module.program) {
      checked.add(node.module);
      checkLocalNames(node.module, report);
      checkInstanceKeys(node.module, report);
    }
    checkHandedOn(node, report);
    if (node.caller && !node.caller.parent.module.program) checkReceived(node, node.caller, report);
  }
}

/**
 * Under both public registries' names, a provider would be two. A module would then get a second one, unconfigured,
 * and make its objects in another account or region.
 */
function checkOneNameEach(root: ModuleNode, report: Report): boolean {
  const { registry } = root.module.dialect;
  const modules = new Set([...allModules(root)].map(({ module }) => module));
  const required = [...modules].flatMap((module) => [...module.requiredProviders.values()]);
  const foreign = required.filter(({ source }) => twinSource(source)?.startsWith(`${registry}/`));
  const used = foreign.length > 0 ? providerSources(root) : new Set();
  const doubled = foreign.filter(({ source }) => used.has(twinSource(source)));
  for (const { source, range } of doubled) {
    const detail =
      `This names ${source}, and other parts of the configuration use ${twinSource(source)}. They would be two ` +
      `providers, and neither would get the other's provider block. Remove the host name from this source.`;
    report(error("One provider has two addresses", detail, range));
  }
  return doubled.length === 0;
}

/** An empty provider block in a child module configures nothing: it is an old way to ask for a configuration. */
function isPlaceholder(provider: ProviderConfig): boolean {
  let isEmpty = provider.version === undefined;
  provider.body.content({}, () => {
    isEmpty = false;
  });
  return isEmpty;
}

function checkLocalNames(module: ModuleConfig, report: Report): void {
  const names = new Map<string, string>();
  const uses = [
    ...module.requiredProviders.values(),
    ...module.providers.values(),
    ...[...module.resources.values()].map(({ provider, providerSource }) => ({ ...provider, source: providerSource })),
  ];
  for (const { name, source, range } of uses) {
    const first = names.get(source);
    const required = module.requiredProviders.get(name);
    if (first === undefined) {
      if (required) names.set(source, name);
    } else if (first !== name && (!required || required.range === range)) {
      const detail = `${displayProviderSource(source)} is called "${name}" here, and "${first}" in required_providers. Use one name.`;
      report(warning("Duplicate required provider", detail, range));
    }
  }
}

function checkInstanceKeys(module: ModuleConfig, report: Report): void {
  const check = (kind: string, reference: ProviderReference, forEach: Expression | undefined): void => {
    const name = providerKey(reference);
    const repeated = module.providers.get(name)?.forEach;
    const summary = `Invalid ${kind} provider configuration`;
    if (reference.key && !repeated) {
      report(
        error(
          summary,
          `This module has no provider block for ${name} with for_each, so it takes no key.`,
          reference.range,
        ),
      );
    } else if (repeated && !reference.key) {
      report(error(summary, `${name} has for_each, so choose one instance: ${name}[KEY].`, reference.range));
    } else if (repeated && forEach && isSameCollection(repeated, forEach)) {
      const detail =
        "Removing an element would remove the provider instance along with the objects that it is needed to destroy. " +
        `Let the ${kind} use a subset, so that its instances can go first.`;
      report(warning(`Provider configuration for_each matches ${kind}`, detail, repeated.range));
    }
  };
  for (const { provider, forEach, mode } of module.resources.values()) {
    check("resource", provider, mode === "managed" ? forEach : undefined);
  }
  for (const { providers, forEach } of module.calls.values()) {
    for (const { inParent } of providers) check("module", inParent, forEach);
  }
}

function isSameCollection(a: Expression, b: Expression): boolean {
  const compact = ({ range }: Expression): string => sourceText(range).replace(/\s/g, "");
  return compact(a) === compact(b) && references(a).length > 0;
}

/** A default configuration that a module hands on should be one that it is known to have. */
function checkHandedOn({ module, caller }: ModuleNode, report: Report): void {
  for (const { inParent } of [...module.calls.values()].flatMap((call) => call.providers)) {
    const { name, alias, range } = inParent;
    const own = module.providers.get(name);
    if (alias !== undefined || (own && !isPlaceholder(own))) continue;
    if (!module.requiredProviders.has(name)) {
      report(undefinedProvider(module, name, range));
    } else if (caller && !caller.call.providers.some(({ inChild }) => providerKey(inChild) === name)) {
      const detail = `The called module hands "${name}" on to another. Add it to the providers argument of this call.`;
      report(warning("Missing required provider configuration", detail, caller.call.range));
    }
  }
}

function undefinedProvider(module: ModuleConfig, name: string, range: Range): Diagnostic {
  const assumed = displayProviderSource(providerSourceFor(module, name));
  const detail = `This module does not declare "${name}" in required_providers, so it is taken to mean ${assumed}.`;
  return warning("Reference to undefined provider", detail, range);
}

function checkReceived(node: ModuleNode, caller: Caller, report: Report): void {
  const { module } = node;
  const child = formatModuleNames(node.path);
  const passed = new Map(caller.call.providers.map((entry) => [providerKey(entry.inChild), entry]));
  const repetition = repetitionAbove(caller);
  for (const [name, provider] of module.providers) {
    const given = passed.get(name);
    if (isPlaceholder(provider)) {
      const detail = `An empty provider block is not needed to receive ${name}. Declare it in required_providers instead.`;
      report(warning("Redundant empty provider block", detail, provider.range));
    } else if (repetition) {
      const detail = `${child} configures a provider itself, at ${formatPlace(provider.range)}. Move that block to the root module.`;
      report(error("Module is incompatible with count, for_each, enabled and depends_on", detail, repetition));
    } else if (given) {
      const detail = `${child} has its own configuration for ${name}, at ${formatPlace(provider.range)}.`;
      report(error("Cannot override provider configuration", detail, given.inChild.range));
    }
  }
  for (const name of expectedAliases(module)) {
    const own = module.providers.get(name);
    if (passed.has(name) || (own && !isPlaceholder(own))) continue;
    const detail = `${child} expects a configuration named ${name}. Add it to the providers argument of this call.`;
    report(error("Missing required provider configuration", detail, caller.call.range));
  }
  for (const entry of passed.values()) checkPassed(node, caller.parent.module, entry, report);
}

function expectedAliases(module: ModuleConfig): string[] {
  return [...module.requiredProviders.values()].flatMap(({ name, aliases }) =>
    aliases.map((alias) => providerKey({ name, alias })),
  );
}

/** The nearest argument that makes this module's lifetime depend on something else. */
function repetitionAbove(caller: Caller | undefined): Range | undefined {
  if (!caller) return undefined;
  const { count, forEach, enabled, dependsOn } = caller.call;
  return (count ?? forEach ?? enabled ?? dependsOn[0])?.range ?? repetitionAbove(caller.parent.caller);
}

function checkPassed(
  { module, path }: ModuleNode,
  parent: ModuleConfig,
  { inChild, inParent }: PassedProvider,
  report: Report,
): void {
  const child = formatModuleNames(path);
  const name = providerKey(inChild);
  const wanted = providerSourceFor(module, inChild.name);
  const offered = providerSourceFor(parent, inParent.name);
  if (!module.requiredProviders.has(name) && !module.providers.has(name) && !expectedAliases(module).includes(name)) {
    const isDefault =
      wanted === impliedProviderSource(inChild.name, module.dialect.registry) || wanted.includes("/hashicorp/");
    const detail = `${child} does not declare ${name} in required_providers or its configuration_aliases.`;
    report((isDefault ? warning : error)("Reference to undefined provider", detail, inChild.range));
  }
  if (wanted === offered) return;
  const detail =
    `${providerKey(inParent)} is a configuration of ${displayProviderSource(offered)}, ` +
    `but in ${child} "${inChild.name}" means ${displayProviderSource(wanted)}.`;
  report(error("Provider type mismatch", detail, inParent.range));
}
