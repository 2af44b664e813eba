import { fail } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/range.ts";

/** A semantic version. Numbers that were left out are zero. */
export interface Version {
  readonly major: number;
  readonly minor: number;
  readonly patch: number;
  /** Empty for a release. */
  readonly prerelease: string;
  /** What follows `+`. It plays no part in ordering. */
  readonly build: string;
}

const LABEL = String.raw`[0-9A-Za-z~-]+(?:\.[0-9A-Za-z~-]+)*`;
const VERSION = new RegExp(
  String.raw`^v?(\d{1,15})(?:\.(\d{1,15}))?(?:\.(\d{1,15}))?(?:-(${LABEL}))?(?:\+(${LABEL}))?$`,
);

export function tryParseVersion(text: string): Version | undefined {
  const match = VERSION.exec(text);
  if (!match) return undefined;
  const [, major, minor = "0", patch = "0", prerelease = "", build = ""] = match;
  return { major: Number(major), minor: Number(minor), patch: Number(patch), prerelease, build };
}

export function parseVersion(text: string, range?: Range): Version {
  return (
    tryParseVersion(text) ??
    fail("Invalid version", `${JSON.stringify(text)} is not a version such as "1.2.3" or "2.0.0-beta1".`, range)
  );
}

export function formatVersion(version: Version): string {
  return `${version.major}.${version.minor}.${version.patch}${versionSuffix(version)}`;
}

export function versionSuffix({ prerelease, build }: Version): string {
  return (prerelease && `-${prerelease}`) + (build && `+${build}`);
}

export function compareVersions(a: Version, b: Version): number {
  return a.major - b.major || a.minor - b.minor || a.patch - b.patch || comparePrereleases(a.prerelease, b.prerelease);
}

function comparePrereleases(a: string, b: string): number {
  if (a === "" || b === "") return Number(a === "") - Number(b === "");
  const left = a.split(".");
  const right = b.split(".");
  for (const [index, part] of left.entries()) {
    const other = right[index];
    if (other === undefined) return 1;
    if (part !== other) return compareIdentifiers(part, other);
  }
  return left.length - right.length;
}

function compareIdentifiers(a: string, b: string): number {
  const aIsNumber = /^\d+$/.test(a);
  const bIsNumber = /^\d+$/.test(b);
  if (aIsNumber && bIsNumber) return Number(a) - Number(b);
  if (aIsNumber !== bIsNumber) return aIsNumber ? -1 : 1;
  return a < b ? -1 : 1;
}
