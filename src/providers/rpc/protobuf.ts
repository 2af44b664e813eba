import protobuf, { type Reader, type Writer } from "protobufjs/minimal.js";

const VARINT = 0;
const FIXED_64 = 1;
const DELIMITED = 2;

/** How one value lies on the wire. */
export interface Codec<T> {
  readonly wireType: number;
  write(writer: Writer, value: T): void;
  read(reader: Reader): T;
}

export interface Message<T> extends Codec<T> {
  encode(value: T): Uint8Array;
  decode(bytes: Uint8Array): T;
}

interface Field<T> {
  readonly tag: number;
  write(writer: Writer, value: T): void;
  read(reader: Reader, previous: T | undefined): T;
}

/** The values of a message. A field that is absent from the wire is undefined, not its type's zero. */
export type Decoded<C> = C extends Codec<infer T> ? T : never;
type Fields<T> = { readonly [Name in keyof T]: Field<T[Name]> };

export const bool: Codec<boolean> = {
  wireType: VARINT,
  write: (writer, value) => writer.bool(value),
  read: (reader) => reader.bool(),
};

/** Any signed integer or enumeration, up to 2^53. */
export const int: Codec<number> = {
  wireType: VARINT,
  write: (writer, value) => writer.int64(value),
  read: (reader) => protobuf.util.LongBits.from(reader.int64()).toNumber(),
};

export const double: Codec<number> = {
  wireType: FIXED_64,
  write: (writer, value) => writer.double(value),
  read: (reader) => reader.double(),
};

/** For a message that contains itself. */
export function lazy<T>(codec: () => Codec<T>): Codec<T> {
  return {
    wireType: DELIMITED,
    write: (writer, value) => codec().write(writer, value),
    read: (reader) => codec().read(reader),
  };
}

export const string: Codec<string> = {
  wireType: DELIMITED,
  write: (writer, value) => writer.string(value),
  read: (reader) => reader.string(),
};

/** Read as a view of the input. A message declared as bytes is thus skipped at no cost, to be decoded later. */
export const bytes: Codec<Uint8Array> = {
  wireType: DELIMITED,
  write: (writer, value) => writer.bytes(value),
  read: (reader) => reader.bytes(),
};

export function field<T>(id: number, codec: Codec<T>): Field<T> {
  const tag = (id << 3) | codec.wireType;
  return { tag, write: (writer, value) => codec.write(writer.uint32(tag), value), read: codec.read };
}

/** For strings, bytes and messages; repeated numbers would be packed. */
export function repeated<T>(id: number, codec: Codec<T>): Field<T[]> {
  const item = field(id, codec);
  return {
    tag: item.tag,
    write(writer, values) {
      for (const value of values) item.write(writer, value);
    },
    read(reader, values = []) {
      values.push(codec.read(reader));
      return values;
    },
  };
}

/** A map with string keys, as the list of entries that it is on the wire. */
export function entries<T>(id: number, codec: Codec<T>): Field<{ key?: string; value?: T }[]> {
  return repeated(id, message<{ key: string; value: T }>({ key: field(1, string), value: field(2, codec) }));
}

export function message<T extends object>(fields: Fields<T>): Message<Partial<T>> {
  const named: { readonly name: keyof T; readonly field: Field<T[keyof T]> }[] = [];
  for (const name in fields) named.push({ name, field: fields[name] });
  const byTag = new Map(named.map((each) => [each.field.tag, each]));

  function writeFields(writer: Writer, value: Partial<T>): Writer {
    named.forEach(({ name, field }) => {
      const item: T[keyof T] | undefined = value[name];
      if (item !== undefined) field.write(writer, item);
    });
    return writer;
  }

  function readFields(reader: Reader, end: number): Partial<T> {
    const value: Partial<T> = {};
    while (reader.pos < end) {
      const tag = reader.uint32();
      const known = byTag.get(tag);
      if (known) value[known.name] = known.field.read(reader, value[known.name]);
      else reader.skipType(tag & 7);
    }
    if (reader.pos > end) throw new RangeError("a field runs past the end of its message");
    return value;
  }

  return {
    wireType: DELIMITED,
    write: (writer, value) => writeFields(writer.fork(), value).ldelim(),
    read: (reader) => readFields(reader, reader.uint32() + reader.pos),
    encode: (value) => writeFields(protobuf.Writer.create(), value).finish(),
    decode: (input) => readFields(protobuf.Reader.create(input), input.length),
  };
}

/** A unary gRPC method. */
export interface Method<Request, Response> {
  /** `/package.Service/Name` */
  readonly path: string;
  readonly request: Message<Request>;
  readonly response: Message<Response>;
}
