import { checkLimit, LIMITS } from "../diagnostics/limits.ts";
import { memoize } from "../support/memoize.ts";
import { convert } from "./convert.ts";
import { ConversionError, ValueError } from "./errors.ts";
import { parseJson, stringifyJson } from "./json-text.ts";
import { ARRAY, MAP, MsgpackReader, MsgpackWriter } from "./msgpack-bytes.ts";
import { readNumber, readUnknown, writeNumber, writeUnknown } from "./msgpack-scalars.ts";
import { type PathStep, typeAtStep } from "./path.ts";
import { setValue } from "./set.ts";
import { dynamicType, type ObjectType, type Type } from "./type.ts";
import { typeFromJson, typeToJson } from "./type-json.ts";
import { conforms, hasDynamic, withoutOptional } from "./type-relations.ts";
import {
  boolValue,
  listValue,
  mapValue,
  normalize,
  nullValue,
  objectOfType,
  objectValue,
  stringValue,
  tupleValue,
  type Value,
} from "./value.ts";
import { elementTypeOf } from "./walk.ts";

interface Field {
  readonly name: string;
  readonly type: Type;
  /** The name, already encoded: a schema's names are written and compared thousands of times. */
  readonly key: Uint8Array;
  readonly absent: Value;
}

const fieldsOf = memoize((objectType: ObjectType): readonly Field[] => {
  const names = new MsgpackWriter();
  return Array.from(objectType.attributes, ([name, type]) => {
    const start = names.finish().length;
    names.string(name);
    return { name, type, key: names.finish().subarray(start), absent: nullValue(type) };
  });
});

/** A value as the provider protocol carries it. Marks are ignored. Throws a ConversionError if it does not fit. */
export function toMsgpack(value: Value, type: Type): Uint8Array {
  const writer = new MsgpackWriter();
  write(writer, conforms(value.type, type) ? value : convert(value, type), type);
  return writer.finish();
}

function write(writer: MsgpackWriter, value: Value, type: Type): void {
  if (type.kind === "dynamic" && value.type.kind !== "dynamic") {
    writer.header(ARRAY, 2);
    writer.binary(Buffer.from(stringifyJson(typeToJson(value.type))));
    write(writer, value, value.type);
  } else if (value.kind === "null") writer.nil();
  else if (value.kind === "string") writer.string(value.value);
  else if (value.kind === "bool") writer.bool(value.value);
  else if (value.kind === "number") writeNumber(writer, value.value);
  else if (value.kind === "unknown") writeUnknown(writer, value);
  else if (value.kind === "object" || value.kind === "map") writeEntries(writer, value.entries, type);
  else {
    writer.header(ARRAY, value.items.length);
    for (const [index, item] of value.items.entries()) write(writer, item, typeAtStep(type, index) ?? item.type);
  }
}

function writeEntries(writer: MsgpackWriter, entries: ReadonlyMap<string, Value>, type: Type): void {
  writer.header(MAP, entries.size);
  if (type.kind === "object") {
    for (const field of fieldsOf(type)) {
      writer.raw(field.key);
      write(writer, entries.get(field.name) ?? field.absent, field.type);
    }
    return;
  }
  entries.forEach((item, key) => {
    writer.string(key);
    write(writer, item, typeAtStep(type, key) ?? item.type);
  });
}

/** Throws a ConversionError, with the place, when the bytes are not a value of the type. */
export function fromMsgpack(bytes: Uint8Array, type: Type): Value {
  const decoder = new Decoder(bytes);
  try {
    return decoder.value(withoutOptional(type));
  } catch (cause) {
    throw cause instanceof ValueError ? new ConversionError(cause.message, decoder.path, type) : cause;
  }
}

class Decoder {
  /** Where the decoder is, and after a failure where it was. */
  readonly path: PathStep[] = [];
  private readonly reader: MsgpackReader;

  constructor(bytes: Uint8Array) {
    this.reader = new MsgpackReader(bytes);
  }

  value(type: Type): Value {
    const { reader } = this;
    if (reader.takeNil()) return nullValue(type);
    const extension = reader.takeExtension();
    if (extension) return readUnknown(extension.code, extension.body, type);
    switch (type.kind) {
      case "string":
        return stringValue(reader.string());
      case "bool":
        return boolValue(reader.bool());
      case "number":
        return readNumber(reader);
      case "dynamic":
        return this.typed();
      case "object":
        return this.object(type);
      case "map":
        return this.map(type.element);
      default:
        return this.sequence(type);
    }
  }

  private child(step: PathStep, type: Type): Value {
    checkLimit(LIMITS.valueDepth, this.path.push(step));
    const value = this.value(type);
    this.path.pop();
    return value;
  }

  private typed(): Value {
    if (this.reader.header(ARRAY) !== 2) throw new ValueError("a value with its type is required");
    return this.value(withoutOptional(typeFromJson(parseJson(this.reader.string()))));
  }

  private sequence(type: Type): Value {
    const length = this.reader.header(ARRAY);
    if (type.kind === "tuple" && length !== type.elements.length) {
      throw new ValueError(`a tuple of length ${type.elements.length} is required`);
    }
    const items: Value[] = [];
    for (let index = 0; index < length; index++) items.push(this.child(index, typeAtStep(type, index) ?? dynamicType));
    if (!("element" in type)) return tupleValue(items);
    return (type.kind === "set" ? setValue : listValue)(elementTypeOf(items, type.element), items);
  }

  private map(element: Type): Value {
    const entries = new Map<string, Value>();
    for (let left = this.reader.header(MAP); left > 0; left--) {
      const key = normalize(this.reader.string());
      entries.set(key, this.child(key, element));
    }
    return mapValue(elementTypeOf(entries.values(), element), entries);
  }

  private object(type: ObjectType): Value {
    const { reader } = this;
    const fields = fieldsOf(type);
    if (reader.header(MAP) !== fields.length)
      throw new ValueError(`an object of ${fields.length} attributes is required`);
    const entries = new Map<string, Value>();
    let isInOrder = true;
    for (const field of fields) {
      if (reader.takeRaw(field.key)) {
        entries.set(field.name, reader.takeNil() ? field.absent : this.child(field.name, field.type));
        continue;
      }
      isInOrder = false;
      const name = normalize(reader.string());
      const attribute = type.attributes.get(name);
      if (!attribute) throw new ValueError(`attribute ${JSON.stringify(name)} is not expected`);
      entries.set(name, this.child(name, attribute));
    }
    if (entries.size !== fields.length) throw new ValueError("an attribute is given twice");
    return isInOrder && !hasDynamic(type) ? objectOfType(type, entries) : objectValue(entries);
  }
}
