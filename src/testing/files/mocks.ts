// The mock_provider block, the files of its source, and the three override blocks.
import path from "node:path";
import { targetOf } from "../../addresses/parse.ts";
import { formatTarget, type Target } from "../../addresses/target.ts";
import { BlockReader } from "../../config/blocks/block-reader.ts";
import { decodeProvider } from "../../config/blocks/provider.ts";
import { constantString } from "../../config/constant.ts";
import { isIgnoredFile } from "../../config/files.ts";
import { listFiles } from "../../config/reader.ts";
import { unique } from "../../config/unique.ts";
import { fail, type Report } from "../../diagnostics/diagnostic.ts";
import { attemptEach } from "../../diagnostics/problems.ts";
import { evaluate } from "../../expressions/evaluate.ts";
import type { Scope } from "../../expressions/scope.ts";
import type { Expression, TraversalStep } from "../../hcl/ast.ts";
import type { Block } from "../../hcl/body.ts";
import { nativeForm } from "../../hcl/static.ts";
import { isMapping } from "../../values/value.ts";
import {
  type Mock,
  type MockBlock,
  type MockedAttributes,
  mockKey,
  type Override,
  type TestProvider,
} from "./declarations.ts";
import { readKeyword } from "./keywords.ts";
import { readTestBody } from "./needs.ts";

/** What decoding a test file needs besides its text. */
export interface Decoding {
  readonly rootDir: string;
  /** For mocked values: functions, and no names. */
  readonly constants: Scope;
  readonly report: Report;
}

export const OVERRIDE_BLOCKS = { override_resource: [], override_data: [], override_module: [] };

const MOCK_BLOCKS = { mock_resource: ["type"], mock_data: ["type"], override_resource: [], override_data: [] };

const OVERRIDE_FOR = { managed: "override_resource", data: "override_data", ephemeral: undefined };

export function decodeTestProvider(block: Block, decoding: Decoding): TestProvider {
  const { report } = decoding;
  const decode = (header: Block): TestProvider => decodeProvider(header, (name) => name, report);
  if (block.type === "provider") return decode(block);

  const { reader, body } = BlockReader.mixed(
    block,
    { attributes: ["source", "override_during"], blocks: MOCK_BLOCKS },
    report,
  );
  body.content({ attributes: ["alias", "for_each"] }, report);
  const during = readDuring(reader);
  const shared = decodeMock(reader.read("source", (source) => blocksOfSource(source, decoding)) ?? [], decoding);
  const own = decodeMock(
    Object.keys(MOCK_BLOCKS).flatMap((type) => reader.blocks(type)),
    decoding,
  );
  const defaults = new Map([...shared.defaults, ...own.defaults]);
  const overrides = new Map([...shared.overrides, ...own.overrides]);
  return { ...decode({ ...block, body }), mock: { during, defaults, overrides } };
}

function blocksOfSource(source: Expression, { rootDir, report }: Decoding): Block[] {
  const dir = constantString(source);
  const missing = `There is no folder ${dir}. The path starts at the root module's folder, not at the test file's.`;
  const names = listFiles(rootDir, dir) ?? fail("Failed to read mock data directory", missing, source.range);
  return names
    .filter((name) => /\.tfmock\.(hcl|json)$/.test(name) && !isIgnoredFile(name))
    .flatMap(
      (name) => readTestBody(rootDir, path.posix.join(dir, name)).content({ blocks: MOCK_BLOCKS }, report).blocks,
    );
}

function decodeMock(blocks: readonly Block[], decoding: Decoding): Mock {
  const mocked = blocks.filter(({ type }) => type.startsWith("mock_")).map((each) => decodeDefaults(each, decoding));
  const defaults = unique("mock block", mocked, ({ key }) => key, decoding.report);
  return { defaults, overrides: decodeOverrides(blocks, decoding) };
}

function decodeDefaults(block: Block, decoding: Decoding): MockBlock & { key: string } {
  const [type = ""] = block.labels;
  const reader = BlockReader.whole(block, { attributes: ["defaults", "override_during"] }, decoding.report);
  const key = mockKey({ mode: block.type === "mock_data" ? "data" : "managed", type });
  return { key, values: readValues(reader, "defaults", decoding), during: readDuring(reader), range: block.range };
}

/** Passes over blocks of other types. */
export function decodeOverrides(blocks: readonly Block[], decoding: Decoding): Map<string, Override> {
  const { report } = decoding;
  const overriding = blocks.filter(({ type }) => Object.hasOwn(OVERRIDE_BLOCKS, type));
  const overrides = attemptEach(overriding, report, (block): Override | undefined => {
    const argument = block.type === "override_module" ? "outputs" : "values";
    const schema = { attributes: ["target", "override_during", argument], required: ["target"] };
    const reader = BlockReader.whole(block, schema, report);
    const given = { values: readValues(reader, argument, decoding), during: readDuring(reader) };
    const target = reader.expression("target");
    return target && { ...given, target: decodeTarget(block.type, target), range: target.range };
  });
  return unique("override block", overrides, ({ target }) => formatTarget(target), report);
}

function decodeTarget(blockType: string, written: Expression): Target {
  const expression = nativeForm(written);
  const target = targetOf(
    expression.kind === "variable" ? { ...expression, steps: withoutSplats(expression.steps) } : written,
  );
  const { resource } = target;
  const fitting = resource ? OVERRIDE_FOR[resource.mode] : "override_module";
  if (fitting !== blockType) {
    const remedy = fitting ? `Use an ${fitting} block for this.` : "An ephemeral resource cannot be overridden.";
    fail(`Invalid ${blockType} target`, remedy, written.range);
  }
  return target;
}

/** `[*]` says "every instance", as leaving out the key does. */
function withoutSplats(steps: readonly TraversalStep[]): TraversalStep[] {
  return steps.flatMap((step) => (step.kind === "splat" ? withoutSplats(step.each) : [step]));
}

function readDuring(reader: BlockReader): MockBlock["during"] {
  return readKeyword(reader, "override_during", ["plan", "apply"]);
}

function readValues(reader: BlockReader, name: string, { constants }: Decoding): MockedAttributes {
  const values = reader.read(name, (expression) => {
    const value = evaluate(expression, constants);
    if (isMapping(value)) return value.entries;
    return fail("Object expected", 'Write names and values in braces: { id = "i-1" }.', expression.range);
  });
  return values ?? new Map();
}
