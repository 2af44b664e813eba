import { domainToASCII, domainToUnicode } from "node:url";

/** A registry's host as addresses hold it: lower case, in Unicode, without the default port. Undefined if invalid. */
export function normalizeHostname(text: string): string | undefined {
  const match = /^([a-z.]+)$/.exec(text) ?? /^([\p{L}\p{M}\p{N}.-]+)(?::(\d{1,5}))?$/u.exec(text);
  if (!match) return undefined;
  const [, name = "", port = "443"] = match;
  const ascii = domainToASCII(name);
  const labelsAreValid = ascii.split(".").every((label) => /^[a-z0-9](?:[a-z0-9-]*[a-z0-9])?$/.test(label));
  if (!labelsAreValid || Number(port) > 65535) return undefined;
  return domainToUnicode(ascii) + (Number(port) === 443 ? "" : `:${Number(port)}`);
}
