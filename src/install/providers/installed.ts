import path from "node:path";
import { packageChecksum } from "../../providers/plugin/checksum.ts";
import type { Environment } from "../../support/environment.ts";
import { member, stringsMember, tryParseJson } from "../../support/untrusted-json.ts";
import { isDirectory, readOptionalText, replaceFile } from "../files.ts";

const RECEIPT_VERSION = 1;

/** A package must have one of these checksums. An empty list asks nothing. */
export interface Expectation {
  readonly hashes: readonly string[];
  /** Who expects it: "the dependency lock file". */
  readonly from: string;
  /** A valid signature will do instead, because the checksums are those of another build. */
  readonly unlessSigned?: boolean;
}

export interface InstalledPackage {
  /** Its `h1:`, and the `zh:` of the archive that it came from if that is known. */
  readonly hashes: readonly string[];
  /** Tufa installed it, and its files have not changed since. */
  readonly hasReceipt: boolean;
}

export function firstUnmet(hashes: readonly string[], expectations: readonly Expectation[]): Expectation | undefined {
  return expectations.find((each) => each.hashes.length > 0 && !each.hashes.some((hash) => hashes.includes(hash)));
}

export async function inspectPackage(directory: string, env: Environment): Promise<InstalledPackage | undefined> {
  if (!isDirectory(directory)) return undefined;
  const checksum = await packageChecksum(directory, env);
  const receipt = tryParseJson(readOptionalText(receiptFile(directory)) ?? "");
  const recorded = member(receipt, "version") === RECEIPT_VERSION ? stringsMember(receipt, "hashes") : [];
  const hasReceipt = recorded.includes(checksum);
  return { hashes: hasReceipt ? recorded : [checksum], hasReceipt };
}

/** An archive's checksum cannot be worked out from its unpacked files, so a receipt ties the two together. */
export function writeReceipt(directory: string, hashes: readonly string[]): Promise<void> {
  return replaceFile(receiptFile(directory), JSON.stringify({ version: RECEIPT_VERSION, hashes }));
}

function receiptFile(directory: string): string {
  return path.join(path.dirname(directory), `.receipt-${path.basename(directory).replace("_", "-")}.json`);
}
