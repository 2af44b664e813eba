import { isUtf8 } from "node:buffer";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";

/** What stands in a decoded text for bytes that are not valid. */
export const REPLACEMENT = "\ufffd";

/** The text of a user's file: UTF-8, or what its byte order mark says. This is the WHATWG decode algorithm. */
export function decodeFile(bytes: Uint8Array): string {
  return legacyHookDecode(bytes);
}

/** Whether `text`, which is what the bytes decode to, has lost some of them. */
export function isLossy(text: string, bytes: Uint8Array): boolean {
  return text.includes(REPLACEMENT) && !isUtf8(bytes);
}
