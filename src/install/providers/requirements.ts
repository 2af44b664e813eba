import { isBuiltinProvider, isPulumiProvider, isTypeScriptProvider } from "../../addresses/provider-source.ts";
import { type Constraints, parseProviderConstraints } from "../../addresses/version-constraints.ts";
import type { ModuleConfig } from "../../config/declarations.ts";
import { allModules, type ModuleNode } from "../../config/module-node.ts";
import { moduleRequirements } from "../../config/requirements.ts";
import type { Range } from "../../diagnostics/range.ts";
import { addToGroup } from "../../support/groups.ts";

/** One module's need of a provider. */
export interface Requirement {
  readonly module: readonly string[];
  readonly constraints: Constraints;
  readonly range?: Range;
  /** The source as written has the host name in it. */
  readonly namesRegistry?: boolean;
}

/** By provider source: one requirement for each module that needs it, callers first. */
export type Requirements = Map<string, Requirement[]>;

export function configRequirements(...roots: readonly ModuleNode[]): Requirements {
  const requirements: Requirements = new Map();
  for (const { path, module } of roots.flatMap((root) => [...allModules(root)])) {
    for (const [source, written] of moduleRequirements(module)) {
      const constraints = written.flatMap(({ text, range }) => parseProviderConstraints(text, range));
      addToGroup(requirements, source, {
        module: path,
        constraints,
        range: written[0]?.range ?? firstUse(module, source),
        namesRegistry: [...module.requiredProviders.values()].some(
          (each) => each.source === source && each.namesRegistry,
        ),
      });
    }
  }
  return requirements;
}

function firstUse(module: ModuleConfig, source: string): Range | undefined {
  const declared = [...module.requiredProviders.values(), ...module.providers.values()].find(
    (each) => each.source === source,
  );
  return (declared ?? [...module.resources.values()].find((each) => each.providerSource === source))?.range;
}

export function combinedConstraints(requirements: readonly Requirement[]): Constraints {
  return requirements.flatMap((requirement) => requirement.constraints);
}

/** Whether the provider comes as a package, rather than with Tufa or with the configuration. */
export function isInstallable(source: string): boolean {
  return !isBuiltinProvider(source) && !isTypeScriptProvider(source) && !isPulumiProvider(source);
}
