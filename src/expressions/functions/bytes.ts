import { isUtf8 } from "node:buffer";
import { reject } from "./declare.ts";

/** The standard alphabet with its padding. Line breaks are ignored. */
export function parseBase64(text: string): Buffer | undefined {
  const symbols = text.replace(/[\r\n]/g, "");
  const isValid = symbols.length % 4 === 0 && /^[A-Za-z0-9+/]*={0,2}$/.test(symbols);
  return isValid ? Buffer.from(symbols, "base64") : undefined;
}

export function base64Of(text: string, argument: number): Buffer {
  return parseBase64(text) ?? reject("this is not valid Base64", argument);
}

export function utf8Of(bytes: Buffer, reason: string): string {
  return isUtf8(bytes) ? bytes.toString() : reject(reason, 0);
}
