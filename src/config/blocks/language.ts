// What a module asks of the language: its version, edition and experiments.
import { type Dialect, OPENTOFU, TERRAFORM } from "../../addresses/dialect.ts";
import type { Version } from "../../addresses/version.ts";
import { type Constraints, parseConstraints, satisfies } from "../../addresses/version-constraints.ts";
import { error, fail, type Report } from "../../diagnostics/diagnostic.ts";
import { attempt } from "../../diagnostics/problems.ts";
import type { Expression } from "../../hcl/ast.ts";
import { type Block, type BodySchema, ignoreProblems } from "../../hcl/body.ts";
import { keywordOf, staticList } from "../../hcl/static.ts";
import { constantString, constantValue } from "../constant.ts";
import { isTofuFile } from "../files.ts";
import { BlockReader } from "./block-reader.ts";
import type { Layers } from "./terraform.ts";

const LANGUAGE: BodySchema = { attributes: ["edition", "experiments"], blocks: { compatible_with: [] } };

interface VersionRequirement {
  readonly expression: Expression;
  /** Whose releases the numbers count. */
  readonly of: Dialect;
}

/**
 * Reads the `terraform` and `language` blocks. This comes before all other checks, since a module for a later release
 * may fail those for no fault of its own.
 */
export function checkLanguage(layers: Layers, report: Report): void {
  const requirements = layers.map((blocks) => blocks.flatMap((block) => readBlock(block, report)));
  for (const requirement of requirements.findLast((found) => found.length > 0) ?? []) {
    attempt(report, () => checkVersion(requirement));
  }
}

function argumentOf({ body }: Block, name: string): Expression | undefined {
  return body.partialContent({ attributes: [name] }, ignoreProblems).attributes.get(name)?.expression;
}

function readBlock(block: Block, report: Report): VersionRequirement[] {
  checkExperiments(argumentOf(block, "experiments"), report);
  if (block.type === "terraform") {
    checkEdition(argumentOf(block, "language"), "TF2021", report);
    const expression = argumentOf(block, "required_version");
    // Either tool may read a .tf file, and Terraform's numbers are the higher.
    return expression ? [{ expression, of: isTofuFile(block.range.file.name) ? OPENTOFU : TERRAFORM }] : [];
  }
  const reader = BlockReader.whole(block, LANGUAGE, report);
  checkEdition(reader.expression("edition"), "tofu2024", report);
  // The other arguments of this block are for other software.
  const compatibility = reader.single("compatible_with");
  const expression = compatibility && argumentOf(compatibility, "opentofu");
  return expression ? [{ expression, of: OPENTOFU }] : [];
}

function checkEdition(edition: Expression | undefined, only: string, report: Report): void {
  if (!edition || keywordOf(edition) === only) return;
  report(error("Unsupported language edition", `The only edition of the language is ${only}.`, edition.range));
}

function checkExperiments(experiments: Expression | undefined, report: Report): void {
  for (const { range } of (experiments && attempt(report, () => staticList(experiments))) ?? []) {
    const detail = "There are no language experiments; optional attributes, for one, need none now. Remove this.";
    report(error("Unsupported experiment", detail, range));
  }
}

/** A later 1.x release runs what an earlier one did, so a pin to any of them is met. */
function checkVersion({ expression, of: { product, newestMinor } }: VersionRequirement): void {
  if (constantValue(expression).kind === "null") return;
  const text = constantString(expression);
  const constraints = parseConstraints(text, expression.range);
  const isFollowed = ({ major, minor }: Version): boolean => major === 1 && minor <= newestMinor;
  if (lowestCandidates(constraints).some((version) => isFollowed(version) && satisfies(version, constraints))) return;
  const detail =
    `Tufa implements the language of ${product} 1.0 to 1.${newestMinor}, and "${text}" allows none of those releases. ` +
    "Widen the constraint if the module works with one of them.";
  fail("Unsupported language version", detail, expression.range);
}

/** The lowest release from 1.0.0 on that meets the constraints, if there is one, is among these. */
function lowestCandidates(constraints: Constraints): Version[] {
  const release = { prerelease: "", build: "" };
  const around = (bound: Version): Version[] => [
    bound,
    { ...bound, ...release },
    { ...bound, ...release, patch: bound.patch + 1 },
  ];
  return [{ major: 1, minor: 0, patch: 0, ...release }, ...constraints.flatMap(({ version }) => around(version))];
}
