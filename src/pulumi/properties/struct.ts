// `google.protobuf.Struct`, in which properties travel.
import {
  bool,
  type Codec,
  double,
  entries,
  field,
  int,
  lazy,
  message,
  repeated,
  string,
} from "../../providers/rpc/protobuf.ts";
import { type Bag, type Property, UNKNOWN } from "./properties.ts";

/** Plugins written in Go have an unknown for each type: boolean, number, array, asset, archive and object. */
const TYPED_UNKNOWNS = new Set([
  "1c4a061d-8072-4f0a-a4cb-0ff528b18fe7",
  "3eeb2bf0-c639-47a8-9e75-3b44932eb421",
  "6a19a0b0-7e62-4c92-b797-7f8e31da9cc2",
  "030794c1-ac77-496b-92df-f27374a8bd58",
  "e48ece36-62e2-4504-bad9-02848725956a",
  "dd056dcd-154b-4c76-9bd3-c8f88648b5ff",
]);

const anyProperty = lazy(() => property);
const Struct = message({ fields: entries(1, anyProperty) });

export const struct: Codec<Bag> = {
  wireType: Struct.wireType,
  write: (writer, bag) => Struct.write(writer, { fields: Object.entries(bag).map(([key, value]) => ({ key, value })) }),
  read: (reader) =>
    Object.fromEntries((Struct.read(reader).fields ?? []).map(({ key = "", value = null }) => [key, value])),
};

const Kinds = message({
  none: field(1, int),
  number: field(2, double),
  text: field(3, string),
  flag: field(4, bool),
  bag: field(5, struct),
  list: field(6, message({ items: repeated(1, anyProperty) })),
});

export const property: Codec<Property> = {
  wireType: Kinds.wireType,
  write(writer, value) {
    if (value === null) Kinds.write(writer, { none: 0 });
    else if (typeof value === "number") Kinds.write(writer, { number: value });
    else if (typeof value === "string") Kinds.write(writer, { text: value });
    else if (typeof value === "boolean") Kinds.write(writer, { flag: value });
    else Kinds.write(writer, Array.isArray(value) ? { list: { items: value } } : { bag: value });
  },
  read(reader) {
    const { number, text, flag, bag, list } = Kinds.read(reader);
    if (text !== undefined) return TYPED_UNKNOWNS.has(text) ? UNKNOWN : text;
    // Minus zero would not survive being stored as JSON.
    if (number !== undefined) return number === 0 ? 0 : number;
    return list ? (list.items ?? []) : (flag ?? bag ?? null);
  },
};
