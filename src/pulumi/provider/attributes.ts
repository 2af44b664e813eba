// Every Pulumi resource has the same attributes, since its properties follow no schema that Tufa sees.

import type { AttributeSchema, ProviderSchema, ResourceSchema } from "../../providers/schema.ts";
import { sha256 } from "../../support/sha256.ts";
import { boolType, dynamicType, listType, stringType } from "../../values/type.ts";
import { boolValue, childAt, listValue, nullValue, objectValue, stringValue, type Value } from "../../values/value.ts";
import {
  type Bag,
  bagOf,
  filterBag,
  isBag,
  isSigned,
  mapBag,
  PROVIDER_CODE,
  type Property,
  secret,
  UNKNOWN,
  unwrap,
} from "../properties/properties.ts";
import { fromValue, toValue } from "../properties/values.ts";

const ERRORS_TYPE = listType(stringType);

export const RESOURCE_SCHEMA: ResourceSchema = {
  version: 0,
  block: {
    attributes: new Map<string, AttributeSchema>([
      ["id", { type: dynamicType, computed: true }],
      ["init_errors", { type: ERRORS_TYPE, computed: true }],
      ["inputs", { type: dynamicType, optional: true }],
      ["outputs", { type: dynamicType, computed: true }],
      ["protect", { type: boolType, optional: true }],
      ["retain_on_delete", { type: boolType, optional: true }],
    ]),
    blocks: new Map(),
  },
};

export const PROVIDER_SCHEMA: ProviderSchema = {
  config: { attributes: new Map(), blocks: new Map() },
  resource: (mode) => (mode === "managed" ? RESOURCE_SCHEMA : undefined),
  resourceTypes: () => [],
  function: () => undefined,
  functionNames: () => [],
};

export interface ResourceAttributes {
  /** Absent in a configuration, like `outputs`. */
  readonly id?: string;
  /** As the program gave them. */
  readonly inputs: Bag;
  readonly outputs?: Bag | typeof UNKNOWN;
  readonly protect?: boolean;
  readonly retain?: boolean;
  /** Why its last create or update stopped halfway. */
  readonly initErrors?: readonly string[];
}

export function attributesValue({ id, inputs, outputs, protect, retain, initErrors = [] }: ResourceAttributes): Value {
  const flag = (isSet: boolean | undefined): Value => (isSet ? boolValue(true) : nullValue(boolType));
  return objectValue([
    ["id", toValue(id ?? null)],
    [
      "init_errors",
      initErrors.length > 0 ? listValue(stringType, initErrors.map(stringValue)) : nullValue(ERRORS_TYPE),
    ],
    ["inputs", toValue(inputs)],
    ["outputs", toValue(isBag(outputs) ? filterBag(outputs, (name) => !isInternal(name)) : (outputs ?? null))],
    ["protect", flag(protect)],
    ["retain_on_delete", flag(retain)],
  ]);
}

/** An ID that is not there is unknown, and outputs that are unknown are none. */
export interface ObjectAttributes extends ResourceAttributes {
  readonly id: string;
  readonly outputs: Bag;
}

export function attributesOf(value: Value): ObjectAttributes {
  const part = (name: string): Property => fromValue(childAt(value, name) ?? nullValue());
  const errors = part("init_errors");
  return {
    id: String(unwrap(part("id")) ?? UNKNOWN),
    inputs: openBag(part("inputs")),
    outputs: openBag(part("outputs")),
    protect: part("protect") === true,
    retain: part("retain_on_delete") === true,
    initErrors: Array.isArray(errors) ? errors.map(String) : [],
  };
}

/** A bag cannot itself be a secret, only what is in it. */
export function openBag(property: Property): Bag {
  return isSigned(property, "secret") ? mapBag(bagOf(unwrap(property)), secret) : bagOf(property);
}

const isInternal = (name: string): boolean => name.startsWith("__");

export function internalsOf(outputs: Bag): Bag {
  return filterBag(outputs, isInternal);
}

/** The inputs as a plan lists them: the code of a dynamic provider is reduced to a digest. */
export function listed(inputs: Bag): Bag {
  const code = inputs[PROVIDER_CODE];
  if (code === undefined || code === UNKNOWN) return inputs;
  const summary = `code ${sha256(String(unwrap(code))).slice(0, 16)}`;
  return { ...inputs, [PROVIDER_CODE]: isSigned(code, "secret") ? secret(summary) : summary };
}
