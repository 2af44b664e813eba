import { rm } from "node:fs/promises";
import path from "node:path";
import { type Dialect, dialectsOf, OPENTOFU, twinSource } from "../../addresses/dialect.ts";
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
import { settleAll } from "../installation.ts";
import {
  formatModuleVersions,
  MODULE_VERSIONS_FILE,
  type ModuleVersions,
  parseModuleVersions,
} from "./module-versions.ts";

export const LOCK_FILE = ".terraform.lock.hcl";

export interface ProviderLock {
  readonly version: string;
  /** In normal form; empty when there are none. Only a record of why the version was chosen. */
  readonly constraints: string;
  readonly hashes: readonly string[];
  /** Present when modules use different versions of the provider. */
  readonly perModule?: ModuleVersions;
  /** By version: what OpenTofu's build of a provider that Terraform locked has besides the checksums above. */
  readonly substitutes?: ReadonlyMap<string, readonly string[]>;
}

/** By provider source. */
export type Locks = ReadonlyMap<string, ProviderLock>;

export function readLocks(dir: string): Locks {
  const locks = parseLockFile(readOptionalText(path.join(dir, LOCK_FILE)) ?? "");
  const ours = readOptionalText(path.join(dir, MODULE_VERSIONS_FILE));
  for (const [source, perModule] of ours === undefined ? [] : parseModuleVersions(ours)) {
    const lock = locks.get(source);
    const twin = twinSource(source) ?? "";
    const substituted = locks.get(twin);
    if (lock && perModule.modules.size > 0) locks.set(source, { ...lock, perModule });
    if (substituted && perModule.modules.size === 0) locks.set(twin, { ...substituted, substitutes: perModule.hashes });
  }
  return locks;
}

/**
 * The dialects whose registries the lock file names. It is searched and not parsed, so that a damaged one still tells.
 * One that OpenTofu wrote is OpenTofu's, even if every source in the configuration names Terraform's registry.
 */
export function lockFileDialects(dir: string): Dialect[] {
  return dialectsIn(readOptionalText(path.join(dir, LOCK_FILE)) ?? "");
}

function dialectsIn(text: string): Dialect[] {
  const dialects = dialectsOf([...text.matchAll(/^\s*provider\s+"(.+?)"/gm)].map(([, source = ""]) => source));
  return dialects.length === 1 && headerOf(text).includes(`"${OPENTOFU.command} init"`) ? [OPENTOFU] : dialects;
}

function headerOf(text: string): string {
  return /^(?:#.*\r?\n)+/.exec(text)?.[0].replaceAll("\r", "") ?? "";
}

/** Comments at the top stay, so that taking turns with another tool changes nothing, unless the dialect would change. */
function withHeader(blocks: string, previous: string, dialect: Dialect): string {
  const header = headerOf(previous);
  const told = dialectsIn(header + blocks);
  if (header && (told.length === 0 || told.includes(dialect))) return header + blocks;
  const maintainers = `# "tufa init" maintains this file, and "${dialect.command} init" can too.\n`;
  return `${maintainers}# Either may discard edits made by hand.\n${blocks}`;
}

/** The names of the files that would change. Changed constraints alone do not count, as they select nothing. */
export function changedLockFiles(previous: Locks, next: Locks): string[] {
  const selections = (locks: Locks): string =>
    formatLockFile(new Map([...locks].map(([source, lock]) => [source, { ...lock, constraints: "" }])));
  return [
    ...(selections(previous) === selections(next) ? [] : [LOCK_FILE]),
    ...(formatOurs(previous) === formatOurs(next) ? [] : [MODULE_VERSIONS_FILE]),
  ];
}

/** Writes only the files that change, and returns their names. */
export async function writeLocks(dir: string, previous: Locks, locks: Locks, dialect: Dialect): Promise<string[]> {
  const changed = changedLockFiles(previous, locks);
  const ours = formatOurs(locks);
  if (changed.includes(MODULE_VERSIONS_FILE)) {
    const file = path.join(dir, MODULE_VERSIONS_FILE);
    await (ours === undefined ? rm(file, { force: true }) : replaceFile(file, ours));
  }
  if (changed.includes(LOCK_FILE)) {
    const file = path.join(dir, LOCK_FILE);
    await replaceFile(file, withHeader(formatLockFile(locks), readOptionalText(file) ?? "", dialect));
  }
  return changed;
}

/** The checksums that a version's package must match one of; none if the version is not locked. */
function lockedHashes(lock: ProviderLock | undefined, version: string): readonly string[] {
  const hashes = lock?.version === version ? lock.hashes : (lock?.perModule?.hashes.get(version) ?? []);
  return hashes.filter((hash) => /^(?:h1|zh):/.test(hash));
}

export function lockedVersions(lock: ProviderLock): string[] {
  return [...new Set([lock.version, ...(lock.perModule?.modules.values() ?? [])])];
}

/** The checksums of one version's packages. */
export interface Checksums {
  readonly own: readonly string[];
  /** Those of OpenTofu's build, where that stands in for Terraform's. */
  readonly substitute: readonly string[];
}

export function lockedChecksums(lock: ProviderLock | undefined, version: string): Checksums {
  return { own: lockedHashes(lock, version), substitute: lock?.substitutes?.get(version) ?? [] };
}

/** A substitute's checksums never enter the lock file, where they would make Terraform refuse its own build. */
export function addChecksums(
  { own, substitute }: Checksums,
  added: readonly string[],
  isSubstitute: boolean,
): Checksums {
  if (!isSubstitute) return { own: [...own, ...added], substitute };
  return { own, substitute: [...substitute, ...added.filter((hash) => !own.includes(hash))] };
}

/** The lock with each of its versions given the checksums that `checksumsOf` returns. */
export async function withChecksums(
  lock: ProviderLock,
  checksumsOf: (version: string) => Checksums | Promise<Checksums>,
): Promise<ProviderLock> {
  const all = await settleAll(
    lockedVersions(lock).map(async (version) => ({ version, ...(await checksumsOf(version)) })),
  );
  const hashes = new Map(all.slice(1).map(({ version, own }) => [version, own]));
  const substituted = all.filter(({ substitute }) => substitute.length > 0);
  return {
    ...lock,
    hashes: all[0]?.own ?? [],
    perModule: lock.perModule && { ...lock.perModule, hashes },
    substitutes: new Map(substituted.map(({ version, substitute }) => [version, substitute])),
  };
}

/**
 * Terraform locks `hashicorp/x` under its own registry. OpenTofu's registry has the same releases, built anew, so the
 * version carries over and the checksums do not.
 */
export function inheritedLock(locks: Locks, source: string): ProviderLock | undefined {
  if (locks.has(source) || !source.startsWith(`${OPENTOFU.registry}/hashicorp/`)) return undefined;
  const lock = locks.get(twinSource(source) ?? "");
  return lock && { version: lock.version, constraints: lock.constraints, hashes: [] };
}

/** A substitute is listed under its own address, with no modules. */
function formatOurs(locks: Locks): string | undefined {
  const entries = new Map<string, ModuleVersions>();
  for (const [source, { perModule, substitutes }] of locks) {
    if (perModule) entries.set(source, perModule);
    if (substitutes?.size) entries.set(twinSource(source) ?? source, { modules: new Map(), hashes: substitutes });
  }
  return entries.size === 0 ? undefined : formatModuleVersions(entries);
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
