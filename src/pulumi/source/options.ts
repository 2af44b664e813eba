import { fail } from "../../diagnostics/diagnostic.ts";
import { parseDuration } from "../../values/duration.ts";
import { refuseFeature } from "../project/project.ts";
import type { Bag } from "../provider/properties.ts";
import { parsePropertyPath } from "../provider/property-paths.ts";
import type { ResourceOptions, Timeouts } from "../provider/record.ts";
import type { Registration } from "./messages.ts";

export function refuseUnsupportedOptions(request: Registration, subject: string): void {
  const uses = {
    "remote components": request.remote,
    transforms: request.transforms,
    "resource hooks": request.hooks?.length,
    "state migrations": request.stateMigrations,
    "the deletedWith option": request.deletedWith,
    "the replaceWith option": request.replaceWith,
    "the replacementTrigger option": request.replacementTrigger,
    "the hideDiffs option": request.hideDiffs,
    "the envVarMappings option": request.envVarMappings,
  };
  for (const [feature, isUsed] of Object.entries(uses)) if (isUsed) refuseFeature(feature, subject);
}

/** What the adapter needs to know of a registration. */
export function optionsFor(urn: string, request: Registration, inputs: Bag): ResourceOptions {
  const { ignoreChanges = [], replaceOnChanges = [], secretOutputs, importId, deleteBeforeReplace } = request;
  // A misspelt path is refused now, and not at the first change that it was meant to guard against.
  for (const path of [...ignoreChanges, ...replaceOnChanges]) parsePropertyPath(path);
  return {
    urn,
    ignoreChanges,
    replaceOnChanges,
    secretOutputs,
    deleteBeforeReplace: deleteBeforeReplace || (request.deleteBeforeReplaceDefined ? false : undefined),
    timeouts: timeoutsOf(request),
    importing: importId ? { id: importId, inputs } : undefined,
  };
}

function timeoutsOf({ timeouts = {} }: Registration): Timeouts {
  const seconds = (text: string | undefined): number | undefined => {
    if (!text) return undefined;
    return (
      (parseDuration(text) ?? fail("Invalid timeout", `${JSON.stringify(text)} is not a duration such as "5m".`)) / 1000
    );
  };
  return { create: seconds(timeouts.create), update: seconds(timeouts.update), delete: seconds(timeouts.delete) };
}
