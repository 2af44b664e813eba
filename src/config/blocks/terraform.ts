import { COMPATIBLE_VERSION } from "../../addresses/release.ts";
import { parseVersion } from "../../addresses/version.ts";
import { parseConstraints, satisfies } from "../../addresses/version-constraints.ts";
import { error, fail, type Report } from "../../diagnostics/diagnostic.ts";
import { attempt, attemptEach } from "../../diagnostics/problems.ts";
import type { Expression } from "../../hcl/ast.ts";
import { type Block, type BodySchema, ignoreProblems } from "../../hcl/body.ts";
import { keywordOf, staticList } from "../../hcl/static.ts";
import { constantString, constantValue } from "../constant.ts";
import type { BackendBlock, OpaqueBlock, RequiredProvider } from "../declarations.ts";
import { BlockReader, onlyBlock } from "./block-reader.ts";
import { checkProviderName } from "./meta-arguments.ts";
import { decodeRequiredProviders } from "./provider.ts";

const TERRAFORM: BodySchema = {
  attributes: ["required_version", "experiments", "language"],
  blocks: { backend: ["type"], cloud: [], required_providers: [], provider_meta: ["provider"], encryption: [] },
};

/** What the `terraform` blocks of a module say. */
export interface ModuleSettings {
  readonly backend?: BackendBlock;
  /** Matters only in the root module, where it is refused. */
  readonly cloud?: OpaqueBlock;
  readonly encryption: readonly OpaqueBlock[];
  readonly requiredProviders: ReadonlyMap<string, RequiredProvider>;
  readonly providerMetas: readonly Block[];
}

/**
 * The blocks come in layers: those of all ordinary files, then those of each override file.
 * A later layer replaces the version constraints, the backend and single provider requirements.
 */
export type Layers = readonly (readonly Block[])[];

/** Comes before all other checks, since a module for a later language level may fail those for no fault of its own. */
export function checkLanguageLevel(layers: Layers, report: Report): void {
  const requiredVersion = ({ body }: Block): Expression | [] =>
    body.partialContent({ attributes: ["required_version"] }, ignoreProblems).attributes.get("required_version")
      ?.expression ?? [];
  const constraints = layers.map((blocks) => blocks.flatMap(requiredVersion)).findLast((found) => found.length > 0);
  for (const expression of constraints ?? []) attempt(report, () => checkRequiredVersion(expression));
}

function checkRequiredVersion(expression: Expression): void {
  if (constantValue(expression).kind === "null") return;
  const text = constantString(expression);
  const level = parseVersion(COMPATIBLE_VERSION);
  if (level && satisfies(level, parseConstraints(text, expression.range))) return;
  const detail =
    `Tufa implements the language of OpenTofu ${COMPATIBLE_VERSION}, which "${text}" does not allow. ` +
    "Widen the constraint if the module works at that level.";
  fail("Unsupported language version", detail, expression.range);
}

export function decodeSettings(layers: Layers, report: Report): ModuleSettings {
  const requiredProviders = new Map<string, RequiredProvider>();
  const encryption: OpaqueBlock[] = [];
  let providerMetas: Block[] | undefined;
  let store: Block | undefined;
  for (const layer of layers) {
    const readers = layer.map((block) => BlockReader.whole(block, TERRAFORM, report));
    const blocks = (type: string): Block[] => readers.flatMap((reader) => reader.blocks(type));
    for (const reader of readers) checkEdition(reader);
    store = onlyBlock([...blocks("backend"), ...blocks("cloud")], report) ?? store;
    const encryptionBlock = onlyBlock(blocks("encryption"), report);
    if (encryptionBlock) encryption.push({ body: encryptionBlock.body, range: encryptionBlock.range });
    if (layer === layers[0]) onlyBlock(blocks("required_providers"), report);
    for (const required of blocks("required_providers").flatMap((block) => decodeRequiredProviders(block, report))) {
      requiredProviders.set(required.name, required);
    }
    providerMetas ??= blocks("provider_meta");
  }
  const validMetas = attemptEach(providerMetas ?? [], report, (block) => checkProviderMeta(block, report));
  return { ...decodeStore(store), encryption, requiredProviders, providerMetas: validMetas };
}

function decodeStore(block: Block | undefined): Pick<ModuleSettings, "backend" | "cloud"> {
  if (!block) return {};
  const { body, range, labels, labelRanges } = block;
  if (block.type === "cloud") return { cloud: { body, range } };
  return { backend: { type: labels[0] ?? "", typeRange: labelRanges[0] ?? range, body, range } };
}

function checkEdition(reader: BlockReader): void {
  const language = reader.expression("language");
  if (language && keywordOf(language) !== "TF2021") {
    reader.report(error("Unsupported language edition", "The only edition of the language is TF2021.", language.range));
  }
  for (const { range } of reader.read("experiments", staticList) ?? []) {
    const detail = "There are no language experiments; optional attributes, for one, need none now. Remove this.";
    reader.report(error("Unsupported experiment", detail, range));
  }
}

function checkProviderMeta(block: Block, report: Report): Block {
  checkProviderName(block.labels[0] ?? "", block.range);
  for (const { expression } of block.body.attributes(report).values()) constantValue(expression);
  return block;
}
