import { bigIntToNum, infinity } from "../../../values/number.ts";
import { parseNumber } from "../../../values/number-text.ts";
import { boolValue, nullValue, numberValue, stringValue, type Value } from "../../../values/value.ts";
import { parseBase64 } from "../bytes.ts";
import { formatMoment, parseMoment } from "../moment.ts";

// OpenTofu mixes YAML versions: the booleans and timestamps of 1.1, and the numbers of 1.2.
const WORDS: ReadonlyMap<string, Value> = new Map(
  (
    [
      ["y Y yes Yes YES true True TRUE on On ON", boolValue(true)],
      ["n N no No NO false False FALSE off Off OFF", boolValue(false)],
      [" ~ null Null NULL", nullValue()],
      [".inf .Inf .INF +.inf +.Inf +.INF", numberValue(infinity(false))],
      ["-.inf -.Inf -.INF", numberValue(infinity(true))],
    ] satisfies [string, Value][]
  ).flatMap(([words, value]) => words.split(" ").map((word): [string, Value] => [word, value])),
);
const NOT_A_NUMBER = [".nan", ".NaN", ".NAN"];
const NUMBER = /^(?:0o[0-7]+|0x[0-9a-fA-F]+|[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:[eE][-+]?\d+)?)$/;
const PREFIXED_INTEGER = /^([-+]?)(0b[01]+|0o[0-7]+|0x[0-9a-f]+)$/i;
const TIMESTAMPS = [
  /^(\d{4})-(\d\d?)-(\d\d?)[Tt](\d\d?):(\d\d?):(\d\d?)(?:[.,](\d+))?(Z|[+-]\d\d:\d\d)$/,
  /^(\d{4})-(\d\d?)-(\d\d?)(?: +(\d\d?):(\d\d?):(\d\d?)(?:[.,](\d+))?)?$/,
];
/** Text that starts in any other way is a string, unless a tag says otherwise. */
const MAY_BE_TYPED = /^(?:[-+.\dyYnNtTfFoO~]|$)/;

function readNumber(text: string): Value | undefined {
  const digits = text.replaceAll("_", "");
  const decimal = parseNumber(digits);
  if (decimal !== undefined) return numberValue(decimal);
  const [, sign, prefixed] = PREFIXED_INTEGER.exec(digits) ?? [];
  const integer = prefixed === undefined ? undefined : BigInt(prefixed);
  if (integer === undefined || integer >= 2n ** 64n) return undefined;
  return numberValue(bigIntToNum(sign === "-" ? -integer : integer), 64);
}

function readTimestamp(text: string): Value | undefined {
  const moment = TIMESTAMPS.map((layout) => parseMoment(text, layout)).find(Boolean);
  return moment && stringValue(formatMoment(moment));
}

/** The value of a scalar, given its standard tag without the prefix. Undefined when the two do not agree. */
export function readScalar(text: string, tag: string | undefined, isQuoted: boolean): Value | undefined {
  if (tag === "str") return stringValue(text);
  if (tag === "binary") return parseBase64(text) && stringValue(text);
  if (MAY_BE_TYPED.test(text)) {
    if (isQuoted) return stringValue(text);
    const word = WORDS.get(text);
    if (word) return word;
    if (NUMBER.test(text)) return readNumber(text);
  }
  switch (tag) {
    case undefined:
      return NOT_A_NUMBER.includes(text) ? undefined : (readTimestamp(text) ?? stringValue(text));
    case "timestamp":
      return readTimestamp(text);
    case "int":
    case "float":
      return readNumber(text);
    default:
      return tag === "null" ? nullValue() : undefined;
  }
}
