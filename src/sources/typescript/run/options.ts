// Reads the options of resources and module calls. Nothing has type-checked the program, so each is checked here.
import { parseTarget } from "../../../addresses/parse.ts";
import type { InstanceKey } from "../../../addresses/resource.ts";
import { references } from "../../../expressions/references.ts";
import { parseExpression } from "../../../hcl/parse.ts";
import type { DefinitionReader } from "../../../providers/typescript/definition-reader.ts";
import type { Path } from "../../../values/path.ts";
import { normalize } from "../../../values/value.ts";
import { type Recipe, recipeOf, snapshot } from "../output.ts";
import type { Declaration, Declarations, DeclaredResource } from "./declarations.ts";

export const DATA_OPTIONS = ["key", "dependsOn"];
export const CALL_OPTIONS = [...DATA_OPTIONS, "movedFrom", "providers"];
export const RESOURCE_OPTIONS = [
  ...DATA_OPTIONS,
  "movedFrom",
  "createBeforeDestroy",
  "preventDestroy",
  "ignoreChanges",
  "replaceTriggeredBy",
  "importId",
];

export function readKey(options: DefinitionReader): InstanceKey {
  const key = options.get("key");
  if (typeof key === "string") return normalize(key);
  if (key === undefined || (typeof key === "number" && Number.isSafeInteger(key) && key >= 0)) return key;
  return options.refuse(
    'must have a string or a whole number as "key"',
    " An address must be known while planning, so it cannot be an Output.",
  );
}

export function readCommon(options: DefinitionReader, site: Error): Declaration {
  const from = options.get("movedFrom");
  const movedFrom = (typeof from === "string" ? [from] : options.texts("movedFrom")).map((text) => {
    try {
      return parseTarget(text);
    } catch {
      return options.refuse(`must have addresses as "movedFrom", and ${JSON.stringify(text)} is none`);
    }
  });
  return { site, movedFrom, dependsOn: readOutputs(options, "dependsOn") };
}

function readOutputs(options: DefinitionReader, name: string): Recipe[] {
  return options
    .list(name)
    .map((item) => recipeOf(item) ?? options.refuse(`must have only resources and other Outputs in "${name}"`));
}

export function readLifecycle(
  options: DefinitionReader,
  declarations: Declarations,
): Pick<DeclaredResource, "createBeforeDestroy" | "preventDestroy" | "ignoreChanges" | "triggers" | "importId"> {
  const triggerOf = (recipe: Recipe, steps: readonly string[]): DeclaredResource["triggers"][number] => {
    if (recipe.kind === "step") return triggerOf(recipe.of, [recipe.name, ...steps]);
    const resource = recipe.kind === "origin" ? declarations.origins.get(recipe) : undefined;
    if (resource && "address" in resource && resource.address.mode === "managed") return { resource, steps };
    return options.refuse('must have only this module\'s resources, or their attributes, in "replaceTriggeredBy"');
  };
  const importId = options.get("importId");
  return {
    createBeforeDestroy: options.flag("createBeforeDestroy"),
    preventDestroy: options.flag("preventDestroy"),
    ignoreChanges:
      options.get("ignoreChanges") === "all"
        ? "all"
        : options.texts("ignoreChanges").map((text) => readPath(options, text)),
    triggers: readOutputs(options, "replaceTriggeredBy").map((recipe) => triggerOf(recipe, [])),
    importId: importId === undefined ? undefined : snapshot(importId),
  };
}

function readPath(options: DefinitionReader, text: string): Path {
  try {
    const expression = parseExpression({ name: "ignoreChanges", text });
    const [reference] = references(expression);
    if (expression.kind === "variable" && reference?.steps.length === expression.steps.length)
      return [reference.root, ...reference.steps];
  } catch {
    // It gets the same advice as any other text that is no path.
  }
  return options.refuse(
    `must have attributes in "ignoreChanges", such as tags or tags["Name"], and ${JSON.stringify(text)} is none`,
  );
}
