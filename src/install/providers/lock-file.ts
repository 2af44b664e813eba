import { rm } from "node:fs/promises";
import path from "node:path";
import { type Dialect, dialectsOf, OPENTOFU, twinSource } from "../../addresses/dialect.ts";
import { readOptionalText, replaceFile } from "../files.ts";
import type { Locks } from "./lock.ts";
import { formatLockFile, LOCK_FILE, parseLockFile } from "./lock-syntax.ts";
import {
  formatModuleVersions,
  MODULE_VERSIONS_FILE,
  type ModuleVersions,
  parseModuleVersions,
} from "./module-versions.ts";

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

/** A substitute is listed under its own address, with no modules. */
function formatOurs(locks: Locks): string | undefined {
  const entries = new Map<string, ModuleVersions>();
  for (const [source, { perModule, substitutes }] of locks) {
    if (perModule) entries.set(source, perModule);
    if (substitutes?.size) entries.set(twinSource(source) ?? source, { modules: new Map(), hashes: substitutes });
  }
  return entries.size === 0 ? undefined : formatModuleVersions(entries);
}
