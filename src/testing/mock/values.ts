// Making up what a provider would compute.

import type { Dialect } from "../../addresses/dialect.ts";
import { formatInstance, type InstanceAddress } from "../../addresses/resource.ts";
import { type Diagnostic, error } from "../../diagnostics/diagnostic.ts";
import type { AttributeSchema, BlockSchema, NestedSchema } from "../../providers/schema.ts";
import { attributeConstraint, mapNested } from "../../providers/schema-values.ts";
import { sha256 } from "../../support/sha256.ts";
import { didYouMean } from "../../support/suggest.ts";
import { Mismatch, tryConvert } from "../../values/convert.ts";
import { setValue } from "../../values/set.ts";
import type { Type } from "../../values/type.ts";
import { isCollectionType } from "../../values/type-relations.ts";
import {
  boolValue,
  intValue,
  isMapping,
  isSequence,
  listValue,
  mapValue,
  nullValue,
  objectValue,
  stringValue,
  tupleValue,
  unknownValue,
  type Value,
} from "../../values/value.ts";

type Given = ReadonlyMap<string, Value>;

/** How one run mocks one object. */
export interface MockedObject {
  readonly values: Given;
  /** When the computed attributes of a new object become known. */
  readonly during: "plan" | "apply";
  /** By an override block, and not just by its provider. */
  readonly isOverridden: boolean;
  readonly run: string;
  readonly dialect: Dialect;
}

/**
 * The configuration, with each computed attribute that it leaves open taken from the test or else made up. Unless
 * `isKnown`, those are all unknown instead.
 */
export function mockObject(
  address: InstanceAddress,
  block: BlockSchema,
  config: Value,
  { values, run, dialect }: MockedObject,
  isKnown: boolean,
): { value: Value; diagnostics: Diagnostic[] } {
  // A replacement must differ from the object that an earlier run made. A data source has no reason to change.
  const creation = address.mode === "managed" ? run : "";
  const seed = dialect.mockValuesPer === "object" ? `${formatInstance(address)} ${creation} ` : "";
  const composer = new Composer(seed, dialect.hasStrictMocks, isKnown);
  return { value: composer.object(address.type, block, config, values), diagnostics: composer.diagnostics };
}

/** A place, such as `aws_instance.root_block_device.volume_id`, is named in errors and seeds what is made up. */
class Composer {
  readonly diagnostics: Diagnostic[] = [];

  constructor(
    private readonly seed: string,
    private readonly isStrict: boolean,
    private readonly isKnown: boolean,
  ) {}

  object(place: string, block: BlockSchema, config: Value, given: Given): Value {
    if (!isMapping(config)) return config;
    for (const name of given.keys()) {
      if (!config.entries.has(name))
        this.passOver(`${place}.${name}`, `does not exist.${didYouMean(name, config.entries.keys())}`);
    }
    const entries = [...config.entries].map(([name, written]): [string, Value] => {
      const attribute = block.attributes.get(name);
      const nested = block.blocks.get(name);
      const inner = `${place}.${name}`;
      if (attribute) return [name, this.attribute(inner, attribute, written, given.get(name))];
      return [name, nested ? this.blocks(inner, nested, written, given.get(name)) : written];
    });
    return objectValue(entries);
  }

  private attribute(place: string, attribute: AttributeSchema, written: Value, given: Value | undefined): Value {
    // Under ignore_changes, the configuration can hold what was computed before.
    const isOpen = attribute.computed && (written.kind === "null" || !attribute.optional);
    if (isOpen) {
      const value = this.computed(place, attribute, given);
      return this.isKnown ? value : unknownValue(attribute.type);
    }
    if (attribute.nested && !this.isStrict) return this.blocks(place, attribute.nested, written, given);
    if (given)
      this.passOver(place, attribute.computed ? "is set by the configuration." : "is not computed by the provider.");
    return written;
  }

  private computed(place: string, attribute: AttributeSchema, given: Value | undefined): Value {
    const { type } = attribute;
    if (!given) return madeUp(this.seed + place, type);
    const value = tryConvert(
      this.isStrict ? given : completed(this.seed + place, given, type),
      attributeConstraint(attribute),
    );
    if (!(value instanceof Mismatch)) return value;
    this.refuse(place, `cannot have this value: ${value.toError(type).message}.`);
    return nullValue(type);
  }

  /** One object speaks for every block of a kind. */
  private blocks(place: string, nested: NestedSchema, written: Value, given: Value | undefined): Value {
    const isAbsent = written.kind === "null" || (isSequence(written) && written.items.length === 0);
    if (given && given.kind !== "object") this.passOver(place, "is a block, and takes one object for all its uses.");
    else if (given && isAbsent) this.passOver(place, "is a block that the configuration does not have.");
    const entries: Given = given?.kind === "object" ? given.entries : new Map();
    return mapNested(written, nested, (item, step = "") => this.object(`${place}${step}`, nested.block, item, entries));
  }

  private passOver(place: string, problem: string): void {
    if (this.isStrict) this.refuse(place, problem);
  }

  private refuse(place: string, problem: string): void {
    this.diagnostics.push(error("Invalid mock or override value", `${place} ${problem}`));
  }
}

/** The value, with the attributes that its objects lack made up. */
function completed(place: string, given: Value, type: Type): Value {
  if (type.kind === "object" && isMapping(given)) {
    const entries = [...type.attributes].map(([name, member]): [string, Value] => {
      const part = given.entries.get(name);
      return [name, part ? completed(`${place}.${name}`, part, member) : madeUp(`${place}.${name}`, member)];
    });
    return objectValue(entries);
  }
  if (!isCollectionType(type)) return given;
  const element = (item: Value, key: number | string): Value => completed(`${place}${key}`, item, type.element);
  if (isSequence(given)) return tupleValue(given.items.map(element));
  return isMapping(given) ? objectValue([...given.entries].map(([key, item]) => [key, element(item, key)])) : given;
}

/** The same for a place every time, so that a second plan finds nothing to change. */
function madeUp(place: string, type: Type): Value {
  switch (type.kind) {
    case "string":
      return stringValue(`m${sha256(place).slice(0, 7)}`);
    case "number":
      return intValue(0);
    case "bool":
      return boolValue(false);
    case "list":
      return listValue(type.element, []);
    case "set":
      return setValue(type.element, []);
    case "map":
      return mapValue(type.element, []);
    case "tuple":
      return tupleValue(type.elements.map((element, index) => madeUp(`${place}${index}`, element)));
    case "object":
      return objectValue([...type.attributes].map(([name, member]) => [name, madeUp(`${place}.${name}`, member)]));
    default:
      return nullValue(type);
  }
}
