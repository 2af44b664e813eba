// Which provider configuration serves what.
import { formatProvider, type ProviderAddress } from "../../../addresses/provider.ts";
import type { ProviderConfig, ProviderReference } from "../../../config/declarations.ts";
import { providerSourceFor } from "../../../config/requirements.ts";
import { fail } from "../../../diagnostics/diagnostic.ts";
import { evaluate } from "../../../expressions/evaluate.ts";
import { forEachEntries } from "../repetition.ts";
import { isCalledByProgram, type ModuleGraph, type ProviderBinding, type ProviderVertex } from "./vertex.ts";

type Wanted = Pick<ProviderAddress, "source" | "alias">;

function localName({ source, alias }: Wanted): string {
  return formatProvider({ module: [], source, alias });
}

export function addProvider(module: ModuleGraph, wanted: Wanted, declaration?: ProviderConfig): ProviderVertex {
  const { source, alias } = wanted;
  const forEach = declaration?.forEach;
  const vertex: ProviderVertex = {
    kind: "provider",
    module,
    name: formatProvider({ module: module.node.path, source, alias }),
    range: declaration?.range,
    links: [],
    after: [],
    source,
    alias,
    declaration,
    instances:
      forEach && forEachEntries(evaluate(forEach, declaration?.scope ?? module.node.staticScope), forEach.range),
  };
  module.vertices.set(localName(wanted), vertex);
  return vertex;
}

/** The configuration in this very module. The root has an empty one for every unwritten default, and a program gives the rest. */
export function providerIn(module: ModuleGraph, wanted: Wanted): ProviderVertex | undefined {
  const vertex = module.vertices.get(localName(wanted));
  if (vertex?.kind === "provider") return vertex;
  if (isCalledByProgram(module)) return addProvider(module, wanted);
  const isImplied = !module.entry && (wanted.alias === undefined || expectsAlias(module, wanted));
  return isImplied ? addProvider(module, wanted) : undefined;
}

/** A module with `configuration_aliases` can be the root, as it is when its author validates it. */
function expectsAlias({ node }: ModuleGraph, wanted: Wanted): boolean {
  const required = [...node.module.requiredProviders.values()];
  return required.some(({ source, aliases }) => source === wanted.source && aliases.includes(wanted.alias));
}

/** Follows a reference outwards, through what module calls pass and what modules inherit. */
export function bindProvider(
  start: ModuleGraph,
  source: string,
  reference: ProviderReference,
): Omit<ProviderBinding, "request"> {
  let { alias } = reference;
  let key: ProviderBinding["key"] = reference.key && { expression: reference.key };
  for (let module: ModuleGraph | undefined = start; module; module = module.entry?.module) {
    const config = module.node.module;
    const passed = module.entry?.declaration.providers.find(
      ({ inChild }) => inChild.alias === alias && providerSourceFor(config, inChild.name) === source,
    );
    if (passed) {
      alias = passed.inParent.alias;
      if (passed.inParent.key) key = { expression: passed.inParent.key, depth: module.node.path.length };
      continue;
    }
    const vertex = providerIn(module, { source, alias });
    if (vertex) return { vertex, key: checkedKey(vertex, key, reference) };
    if (alias !== undefined) break;
  }
  const detail = `No provider block has the alias "${alias}" for ${reference.name}, and no module call passes one in.`;
  return fail("Provider configuration not present", detail, reference.range);
}

function checkedKey(
  vertex: ProviderVertex,
  key: ProviderBinding["key"],
  { range }: ProviderReference,
): ProviderBinding["key"] {
  if (vertex.instances && !key) {
    fail(
      "Missing provider instance key",
      `${vertex.name} has for_each, so one of its instances must be chosen.`,
      range,
    );
  }
  if (key && !vertex.instances) {
    fail(
      "Unexpected provider instance key",
      `${vertex.name} has no for_each, so it takes no key.`,
      key.expression.range,
    );
  }
  return key;
}
