import { rm } from "node:fs/promises";
import path from "node:path";
import { DEFAULT_REGISTRY, TERRAFORM_REGISTRY } from "../../addresses/provider.ts";
import { isBuiltinProvider, parseProviderSource } from "../../addresses/provider-source.ts";
import { formatVersion, parseVersion } from "../../addresses/version.ts";
import { constantValue } from "../../config/constant.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import { collecting } from "../../diagnostics/problems.ts";
import {
  type Attribute,
  type Block,
  type Body,
  type BodySchema,
  type Content,
  ignoreProblems,
} from "../../hcl/body.ts";
import { parseFile } from "../../hcl/parse.ts";
import { compareStrings } from "../../values/order.ts";
import { toPlain } from "../../values/plain.ts";
import { readOptionalText, replaceFile } from "../files.ts";
import {
  formatModuleVersions,
  MODULE_VERSIONS_FILE,
  type ModuleVersions,
  parseModuleVersions,
} from "./module-versions.ts";

export const LOCK_FILE = ".terraform.lock.hcl";
const HEADER =
  '# "tufa init" maintains this file, and "tofu init" can too.\n# Either may discard edits made by hand.\n';

export interface ProviderLock {
  readonly version: string;
  /** In normal form; empty when there are none. Only a record of why the version was chosen. */
  readonly constraints: string;
  readonly hashes: readonly string[];
  /** Present when modules use different versions of the provider. */
  readonly perModule?: ModuleVersions;
}

/** By provider source. */
export type Locks = ReadonlyMap<string, ProviderLock>;

export function readLocks(dir: string): Locks {
  const locks = parseLockFile(readOptionalText(path.join(dir, LOCK_FILE)) ?? "");
  const ours = readOptionalText(path.join(dir, MODULE_VERSIONS_FILE));
  for (const [source, perModule] of ours === undefined ? [] : parseModuleVersions(ours)) {
    const lock = locks.get(source);
    if (lock) locks.set(source, { ...lock, perModule });
  }
  return locks;
}

