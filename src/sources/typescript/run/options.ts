// Reads the options of resources and module calls. Nothing has type-checked the program, so each is checked here.

import { parseTarget } from "../../../addresses/parse.ts";
import type { InstanceKey } from "../../../addresses/resource.ts";
import type { Target } from "../../../addresses/target.ts";
import { unlessFailing } from "../../../diagnostics/causes.ts";
import { references } from "../../../expressions/references.ts";
import { parseExpression } from "../../../hcl/parse.ts";
import type { DefinitionReader } from "../../../loader/definition-reader.ts";
import { withResolvers } from "../../../support/with-resolvers.ts";
import type { Path } from "../../../values/path.ts";
import { normalize } from "../../../values/value.ts";
import type { Traced } from "../../tree/module.ts";
import { type DataSnapshot, outputOf, type Recipe, recipeOf, snapshot } from "../output.ts";
import type {
  Declaration,
  DeclarationScope,
  Declarations,
  DeclaredCondition,
  DeclaredResource,
  Self,
} from "./declarations.ts";

const READ = ["key", "dependsOn", "preconditions", "postconditions"];
const LIFECYCLE = ["createBeforeDestroy", "preventDestroy", "ignoreChanges", "replaceTriggeredBy"];
const MODULE = ["key", "dependsOn", "movedFrom"];
const UP = "../";

export const OPTIONS = {
  managed: [...READ, ...LIFECYCLE, "movedFrom", "importId"],
  data: READ,
  ephemeral: READ,
  import: ["key"],
  component: MODULE,
  call: [...MODULE, "providers"],
};

export function checkOptionNames(options: DefinitionReader, allowed: readonly string[]): void {
  if (options.get("provisioner") ?? options.get("provisioners"))
    options.refuse("cannot have provisioners, which only HCL has", " Call an HCL module that has them.");
  options.allowOnly(allowed);
}

export function readKey(options: DefinitionReader): InstanceKey {
  const key = options.get("key");
  if (typeof key === "string") return normalize(key);
  if (key === undefined || (typeof key === "number" && Number.isSafeInteger(key) && key >= 0)) return key;
  return options.refuse(
    'must have a string or a whole number as "key"',
    " An address must be known while planning, so it cannot be an Output.",
  );
}

export function readCommon(options: DefinitionReader, scope: DeclarationScope, site: Error): Declaration {
  const from = options.get("movedFrom");
  const texts = typeof from === "string" ? [from] : options.list("movedFrom");
  return {
    site,
    movedFrom: texts.map((text) => readAddress(options, '"movedFrom"', text, scope)),
    dependsOn: [...scope.dependsOn, ...readOutputs(options, "dependsOn")],
  };
}

/** An address is written from the module or component that it stands in, and each `../` leaves one. */
export function readAddress(owner: DefinitionReader, role: string, given: unknown, { path }: DeclarationScope): Target {
  let [text, depth] = [typeof given === "string" ? given : "", path.length];
  for (; text.startsWith(UP); depth--) text = text.slice(UP.length);
  if (depth < 0) owner.refuse(`has ${JSON.stringify(given)} as ${role}, which leads out of the root module`);
  const target =
    unlessFailing(() => parseTarget(text)) ??
    owner.refuse(
      `must have an address as ${role}${typeof given === "string" ? `, and ${JSON.stringify(given)} is none` : ""}`,
    );
  return { ...target, module: [...path.slice(0, depth), ...target.module] };
}

export function readCondition(given: DefinitionReader): DeclaredCondition {
  given.allowOnly(["condition", "message"]);
  const required = (name: string): DataSnapshot => snapshot(given.get(name) ?? given.refuse(`needs a "${name}"`));
  return { condition: required("condition"), message: required("message") };
}

export function readConditions(
  options: DefinitionReader,
  site: Error,
): Pick<DeclaredResource, "preconditions" | "postconditions"> {
  const preconditions = options.items("preconditions", options.get("preconditions")).map(readCondition);
  const describeSelf = options.handler("postconditions");
  if (!describeSelf) return { preconditions };
  const self = selfOrigin(site);
  const conditions = options.items("postconditions", describeSelf(outputOf(self))).map(readCondition);
  return { preconditions, postconditions: { self, conditions } };
}

function selfOrigin(site: Error): Self {
  const { promise: value, resolve: supply } = withResolvers<Traced>();
  // A failure has been reported by the resource.
  value.catch(() => undefined);
  return { kind: "origin", site, get: () => value, supply };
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
    return options.refuse('must have only this program\'s resources, or their attributes, in "replaceTriggeredBy"');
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
