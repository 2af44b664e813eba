import type { Dialect } from "../../addresses/dialect.ts";
import { error, type Report } from "../../diagnostics/diagnostic.ts";
import { attemptEach } from "../../diagnostics/problems.ts";
import type { Block, BodySchema } from "../../hcl/body.ts";
import { constantValue } from "../constant.ts";
import type { BackendBlock, OpaqueBlock, RequiredProvider } from "../declarations.ts";
import { BlockReader, onlyBlock } from "./block-reader.ts";
import { checkProviderName } from "./meta-arguments.ts";
import { decodeRequiredProviders } from "./provider.ts";

const TERRAFORM: BodySchema = {
  attributes: ["required_version", "experiments", "language"],
  blocks: {
    backend: ["type"],
    cloud: [],
    state_store: ["type"],
    required_providers: [],
    provider_meta: ["provider"],
    encryption: [],
  },
};

/** What the `terraform` blocks of a module say. */
export interface ModuleSettings {
  readonly backend?: BackendBlock;
  readonly encryption: readonly OpaqueBlock[];
  readonly requiredProviders: ReadonlyMap<string, RequiredProvider>;
  readonly providerMetas: readonly Block[];
}

/**
 * The blocks come in layers: those of all ordinary files, then those of each override file.
 * A later layer replaces the version constraints, the backend and single provider requirements.
 */
export type Layers = readonly (readonly Block[])[];

export function decodeSettings(layers: Layers, dialect: Dialect, report: Report): ModuleSettings {
  const requiredProviders = new Map<string, RequiredProvider>();
  const encryption: OpaqueBlock[] = [];
  let providerMetas: Block[] | undefined;
  let store: Block | undefined;
  for (const layer of layers) {
    const readers = layer.map((block) => BlockReader.whole(block, TERRAFORM, report));
    const blocks = (type: string): Block[] => readers.flatMap((reader) => reader.blocks(type));
    for (const { range } of blocks("state_store")) {
      report(
        error(
          "Unsupported block",
          "Tufa does not have Terraform's experiment state_store. Use a backend block.",
          range,
        ),
      );
    }
    store = onlyBlock([...blocks("backend"), ...blocks("cloud")], report) ?? store;
    const encryptionBlock = onlyBlock(blocks("encryption"), report);
    if (encryptionBlock) encryption.push({ body: encryptionBlock.body, range: encryptionBlock.range });
    if (layer === layers[0]) onlyBlock(blocks("required_providers"), report);
    for (const block of blocks("required_providers")) {
      for (const required of decodeRequiredProviders(block, dialect, report))
        requiredProviders.set(required.name, required);
    }
    providerMetas ??= blocks("provider_meta");
  }
  const validMetas = attemptEach(providerMetas ?? [], report, (block) => checkProviderMeta(block, report));
  return { ...decodeStore(store), encryption, requiredProviders, providerMetas: validMetas };
}

/** A `cloud` block counts as a backend of that name. */
function decodeStore(block: Block | undefined): Pick<ModuleSettings, "backend"> {
  if (!block) return {};
  const { body, range, labels, labelRanges } = block;
  return { backend: { type: labels[0] ?? block.type, typeRange: labelRanges[0] ?? range, body, range } };
}

function checkProviderMeta(block: Block, report: Report): Block {
  checkProviderName(block.labels[0] ?? "", block.range);
  for (const { expression } of block.body.attributes(report).values()) constantValue(expression);
  return block;
}
