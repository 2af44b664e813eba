import { fail } from "../../diagnostics/diagnostic.ts";
import { parseDuration } from "../../values/duration.ts";
import type { Path } from "../../values/path.ts";
import { refuseFeature } from "../project/project.ts";
import { plainProperty } from "../properties/output-values.ts";
import { fixedPrefixOf, parsePropertyPath } from "../properties/paths.ts";
import type { RegistrationOptions } from "../provider/options.ts";
import { formatUrn, PROVIDER_TYPE_PREFIX } from "../urn.ts";
import { hasHooks } from "./hooks.ts";
import type { Registration } from "./messages.ts";
import { ancestorsOf, type ResourceNode } from "./resource-tree.ts";

/** With one form for each of the options that SDKs send in two. */
export function normalized(request: Registration): Registration {
  const { aliasUrns = [], aliases = [], deleteBeforeReplace, deleteBeforeReplaceDefined } = request;
  return {
    ...request,
    aliases: [...aliases, ...aliasUrns.map((urn) => ({ urn }))],
    aliasUrns: undefined,
    deleteBeforeReplace: deleteBeforeReplace || (deleteBeforeReplaceDefined ? false : undefined),
  };
}

export function refuseUnsupportedOptions({ type = "", name, hooks, stateMigrations }: Registration): void {
  const subject = `${type} "${name}"`;
  if (stateMigrations) refuseFeature("state migrations", subject);
  if (type.startsWith(PROVIDER_TYPE_PREFIX) && hasHooks(hooks)) refuseFeature("hooks on a provider", subject);
}

/** What the adapter needs to know of a registration. */
export function optionsFor(resource: ResourceNode, request: Registration): Omit<RegistrationOptions, "randomSeed"> {
  const { ignoreChanges = [], replaceOnChanges = [], secretOutputs, importId, timeouts = {} } = request;
  // A misspelt path is refused now, and not at the first change that it was meant to guard against.
  for (const path of [...ignoreChanges, ...replaceOnChanges]) parsePropertyPath(path);
  const ancestors = ancestorsOf(resource);
  return {
    stored: {
      urn: formatUrn(resource.urn),
      ancestors: ancestors.length > 0 ? ancestors : undefined,
      deleteTimeout: seconds(timeouts.delete),
      deletedWith: resource.deletedWith,
      hooks: hasHooks(request.hooks) ? request.hooks : undefined,
    },
    ignoreChanges,
    replaceOnChanges,
    replacementTrigger: plainProperty(request.replacementTrigger ?? null) ?? undefined,
    secretOutputs,
    createTimeout: seconds(timeouts.create),
    updateTimeout: seconds(timeouts.update),
    importing: importId ? { id: importId, inputs: resource.inputs } : undefined,
  };
}

/** Outputs often repeat inputs, so `hideDiffs` covers both. */
export function hiddenPathsOf({ hideDiffs }: Registration): Path[] | undefined {
  return hideDiffs?.map(fixedPrefixOf).flatMap((path) => [
    ["inputs", ...path],
    ["outputs", ...path],
  ]);
}

function seconds(text: string | undefined): number | undefined {
  if (!text) return undefined;
  const milliseconds = parseDuration(text);
  if (milliseconds === undefined) fail("Invalid timeout", `${JSON.stringify(text)} is not a duration such as "5m".`);
  return milliseconds / 1000;
}
