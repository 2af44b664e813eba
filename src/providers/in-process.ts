// What providers that run inside Tufa's own process have in common.
import type { ResourceMode } from "../addresses/resource.ts";
import { error, fail } from "../diagnostics/diagnostic.ts";
import { nullValue } from "../values/value.ts";
import type { Answer, Provider } from "./provider.ts";
import type { BlockSchema, FunctionSchema, ProviderSchema, ResourceSchema } from "./schema.ts";

export const NO_OBJECTION: Answer = { diagnostics: [] };

export interface SchemaParts {
  readonly config?: BlockSchema;
  readonly managed: ReadonlyMap<string, ResourceSchema>;
  readonly data: ReadonlyMap<string, ResourceSchema>;
  readonly functions: ReadonlyMap<string, FunctionSchema>;
}

export function staticSchema({ config, managed, data, functions }: SchemaParts): ProviderSchema {
  const resources: Record<ResourceMode, ReadonlyMap<string, ResourceSchema>> = { managed, data, ephemeral: new Map() };
  return {
    config: config ?? { attributes: new Map(), blocks: new Map() },
    resource: (mode, type) => resources[mode].get(type),
    resourceTypes: (mode) => [...resources[mode].keys()].sort(),
    function: (name) => functions.get(name),
    functionNames: () => [...functions.keys()].sort(),
  };
}

/** The engine checks the schema before it calls, so only a caller that does not gets here. */
export function notOffered(source: string, what: string): never {
  return fail("Not offered by the provider", `The provider ${source} has no ${what}.`);
}

export function refuseMove(source: string, fromType: string, type: string): ReturnType<Provider["move"]> {
  const detail = `The provider ${source} cannot turn ${fromType} into ${type}.`;
  return Promise.resolve({ value: nullValue(), diagnostics: [error("Unsupported move", detail)] });
}

export function withoutEphemerals(source: string): Pick<Provider, "open" | "renew" | "release"> {
  const refuse = async (): Promise<never> => notOffered(source, "ephemeral resources");
  return { open: refuse, renew: refuse, release: refuse };
}
