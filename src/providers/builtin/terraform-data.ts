import { randomUUID } from "node:crypto";
import { BUILTIN_PROVIDER } from "../../addresses/provider.ts";
import { type Diagnostic, error } from "../../diagnostics/diagnostic.ts";
import { identical } from "../../values/equality.ts";
import { ValueError } from "../../values/errors.ts";
import { fromJson } from "../../values/json.ts";
import { unmarkDeep } from "../../values/marks.ts";
import { sortedMap } from "../../values/order.ts";
import { dynamicType, mapType, objectType, stringType, type Type } from "../../values/type.ts";
import { isMapping, nullValue, objectValue, stringValue, unknownValue, type Value } from "../../values/value.ts";
import { childOf, entriesOf } from "../../values/walk.ts";
import { refuseMove } from "../in-process.ts";
import type { ObjectAnswer, Provider, StoredObject } from "../provider.ts";
import { type AttributeSchema, blockType, type ResourceSchema } from "../schema.ts";
import { emptyValue } from "../schema-values.ts";

export const dataSchema: ResourceSchema = {
  version: 0,
  block: {
    attributes: sortedMap<AttributeSchema>([
      ["id", { type: stringType, computed: true }],
      ["input", { type: dynamicType, optional: true }],
      ["output", { type: dynamicType, computed: true }],
      ["triggers_replace", { type: dynamicType, optional: true }],
    ]),
    blocks: new Map(),
  },
};

const NULL_RESOURCE = objectType([
  ["id", stringType],
  ["triggers", mapType(stringType)],
]);

export function withAttributes(object: Value, changes: Readonly<Record<string, Value>>): Value {
  return objectValue([...entriesOf(object), ...Object.entries(changes)]);
}

export function validateData(config: Value): Diagnostic[] {
  return ["id", "output"]
    .filter((name) => childOf(config, name).kind !== "null")
    .map((name) => ({
      ...error(`"${name}" attribute is read-only`, "Remove it from the configuration."),
      path: [name],
    }));
}

function restore(stored: StoredObject, type: Type, adapt = (value: Value): Value => value): ObjectAnswer {
  try {
    return { value: adapt(fromJson(stored.attributes, type)), private: stored.private, diagnostics: [] };
  } catch (cause) {
    if (!(cause instanceof ValueError)) throw cause;
    const detail = `The stored object does not fit terraform_data: ${cause.message}.`;
    return { value: nullValue(blockType(dataSchema.block)), diagnostics: [error("Invalid object in state", detail)] };
  }
}

function fromNullResource(old: Value): Value {
  const triggers = childOf(old, "triggers");
  return withAttributes(emptyValue(dataSchema.block), {
    id: childOf(old, "id"),
    triggers_replace: isMapping(triggers) ? objectValue(triggers.entries) : nullValue(),
  });
}

/** `terraform_data`: keeps its input in state, and is replaced when its triggers change. */
export const terraformData: Pick<Provider, "upgrade" | "read" | "plan" | "apply" | "import" | "move"> = {
  upgrade: async ({ stored }) => restore(stored, blockType(dataSchema.block)),

  read: async ({ prior }) => ({ value: unmarkDeep(prior.value), diagnostics: [] }),

  async plan({ prior, proposed: marked }) {
    const proposed = unmarkDeep(marked);
    const answer = { value: proposed, requiresReplace: [], diagnostics: [] };
    if (proposed.kind === "null") return answer;
    const changed = (name: string): boolean => !identical(childOf(prior.value, name), childOf(proposed, name));
    const input = childOf(proposed, "input");
    const output = unknownValue(input.type);
    const exists = prior.value.kind !== "null";
    if (exists && !changed("triggers_replace")) {
      return changed("input") ? { ...answer, value: withAttributes(proposed, { output }) } : answer;
    }
    const id = unknownValue(stringType, { notNull: true });
    const value = withAttributes(proposed, { id, output: input.kind === "null" ? input : output });
    return { ...answer, value, requiresReplace: exists ? [["triggers_replace"]] : [] };
  },

  async apply({ planned }) {
    const value = unmarkDeep(planned.value);
    if (value.kind === "null") return { value, diagnostics: [] };
    const output = childOf(value, "output");
    const id = childOf(value, "id");
    const known = {
      output: output.kind === "unknown" ? childOf(value, "input") : output,
      id: id.kind === "unknown" ? stringValue(randomUUID()) : id,
    };
    return { value: withAttributes(value, known), diagnostics: [] };
  },

  async import({ address, id }) {
    const value = withAttributes(emptyValue(dataSchema.block), { id: stringValue(id) });
    return { objects: [{ type: address.type, value }], diagnostics: [] };
  },

  async move({ address, fromType, stored }) {
    if (fromType !== "null_resource") return refuseMove(BUILTIN_PROVIDER, fromType, address.type);
    return restore(stored, NULL_RESOURCE, fromNullResource);
  },
};
