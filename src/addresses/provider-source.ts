import { fail } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/range.ts";
import { normalizeHostname } from "./hostname.ts";
import { BUILTIN_PROVIDER, DEFAULT_REGISTRY } from "./provider.ts";

export interface ProviderSourceParts {
  readonly hostname: string;
  readonly namespace: string;
  readonly type: string;
}

/** State holds only addresses that OpenTofu can read, so a provider that is a file gets one on a host that cannot exist. */
const TYPESCRIPT_PREFIX = "tufa.invalid/typescript/";
export const PULUMI_PREFIX = "tufa.invalid/pulumi/";
const UNTELLING_NAMES = ["", "index", "main", "provider", "src"];

/** Whether a source, as written, is the path of a provider written in TypeScript. */
export function isProviderFile(text: string): boolean {
  return /^\.\.?\/.*\.m?ts$/.test(text);
}

/** Whether a fully qualified source is that of a provider written in TypeScript, which is never installed or locked. */
export function isTypeScriptProvider(source: string): boolean {
  return source.startsWith(TYPESCRIPT_PREFIX);
}

/** Whether a source is that of a Pulumi plugin, which no registry has and no lock file lists. */
export function isPulumiProvider(source: string): boolean {
  return source.startsWith(PULUMI_PREFIX);
}

/** Named after its parameterization, or else its file, so that moving the file to another folder changes nothing. */
export function typeScriptProviderSource(file: string, parameterizationName?: string, range?: Range): string {
  const names = file
    .replace(/(\.provider)?\.m?ts$/, "")
    .split("/")
    .map(
      (segment) =>
        segment
          .toLowerCase()
          .match(/[\p{L}\p{M}\p{N}]+/gu)
          ?.join("-") ?? "",
    );
  const name = parameterizationName ?? names.findLast((each) => !UNTELLING_NAMES.includes(each)) ?? "provider";
  return TYPESCRIPT_PREFIX + requirePart(name, "name", range);
}

export function isBuiltinProvider(source: string): boolean {
  return source.startsWith("terraform.io/builtin/");
}

/** `[HOST/][NAMESPACE/]TYPE` or the path of a TypeScript provider, in its fully qualified form. */
export function parseProviderSource(text: string, range?: Range, registry = DEFAULT_REGISTRY): string {
  if (isProviderFile(text)) return typeScriptProviderSource(text, undefined, range);
  const parts = text.split("/");
  if (parts.length > 3 || parts.includes("")) {
    const detail = `${JSON.stringify(text)} does not have the form "[HOSTNAME/][NAMESPACE/]NAME", as "hashicorp/aws" does.`;
    fail("Invalid provider source string", detail, range);
  }
  const [typeText = "", namespaceText = "hashicorp", hostText = registry] = parts.reverse();
  const type = requirePart(typeText, "type", range);
  const prefix = /^(?:terraform|opentofu)-(?:provider-)?/.exec(type)?.[0];
  // Pulumi has a plugin called terraform-provider.
  if (prefix && !isPulumiProvider(text)) {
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

/** Whether a source, as written, says which registry it is on. */
export function namesRegistry(text: string): boolean {
  return !isProviderFile(text) && text.split("/").length === 3;
}

/** A namespace, type or local name in its normal form; undefined if it is not one. */
export function normalizeProviderPart(text: string): string | undefined {
  if (/^[a-z0-9]+$/.test(text)) return text;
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
export function impliedProviderSource(localName: string, registry: string): string {
  return localName === "terraform" ? BUILTIN_PROVIDER : `${registry}/hashicorp/${localName.toLowerCase()}`;
}

export function splitProviderSource(source: string): ProviderSourceParts {
  const [hostname = "", namespace = "", type = ""] = source.split("/");
  return { hostname, namespace, type };
}

/** The source without the default registry's name. */
export function displayProviderSource(source: string): string {
  return source.startsWith(`${DEFAULT_REGISTRY}/`) ? source.slice(DEFAULT_REGISTRY.length + 1) : source;
}
