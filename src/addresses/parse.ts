import { fail, TufaError } from "../diagnostics/diagnostic.ts";
import { type Range, sourceText } from "../diagnostics/range.ts";
import type { Expression } from "../hcl/ast.ts";
import { parseExpression } from "../hcl/parse.ts";
import { literalText, nativeForm, staticKey } from "../hcl/static.ts";
import { BUILTIN_PROVIDER, DEFAULT_REGISTRY, type ProviderAddress } from "./provider.ts";
import { parseProviderSource } from "./provider-source.ts";
import type { InstanceAddress, InstanceKey, ModulePath, ResourceMode } from "./resource.ts";
import type { Target } from "./target.ts";

/** `name` or `name[key]`. */
export interface Segment {
  readonly name: string;
  readonly key?: Expression;
}

/** A target whose keys are still expressions. */
export interface TargetSyntax {
  readonly module: readonly Segment[];
  readonly resource?: Segment & { readonly mode: ResourceMode; readonly type: string };
}

const RESOURCE_FORM = "A resource is written as TYPE.NAME or data.TYPE.NAME, with an optional [KEY].";

function invalid(range: Range, reason: string): never {
  fail("Invalid address", `${JSON.stringify(sourceText(range))} is not a valid address. ${reason}`, range);
}

function segmentsOf(written: Expression): Segment[] {
  const expression = nativeForm(written);
  if (expression.kind !== "variable") invalid(written.range, "It must be names joined by dots, without quotes.");
  const segments: { name: string; key?: Expression }[] = [{ name: expression.name }];
  for (const step of expression.steps) {
    const last = segments.at(-1);
    if (step.kind === "attribute") segments.push({ name: step.name });
    else if (step.kind === "index" && last && !last.key) last.key = step.key;
    else invalid(written.range, "A name may be followed by one key at most, and by no splat.");
  }
  return segments;
}

function splitModule(expression: Expression): { module: Segment[]; rest: Segment[] } {
  const segments = segmentsOf(expression);
  const module: Segment[] = [];
  let at = 0;
  for (; segments[at]?.name === "module"; at += 2) {
    const call = segments[at + 1];
    if (!call || segments[at]?.key) invalid(expression.range, '"module." must be followed by the name of a call.');
    module.push(call);
  }
  return { module, rest: segments.slice(at) };
}

export function targetSyntaxOf(expression: Expression): TargetSyntax {
  const { module, rest } = splitModule(expression);
  const [first] = rest;
  if (!first) return { module };
  const mode = first.name === "data" || first.name === "ephemeral" ? first.name : "managed";
  const [type, named, extra] = mode === "managed" ? rest : rest.slice(1);
  if (!type || !named || extra || first.key || type.key) invalid(expression.range, RESOURCE_FORM);
  return { module, resource: { mode, type: type.name, ...named } };
}

function keyOf(key: Expression | undefined, whole: Range): InstanceKey {
  if (!key) return undefined;
  const constant = staticKey(key);
  if (constant !== undefined) return constant;
  invalid(whole, "A key is a whole number or a string in double quotes, which a shell removes unless they are quoted.");
}

function modulePathOf(module: readonly Segment[], whole: Range): ModulePath {
  return module.map(({ name, key }) => ({ name, key: keyOf(key, whole) }));
}

/** The target that an expression such as `module.a.aws_vpc.b["x"]` spells. */
export function targetOf(expression: Expression): Target {
  const { module, resource } = targetSyntaxOf(expression);
  const path = modulePathOf(module, expression.range);
  if (!resource) return { module: path };
  return { module: path, resource: { ...resource, key: keyOf(resource.key, expression.range) } };
}

/** Text comes from a command line or from state, so its errors quote it and have no place. */
function fromText<T>(text: string, read: (expression: Expression) => T): T {
  try {
    return read(parseExpression({ name: "<address>", text }));
  } catch (cause) {
    if (!(cause instanceof TufaError)) throw cause;
    const { summary, detail = "" } = cause.diagnostics[0] ?? {};
    const prefix = summary === "Invalid address" ? "" : `${JSON.stringify(text)} is not a valid address. `;
    fail("Invalid address", prefix + detail);
  }
}

export function parseTarget(text: string): Target {
  return fromText(text, targetOf);
}

export function parseInstance(text: string): InstanceAddress {
  return fromText(text, (expression) => {
    const { module, resource } = targetOf(expression);
    if (!resource) invalid(expression.range, "It names a module, and a resource instance is required.");
    return { module, ...resource };
  });
}

/** The empty text is the root module. */
export function parseModulePath(text: string): ModulePath {
  if (text === "") return [];
  return fromText(text, (expression) => {
    const { module, rest } = splitModule(expression);
    if (rest.length > 0) invalid(expression.range, "A module is written as module.NAME, with an optional [KEY].");
    return modulePathOf(module, expression.range);
  });
}

/** The form that `formatProvider` writes, or `provider.aws.west`, which state held before providers had sources. */
export function parseProviderAddress(text: string): ProviderAddress {
  return fromText(text, (expression) => {
    const { module, rest } = splitModule(expression);
    const [keyword, ...after] = rest;
    const source = keyword?.key ? qualifiedSource(keyword.key) : legacySource(after.shift());
    const [alias, extra] = after;
    if (keyword?.name !== "provider" || !source || extra || module.some((step) => step.key)) {
      invalid(expression.range, 'A provider configuration is written as provider["SOURCE"], with an optional .ALIAS.');
    }
    const address = { module: module.map((step) => step.name), source };
    if (!alias) return address;
    return { ...address, alias: alias.name, ...(alias.key && { key: keyOf(alias.key, expression.range) }) };
  });
}

function qualifiedSource(key: Expression): string | undefined {
  const text = literalText(key);
  return text && parseProviderSource(text);
}

function legacySource(type: Segment | undefined): string | undefined {
  if (!type || type.key) return undefined;
  return type.name === "terraform" ? BUILTIN_PROVIDER : `${DEFAULT_REGISTRY}/-/${type.name}`;
}
