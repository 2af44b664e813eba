import { displayProviderSource } from "../addresses/provider-source.ts";
import type { ResourceMode } from "../addresses/resource.ts";
import { fail } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/range.ts";
import type { ProviderSchema, ResourceSchema } from "../providers/schema.ts";
import { didYouMean } from "../support/suggest.ts";

const NOUNS = { managed: "resource type", data: "data source", ephemeral: "ephemeral resource" };

/** Refuses a type that the provider does not have. */
export function resourceSchemaOf(
  provider: ProviderSchema,
  { mode, type, providerSource }: { mode: ResourceMode; type: string; providerSource: string },
  place?: () => Range,
): ResourceSchema {
  const schema = provider.resource(mode, type);
  if (schema) return schema;
  const otherMode = mode === "managed" ? "data" : "managed";
  const suggestion = provider.resource(otherMode, type)
    ? ` It has a ${NOUNS[otherMode]} of that name.`
    : didYouMean(type, provider.resourceTypes(mode));
  const detail = `The provider ${displayProviderSource(providerSource)} has no ${NOUNS[mode]} "${type}".${suggestion}`;
  return fail(`Invalid ${NOUNS[mode]}`, detail, place?.());
}
