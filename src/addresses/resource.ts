import { memoize } from "../support/memoize.ts";
import { compareStrings } from "../values/order.ts";
import { isPlainText } from "../values/path.ts";

/** A `count` index, a `for_each` key, or undefined for a single instance. */
export type InstanceKey = string | number | undefined;

export interface ModuleStep {
  readonly name: string;
  readonly key: InstanceKey;
}

/** A module instance; the root module's path is empty. */
export type ModulePath = readonly ModuleStep[];

export type ResourceMode = "managed" | "data" | "ephemeral";

export interface ResourceAddress {
  readonly module: ModulePath;
  readonly mode: ResourceMode;
  readonly type: string;
  readonly name: string;
}

export interface InstanceAddress extends ResourceAddress {
  readonly key: InstanceKey;
}

const ESCAPES: Readonly<Record<string, string>> = { "\n": "\\n", "\r": "\\r", "\t": "\\t", '"': '\\"', "\\": "\\\\" };

/** The text as a quoted string of the configuration language. */
export function quoteKey(text: string): string {
  if (isPlainText(text) && !text.includes("{")) return `"${text}"`;
  const escaped = text.replace(/["\\]|[$%](?=\{)|[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu, (character) => {
    if (character === "$" || character === "%") return character + character;
    const hex = (character.codePointAt(0) ?? 0).toString(16);
    return ESCAPES[character] ?? (hex.length > 4 ? `\\U${hex.padStart(8, "0")}` : `\\u${hex.padStart(4, "0")}`);
  });
  return `"${escaped}"`;
}

/** `[*]` in a pattern. No instance can have it. */
export const ANY_KEY: InstanceKey = Number.POSITIVE_INFINITY;

export function formatKey(key: InstanceKey): string {
  if (key === undefined) return "";
  if (key === ANY_KEY) return "[*]";
  return `[${typeof key === "number" ? key : quoteKey(key)}]`;
}

/** `module.a["x"].module.b`; empty for the root module. */
export function formatModule(path: ModulePath): string {
  return path.map((step) => `module.${step.name}${formatKey(step.key)}`).join(".");
}

/** `module.a.module.b`: the module in the configuration, whatever its instance. */
export function formatModuleNames(names: readonly string[]): string {
  return names.map((name) => `module.${name}`).join(".");
}

/** Whether the path is that of the named module, or of one inside it, in any instance. */
export function isWithin(path: readonly Pick<ModuleStep, "name">[], names: readonly string[]): boolean {
  return names.every((name, index) => path[index]?.name === name);
}

export function withinModule(module: string, local: string): string {
  return module === "" ? local : `${module}.${local}`;
}

/** `data.aws_ami.base`: the resource as its own module calls it. */
export function formatLocalResource(resource: Omit<ResourceAddress, "module">): string {
  const prefix = resource.mode === "managed" ? "" : `${resource.mode}.`;
  return `${prefix}${resource.type}.${resource.name}`;
}

export function formatResource(address: ResourceAddress): string {
  const local = formatLocalResource(address);
  return address.module.length === 0 ? local : `${formatModule(address.module)}.${local}`;
}

/** An address is immutable, and its name is the key of every table that the engine keeps. */
export const formatInstance = memoize(
  (address: InstanceAddress): string => formatResource(address) + formatKey(address.key),
);

/** The address without any instance key. Dependencies are recorded in this form. */
export function formatConfigResource(address: ResourceAddress): string {
  return withinModule(formatModuleNames(address.module.map((step) => step.name)), formatLocalResource(address));
}

export function compareKeys(a: InstanceKey, b: InstanceKey): number {
  if (typeof a === "number" && typeof b === "number") return a - b;
  if (typeof a === "string" && typeof b === "string") return compareStrings(a, b);
  const rank = (key: InstanceKey): number => ["undefined", "number", "string"].indexOf(typeof key);
  return rank(a) - rank(b);
}

function compareModules(a: ModulePath, b: ModulePath): number {
  if (a.length !== b.length) return a.length - b.length;
  for (const [index, left] of a.entries()) {
    const right = b[index] ?? left;
    const order = compareStrings(left.name, right.name) || compareKeys(left.key, right.key);
    if (order !== 0) return order;
  }
  return 0;
}

const MODE_RANK: Readonly<Record<ResourceMode, number>> = { ephemeral: 0, data: 1, managed: 2 };

/** The order in which instances are listed. */
export function compareInstances(a: InstanceAddress, b: InstanceAddress): number {
  return (
    compareModules(a.module, b.module) ||
    MODE_RANK[a.mode] - MODE_RANK[b.mode] ||
    compareStrings(a.type, b.type) ||
    compareStrings(a.name, b.name) ||
    compareKeys(a.key, b.key)
  );
}

/** The calls that lead to the module, without their keys. */
export function moduleNames({ module }: { readonly module: readonly Pick<ModuleStep, "name">[] }): string[] {
  return module.map(({ name }) => name);
}

export function pathWithoutKeys(names: readonly string[]): ModulePath {
  return names.map((name) => ({ name, key: undefined }));
}
