import { checkLimit, LIMITS } from "../../diagnostics/limits.ts";
import { trimStart } from "../../hcl/characters.ts";
import { impliedFromJsonText, toJson } from "../../values/json.ts";
import { JsonSyntaxError } from "../../values/json-text.ts";
import { isNeverNull } from "../../values/refinements.ts";
import { boolType, dynamicType, numberType, objectType, stringType, type Type } from "../../values/type.ts";
import { listValue, objectValue, stringValue, unknownValue, type Value } from "../../values/value.ts";
import { otherSeparator } from "../csv-header.ts";
import { ANYTHING, declare, type FunctionTable, isSequenceType, param, reject } from "./declare.ts";
import { library } from "./libraries.ts";
import { decodeYaml } from "./yaml/decode.ts";
import { encodeYaml } from "./yaml/encode.ts";

function jsonOpening(type: Type): string | undefined {
  if (type.kind === "string") return '"';
  if (type.kind === "map" || type.kind === "object") return "{";
  return isSequenceType(type) ? "[" : undefined;
}

export function encodeJson(value: Value): Value | string {
  if (value.kind === "null") return "null";
  if (!value.hasUnknown) return toJson(value);
  return unknownValue(stringType, { prefix: isNeverNull(value) ? jsonOpening(value.type) : undefined });
}

/** The first character of an unknown text can be known, and tell the type. */
function decodedJsonType(text: Value): Type {
  const start = trimStart(text.kind === "unknown" ? (text.refinements?.prefix ?? "") : "");
  if (/^(?:[[{n]|$)/.test(start)) return dynamicType;
  if (start.startsWith('"')) return stringType;
  if (/^[tf]/.test(start)) return boolType;
  return /^[-.\d]/.test(start) ? numberType : reject("no JSON text starts in this way", 0);
}

/** OpenTofu stops reading at a stray `}` or `]` after the value, so texts that end in one are in use. */
function decodeJson(text: string): Value {
  try {
    return impliedFromJsonText(text);
  } catch (cause) {
    if (!(cause instanceof JsonSyntaxError && /^[\]}]/.test(text.slice(cause.offset)))) throw cause;
    return impliedFromJsonText(text.slice(0, cause.offset));
  }
}

function csvRecords(text: string): string[][] {
  const { parse, CsvError } = library("csv-parse/sync");
  // Such a file would read as one long header, and so as no rows at all.
  if (/\r[^\r\n]/.test(text.replace(/"[^"]*"/g, '""'))) {
    reject("its lines end in a carriage return (CR) alone; save it with LF or CRLF line endings", 0);
  }
  try {
    return parse(text.replace(/\r(\n|$)/g, "$1"), { record_delimiter: "\n", skip_empty_lines: true });
  } catch (cause) {
    if (!(cause instanceof CsvError)) throw cause;
    const isRagged = cause.code === "CSV_RECORD_INCONSISTENT_FIELDS_LENGTH";
    const fault = isRagged ? "does not have as many fields as the header" : "has a misplaced or unclosed quote";
    const separator = otherSeparator(text.split("\n", 1).join());
    return reject(
      `line ${cause.lines} ${fault}${separator ? `, and the header is split by ${separator}, not commas` : ""}`,
      0,
    );
  }
}

function decodeCsv(text: string): Value {
  const [header, ...records] = csvRecords(text);
  if (!header) reject("the header line is missing", 0);
  if (new Set(header).size < header.length) reject("two columns have the same name", 0);
  checkLimit(LIMITS.elements, header.length * records.length);
  const rows = records.map((fields) => objectValue(header.map((name, at) => [name, stringValue(fields[at] ?? "")])));
  return listValue(objectType(header.map((name) => [name, stringType])), rows);
}

export const dataFormatFunctions: FunctionTable = {
  csvdecode: declare({
    description: "Reads CSV text into a list of objects, whose attributes are named by the first line.",
    parameters: [param.string("str")],
    returns: dynamicType,
    call: ([text]) => decodeCsv(text),
  }),
  jsondecode: declare({
    description: "Reads JSON text into a value.",
    parameters: [param.string("str")],
    returns: ([text]) => decodedJsonType(text),
    mayBeNull: true,
    call: ([text]) => decodeJson(text),
  }),
  jsonencode: declare({
    description: "Writes a value as compact JSON with sorted keys, escaping `<`, `>` and `&`.",
    parameters: [param.value("val", ANYTHING)],
    returns: stringType,
    call: ([value]) => encodeJson(value),
  }),
  yamldecode: declare({
    description:
      "Reads one YAML document into a value. `yes`, `no`, `on` and `off` are bools, and custom tags are errors.",
    parameters: [param.string("src")],
    returns: dynamicType,
    mayBeNull: true,
    call: ([text]) => decodeYaml(text),
  }),
  yamlencode: declare({
    description: "Writes a value as block-style YAML with sorted keys and quoted strings.",
    parameters: [param.value("value", { allowNull: true, allowDynamic: true })],
    returns: stringType,
    mayBeNull: true,
    call: ([value]) => (value.hasUnknown ? unknownValue(stringType) : encodeYaml(value)),
  }),
};
