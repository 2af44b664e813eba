// The blocks of `.terraform.lock.hcl`.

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
import type { Locks, ProviderLock } from "./lock.ts";

export const LOCK_FILE = ".terraform.lock.hcl";

export function formatLockFile(locks: Locks): string {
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

export function parseLockFile(text: string): Map<string, ProviderLock> {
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
