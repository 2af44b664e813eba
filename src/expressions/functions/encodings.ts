import { checkLimit, LIMITS } from "../../diagnostics/limits.ts";
import { stringType } from "../../values/type.ts";
import { base64Of, utf8Of } from "./bytes.ts";
import { decodeText, encodeText } from "./charsets.ts";
import { declare, type FunctionTable, param, reject, stringFunction } from "./declare.ts";
import { gzip } from "./gzip/index.ts";
import { library } from "./libraries.ts";

function gunzip(bytes: Buffer): Buffer {
  try {
    return library("node:zlib").gunzipSync(bytes, { maxOutputLength: LIMITS.stringLength.max });
  } catch (cause) {
    if (cause instanceof RangeError) checkLimit(LIMITS.stringLength, Number.POSITIVE_INFINITY);
    return reject("this is not valid gzip data", 0);
  }
}

function encodeQuery(text: string): string {
  const hex = (character: string) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`;
  checkLimit(LIMITS.stringLength, "%20".length * Buffer.byteLength(text));
  return encodeURIComponent(text)
    .replace(/[!'()*]/g, hex)
    .replaceAll("%20", "+");
}

function decodeQuery(text: string): string {
  if (/%(?![0-9a-f]{2})/i.test(text)) reject('each "%" must be followed by two hexadecimal digits', 0);
  const decodeRun = (run: string) => Buffer.from(run.replaceAll("%", ""), "hex").toString();
  return text.replaceAll("+", " ").replace(/(?:%..)+/g, decodeRun);
}

export const encodingFunctions: FunctionTable = {
  base64decode: declare({
    description: "Decodes Base64 into a string. The bytes must be UTF-8.",
    parameters: [param.string("str", { outerMarks: true })],
    returns: stringType,
    call: ([text]) => utf8Of(base64Of(text, 0), "the decoded bytes are not UTF-8; try textdecodebase64"),
  }),
  base64encode: stringFunction("Encodes the UTF-8 bytes of a string as Base64.", (text) => {
    return Buffer.from(text).toString("base64");
  }),
  base64gunzip: declare({
    description: "Decodes Base64 and decompresses the gzip data into a string.",
    parameters: [param.string("str", { outerMarks: true })],
    returns: stringType,
    call: ([text]) => gunzip(base64Of(text, 0)).toString(),
  }),
  base64gzip: stringFunction("Compresses a string with gzip and encodes the result as Base64.", (text) => {
    return gzip(Buffer.from(text)).toString("base64");
  }),
  textdecodebase64: declare({
    description: "Decodes Base64 into a string, reading the bytes in an encoding given by its IANA name.",
    parameters: [param.string("source"), param.string("encoding")],
    returns: stringType,
    call: ([source, encoding]) => decodeText(base64Of(source, 0), encoding),
  }),
  textencodebase64: declare({
    description: "Encodes a string in an encoding given by its IANA name, and the bytes as Base64.",
    parameters: [param.string("string"), param.string("encoding")],
    returns: stringType,
    call: ([text, encoding]) => encodeText(text, encoding).toString("base64"),
  }),
  urldecode: stringFunction("Undoes the percent-encoding of a URL query, reading `+` as a space.", decodeQuery),
  urlencode: stringFunction("Percent-encodes a string for a URL query, writing a space as `+`.", encodeQuery),
};
