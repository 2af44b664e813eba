import { fail } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/range.ts";
import { compareVersions, formatVersion, tryParseVersion, type Version, versionSuffix } from "./version.ts";

/** In the order in which the lock file lists constraints on one version. */
const OPERATORS = [">", ">=", "=", "~>", "<=", "<", "!="] as const;

export interface Constraint {
  readonly operator: (typeof OPERATORS)[number];
  readonly version: Version;
  /** How many numbers were written, which decides how far `~>` reaches. */
  readonly precision: number;
}

/** All of them must hold. The empty list allows every release. */
export type Constraints = readonly Constraint[];

/** For `required_version` and a module call's `version`, where `~> 1` has no upper bound. */
export function parseConstraints(text: string, range?: Range): Constraints {
  return text.split(",").map((part) => {
    const [, written = "=", versionText = ""] = /^(>=|<=|~>|!=|[=<>])?\s*(.*)$/s.exec(part.trim()) ?? [];
    const operator = OPERATORS.find((candidate) => candidate === written);
    const version = tryParseVersion(versionText);
    if (!operator || !version) return invalid(text, range);
    return { operator, version, precision: versionText.replace(/[-+].*/, "").split(".").length };
  });
}

/** For providers, where `~> 1` means `~> 1.0` and a version has no leading "v". */
export function parseProviderConstraints(text: string, range?: Range): Constraints {
  if (/(?:^|[\s,=<>])v\d/.test(text)) return invalid(text, range);
  return parseConstraints(text, range).map((each) => ({ ...each, precision: Math.max(each.precision, 2) }));
}

function invalid(text: string, range: Range | undefined): never {
  return fail(
    "Invalid version constraint",
    `${JSON.stringify(text)} is not a version constraint. Write versions, each with an optional operator ` +
      `(${OPERATORS.join(" ")}), and put commas between them: ">= 1.2.0, < 2.0.0".`,
    range,
  );
}

export function exactly(version: Version): Constraints {
  return [{ operator: "=", version, precision: 3 }];
}

/** A prerelease qualifies only where a constraint asks for exactly that version. */
export function satisfies(version: Version, constraints: Constraints): boolean {
  if (version.prerelease !== "" && !constraints.some((each) => each.operator === "=")) return false;
  return constraints.every((constraint) => holds(version, constraint));
}

function holds(version: Version, { operator, version: bound, precision }: Constraint): boolean {
  const order = compareVersions(version, bound);
  switch (operator) {
    case "=":
      return order === 0 && (bound.build === "" || bound.build === version.build);
    case "!=":
      return order !== 0;
    case ">":
      return order > 0;
    case ">=":
      return order >= 0;
    case "<":
      return order < 0;
    case "<=":
      return order <= 0;
    case "~>":
      return (
        order >= 0 &&
        (precision < 2 || version.major === bound.major) &&
        (precision < 3 || version.minor === bound.minor)
      );
  }
}

export function newestSatisfying(versions: readonly Version[], constraints: Constraints): Version | undefined {
  return versions
    .filter((version) => satisfies(version, constraints))
    .sort(compareVersions)
    .at(-1);
}

/** The normal form that the lock file requires: sorted, without repeats, and with every number written. */
export function formatConstraints(constraints: Constraints): string {
  const sorted = constraints.toSorted(
    (a, b) =>
      compareVersions(a.version, b.version) ||
      OPERATORS.indexOf(a.operator) - OPERATORS.indexOf(b.operator) ||
      b.precision - a.precision,
  );
  return [...new Set(sorted.map(formatConstraint))].join(", ");
}

function formatConstraint({ operator, version, precision }: Constraint): string {
  if (operator === "=") return formatVersion(version);
  if (operator === "~>" && precision < 3) {
    return `~> ${[version.major, version.minor].slice(0, precision).join(".")}${versionSuffix(version)}`;
  }
  return `${operator} ${formatVersion(version)}`;
}
