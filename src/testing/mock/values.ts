// Making up what a provider would compute.
import { createHash } from "node:crypto";
import { type Diagnostic, error } from "../../diagnostics/diagnostic.ts";
import type { AttributeSchema, BlockSchema, NestedSchema } from "../../providers/schema.ts";
import { attributeConstraint, mapNested } from "../../providers/schema-values.ts";
import { didYouMean } from "../../support/suggest.ts";
import { Mismatch, tryConvert } from "../../values/convert.ts";
import { setValue } from "../../values/set.ts";
import type { Type } from "../../values/type.ts";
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
  type Value,
} from "../../values/value.ts";

type Given = ReadonlyMap<string, Value>;

/** The configuration, with each computed attribute that it leaves open taken from `given` or else made up. */
export function mockObject(
  type: string,
  block: BlockSchema,
  config: Value,
  given: Given,
): { value: Value; diagnostics: Diagnostic[] } {
  const composer = new Composer();
  return { value: composer.object(type, block, config, given), diagnostics: composer.diagnostics };
}

/** A place, such as `aws_instance.root_block_device.volume_id`, is named in errors and seeds what is made up. */
class Composer {
  readonly diagnostics: Diagnostic[] = [];

  object(place: string, block: BlockSchema, config: Value, given: Given): Value {
    if (!isMapping(config)) return config;
    for (const name of given.keys()) {
      if (!config.entries.has(name))
        this.refuse(`${place}.${name}`, `does not exist.${didYouMean(name, config.entries.keys())}`);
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
    if (!given) return isOpen ? madeUp(place, attribute.type) : written;
    if (isOpen) {
      const value = tryConvert(given, attributeConstraint(attribute));
      if (!(value instanceof Mismatch)) return value;
      this.refuse(place, `cannot have this value: ${value.toError(attribute.type).message}.`);
    } else {
      this.refuse(place, attribute.computed ? "is set by the configuration." : "is not computed by the provider.");
    }
    return written;
  }

  /** One object speaks for every block of a kind. */
  private blocks(place: string, nested: NestedSchema, written: Value, given: Value | undefined): Value {
    const isAbsent = written.kind === "null" || (isSequence(written) && written.items.length === 0);
    if (given && given.kind !== "object") this.refuse(place, "is a block, and takes one object for all its uses.");
    else if (given && isAbsent) this.refuse(place, "is a block that the configuration does not have.");
    const entries: Given = given?.kind === "object" ? given.entries : new Map();
    return mapNested(written, nested, (item, step = "") => this.object(`${place}${step}`, nested.block, item, entries));
  }

  private refuse(place: string, problem: string): void {
    this.diagnostics.push(error("Invalid mock or override value", `${place} ${problem}`));
  }
}

/** The same for a place every time, so that a second plan finds nothing to change. */
function madeUp(place: string, type: Type): Value {
  switch (type.kind) {
    case "string":
      return stringValue(`m${createHash("sha256").update(place).digest("hex").slice(0, 7)}`);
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
