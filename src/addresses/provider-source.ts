import path from "node:path";
import { fail } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/range.ts";
import { normalizeHostname } from "./hostname.ts";
import { BUILTIN_PROVIDER, DEFAULT_REGISTRY } from "./provider.ts";

/** The registry that Terraform assumes where a source names none. */
export const TERRAFORM_REGISTRY = "registry.terraform.io";

export interface ProviderSourceParts {
  readonly hostname: string;
  readonly namespace: string;
  readonly type: string;
}

/** Whether the source is the path of a provider written in TypeScript, which is never installed or locked. */
export function isTypeScriptProvider(source: string): boolean {
  return /^\.\.?\/.*\.ts$/.test(source);
}

export function isBuiltinProvider(source: string): boolean {
  return source.startsWith("terraform.io/builtin/");
}

/** `[HOST/][NAMESPACE/]TYPE` in its fully qualified form, or the cleaned path of a TypeScript provider. */
export function parseProviderSource(text: string, range?: Range): string {
  if (isTypeScriptProvider(text)) {
    const cleaned = path.posix.normalize(text);
    return cleaned.startsWith("../") ? cleaned : `./${cleaned}`;
  }
  const parts = text.split("/");
  if (parts.length > 3 || parts.includes("")) {
    const detail = `${JSON.stringify(text)} does not have the form "[HOSTNAME/][NAMESPACE/]NAME", as "hashicorp/aws" does.`;
    fail("Invalid provider source string", detail, range);
  }
  const [typeText = "", namespaceText = "hashicorp", hostText = DEFAULT_REGISTRY] = parts.reverse();
  const type = requirePart(typeText, "type", range);
  const prefix = /^(?:terraform|opentofu)-(?:provider-)?/.exec(type)?.[0];
  if (prefix) {
    const detail = `A provider's type cannot start with "${prefix}". Did you mean "${type.slice(prefix.length)}"?`;
    fail("Invalid provider type", detail, range);
  }
  // State from before Terraform 0.13 has "-" where the namespace was not yet known.
  const namespace = namespaceText === "-" ? "-" : requirePart(namespaceText, "namespace", range);
  const hostname =
    normalizeHostname(hostText) ??
    fail("Invalid provider source hostname", `${JSON.stringify(hostText)} is not a valid host name.`, range);
  return `${hostname}/${namespace}/${type}`;
}

/** A namespace, type or local name in its normal form; undefined if it is not one. */
export function normalizeProviderPart(text: string): string | undefined {
  const normal = text.normalize("NFKC").toLowerCase();
  return /^[\p{L}\p{M}\p{N}]+(?:-[\p{L}\p{M}\p{N}]+)*$/u.test(normal) ? normal : undefined;
}

function requirePart(text: string, role: string, range: Range | undefined): string {
  return (
    normalizeProviderPart(text) ??
    fail(
      `Invalid provider ${role}`,
      `${JSON.stringify(text)} cannot be a provider's ${role}: use letters and digits, with single dashes between them.`,
      range,
    )
  );
}

/** The provider that a local name stands for when `required_providers` does not say. */
export function impliedProviderSource(localName: string): string {
  return localName === "terraform" ? BUILTIN_PROVIDER : `${DEFAULT_REGISTRY}/hashicorp/${localName.toLowerCase()}`;
}

export function splitProviderSource(source: string): ProviderSourceParts {
  const [hostname = "", namespace = "", type = ""] = source.split("/");
  return { hostname, namespace, type };
}

/** The source without the default registry's name. */
export function displayProviderSource(source: string): string {
  return source.startsWith(`${DEFAULT_REGISTRY}/`) ? source.slice(DEFAULT_REGISTRY.length + 1) : source;
}