/** Returns the files' names. Comments at the top stay, so that taking turns with another tool changes nothing. */
export async function writeLocks(dir: string, locks: Locks): Promise<string[]> {
  const file = path.join(dir, LOCK_FILE);
  const header = /^(?:#.*\r?\n)+/.exec(readOptionalText(file) ?? "")?.[0].replaceAll("\r", "") ?? HEADER;
  const ours = formatPerModule(locks);
  if (ours === undefined) await rm(path.join(dir, MODULE_VERSIONS_FILE), { force: true });
  else await replaceFile(path.join(dir, MODULE_VERSIONS_FILE), ours);
  await replaceFile(file, header + formatLockFile(locks));
  return ours === undefined ? [LOCK_FILE] : [LOCK_FILE, MODULE_VERSIONS_FILE];
}

/** Changed constraints alone do not count, as they select nothing. */
export function sameSelections(a: Locks, b: Locks): boolean {
  const essence = (locks: Locks): string =>
    formatLockFile(new Map([...locks].map(([source, lock]) => [source, { ...lock, constraints: "" }]))) +
    formatPerModule(locks);
  return essence(a) === essence(b);
}

/** The checksums that a version's package must match one of; none if the version is not locked. */
export function lockedHashes(lock: ProviderLock | undefined, version: string): readonly string[] {
  const hashes = lock?.version === version ? lock.hashes : (lock?.perModule?.hashes.get(version) ?? []);
  return hashes.filter((hash) => /^(?:h1|zh):/.test(hash));
}

export function lockedVersions(lock: ProviderLock): string[] {
  return [...new Set([lock.version, ...(lock.perModule?.modules.values() ?? [])])];
}

/** The lock with each of its versions given the checksums that `hashesOf` returns. */
export function withHashes(lock: ProviderLock, hashesOf: (version: string) => readonly string[]): ProviderLock {
  const others = lockedVersions(lock).slice(1);
  const hashes = new Map(others.map((version) => [version, hashesOf(version)]));
  return { ...lock, hashes: hashesOf(lock.version), perModule: lock.perModule && { ...lock.perModule, hashes } };
}

/**
 * Terraform locks `hashicorp/x` under its own registry. OpenTofu's registry has the same releases, built anew, so the
 * version carries over and the checksums do not.
 */
export function inheritedLock(locks: Locks, source: string): ProviderLock | undefined {
  if (locks.has(source) || !source.startsWith(`${DEFAULT_REGISTRY}/hashicorp/`)) return undefined;
  const lock = locks.get(source.replace(DEFAULT_REGISTRY, TERRAFORM_REGISTRY));
  return lock && { version: lock.version, constraints: lock.constraints, hashes: [] };
}

function formatPerModule(locks: Locks): string | undefined {
  const entries = [...locks].flatMap(([source, { perModule }]) => (perModule ? [[source, perModule] as const] : []));
  return entries.length === 0 ? undefined : formatModuleVersions(new Map(entries));
}

function formatLockFile(locks: Locks): string {
  return [...locks]
    .sort(([a], [b]) => compareStrings(a.replaceAll("/", "\0"), b.replaceAll("/", "\0")))
    .map(([source, lock]) => `\n${formatLock(source, lock)}\n`)
    .join("");
}

function formatLock(source: string, { version, constraints, hashes }: ProviderLock): string {
  const selection = constraints
    ? [`  version     = "${version}"`, `  constraints = "${constraints}"`]
    : [`  version = "${version}"`];
  const items = [...new Set(hashes)].sort().map((hash) => `    ${JSON.stringify(hash)},`);
  const list = items.length === 0 ? [] : ["  hashes = [", ...items, "  ]"];
  return [`provider "${source}" {`, ...selection, ...list, "}"].join("\n");
}

function parseLockFile(text: string): Map<string, ProviderLock> {
  const locks = new Map<string, ProviderLock>();
  const body = parseFile({ name: LOCK_FILE, text });
  for (const block of contentOf(body, { blocks: { provider: ["source"], module: ["path"] } }).blocks) {
    if (block.type !== "provider") continue;
    const [label = ""] = block.labels;
    const source = parseProviderSource(label, block.range);
    if (source !== label || isBuiltinProvider(source)) {
      fail("Invalid provider source address", "Only a full, lower-case registry address can be locked.", block.range);
    }
    if (locks.has(source)) fail("Duplicate provider lock", `${source} is locked twice. Remove one block.`, block.range);
    locks.set(source, decodeLock(block));
  }
  return locks;
}

function decodeLock(block: Block): ProviderLock {
  const schema = { attributes: ["version", "constraints", "hashes"], required: ["version"] };
  const { attributes } = contentOf(block.body, schema);
  const version = attributes.get("version");
  const hashes = attributes.get("hashes");
  return {
    version: formatVersion(parseVersion(stringOf(version), version?.range)),
    constraints: stringOf(attributes.get("constraints")),
    hashes: hashes ? hashesOf(hashes) : [],
  };
}

function contentOf(body: Body, schema: BodySchema): Content {
  return collecting(ignoreProblems, (report) => body.content(schema, report));
}

function stringOf(attribute: Attribute | undefined): string {
  if (!attribute) return "";
  const value = toPlain(constantValue(attribute.expression));
  if (typeof value === "string") return value;
  return fail("Invalid dependency lock file", `"${attribute.name}" must be a string.`, attribute.range);
}

function hashesOf(attribute: Attribute): string[] {
  const value: unknown = toPlain(constantValue(attribute.expression));
  if (Array.isArray(value) && value.every((hash) => typeof hash === "string" && /^\w+:/.test(hash))) return value;
  return fail("Invalid provider hash set", 'This must be a list of strings such as "h1:...".', attribute.range);
}
