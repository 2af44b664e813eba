// Values, types, paths and diagnostics, to and from their messages.
import type { Diagnostic } from "../../diagnostics/diagnostic.ts";
import { fromJson, typeFromJson, typeToJson } from "../../values/json.ts";
import { parseJson, stringifyJson } from "../../values/json-text.ts";
import { fromMsgpack, toMsgpack } from "../../values/msgpack.ts";
import { type Path, typeAtStep } from "../../values/path.ts";
import { dynamicType, type Type } from "../../values/type.ts";
import { nullValue, type Value } from "../../values/value.ts";
import { ERROR_SEVERITY, WARNING_SEVERITY, type WireDiagnostic, type WirePath, type WireValue } from "./messages.ts";

const NO_OBJECT: WireValue = { msgpack: toMsgpack(nullValue(), dynamicType) };
/** Enough for the objects that are under way at one time. */
const MAX_REMEMBERED = 256;
const MAX_REMEMBERED_BYTES = 2 << 20;

export function encodeValue(value: Value, type: Type): WireValue {
  return { msgpack: toMsgpack(value, type) };
}

/** Encodes the objects of one provider. The calls about an object come close together, and mostly repeat its values. */
export class ObjectEncoder {
  private readonly recent = new Map<Value, { readonly type: Type; readonly wire: WireValue }>();

  encode(value: Value, type: Type): WireValue {
    if (value.kind === "null") return NO_OBJECT;
    const known = this.recent.get(value);
    if (known?.type === type) return known.wire;
    const wire = encodeValue(value, type);
    if (this.recent.size >= MAX_REMEMBERED) this.recent.clear();
    this.recent.set(value, { type, wire });
    return wire;
  }
}

/**
 * Decodes the objects of one provider. It mostly answers with the same bytes when it upgrades, reads and plans an
 * object, and when it plans it again. One value for all of them also makes comparing them free.
 */
export class ObjectDecoder {
  private readonly recent = new Map<string, { readonly type: Type; readonly value: Value }>();
  private bytes = 0;

  decode(wire: WireValue | undefined, type: Type): Value {
    if (!wire?.msgpack?.length) return decodeValue(wire, type);
    const { buffer, byteOffset, length } = wire.msgpack;
    const key = Buffer.from(buffer, byteOffset, length).toString("latin1");
    const known = this.recent.get(key);
    if (known?.type === type) return known.value;
    const value = decodeValue(wire, type);
    this.bytes += length;
    if (this.bytes <= MAX_REMEMBERED_BYTES) this.recent.set(key, { type, value });
    else {
      this.recent.clear();
      this.bytes = 0;
    }
    return value;
  }
}

export function decodeValue(wire: WireValue | undefined, type: Type): Value {
  if (wire?.msgpack?.length) return fromMsgpack(wire.msgpack, type);
  if (wire?.json?.length) return fromJson(Buffer.from(wire.json).toString(), type);
  return nullValue(type);
}

export function encodeType(type: Type): string {
  return stringifyJson(typeToJson(type));
}

export function decodeType(text = ""): Type {
  return typeFromJson(parseJson(text));
}

/** A path does not say which of its names are map keys, so the type of the value it starts from has to. */
export function encodePath(path: Path, root?: Type): WirePath {
  let type = root;
  const steps = path.map((step) => {
    const isKey = type?.kind === "map";
    type = type && typeAtStep(type, step);
    if (typeof step === "number") return { index: step };
    return isKey ? { key: step } : { attribute: step };
  });
  return { steps };
}

export function decodePath({ steps = [] }: WirePath): Path {
  return steps.flatMap((step) => step.attribute ?? step.key ?? step.index ?? []);
}

export function encodeDiagnostics(diagnostics: readonly Diagnostic[], root?: Type): WireDiagnostic[] {
  return diagnostics.map(({ severity, summary, detail, path }) => ({
    severity: severity === "warning" ? WARNING_SEVERITY : ERROR_SEVERITY,
    summary,
    detail,
    path: path && encodePath(path, root),
  }));
}

export function decodeDiagnostics(wire: readonly WireDiagnostic[] = []): Diagnostic[] {
  return wire.map(({ severity, summary = "", detail = "", path }) => ({
    severity: severity === WARNING_SEVERITY ? "warning" : "error",
    summary,
    detail,
    path: path?.steps && decodePath(path),
  }));
}
