// The mock_provider block and the three override blocks.
import { targetOf } from "../../addresses/parse.ts";
import { formatTarget, type Target } from "../../addresses/target.ts";
import { BlockReader } from "../../config/blocks/block-reader.ts";
import { decodeProvider } from "../../config/blocks/provider.ts";
import { constantValue } from "../../config/constant.ts";
import type { Declared } from "../../config/declarations.ts";
import { unique } from "../../config/unique.ts";
import { fail, type Report } from "../../diagnostics/diagnostic.ts";
import { attemptEach } from "../../diagnostics/problems.ts";
import type { Expression } from "../../hcl/ast.ts";
import type { Block } from "../../hcl/body.ts";
import { type Attributes, mockKey, type Override, type TestProvider } from "./declarations.ts";

export const OVERRIDE_BLOCKS = { override_resource: [], override_data: [], override_module: [] };

const MOCK_BLOCKS = { mock_resource: ["type"], mock_data: ["type"], override_resource: [], override_data: [] };

const OVERRIDE_FOR = { managed: "override_resource", data: "override_data", ephemeral: undefined };

export function decodeTestProvider(block: Block, report: Report): TestProvider {
  const decode = (header: Block): TestProvider => decodeProvider(header, (name) => name, report);
  if (block.type === "provider") return decode(block);

  const { blocks, rest } = block.body.partialContent({ blocks: MOCK_BLOCKS }, report);
  rest.content({ attributes: ["alias", "for_each"] }, report);
  const mocked = blocks.filter(({ type }) => type.startsWith("mock_")).map((each) => decodeDefaults(each, report));
  const byType = unique("mock block", mocked, ({ key }) => key, report);
  const defaults = new Map([...byType].map(([key, { values }]) => [key, values]));
  return { ...decode({ ...block, body: rest }), mock: { defaults, overrides: decodeOverrides(blocks, report) } };
}

function decodeDefaults(block: Block, report: Report): Declared & { key: string; values: Attributes } {
  const [type = ""] = block.labels;
  const values = BlockReader.whole(block, { attributes: ["defaults"] }, report).read("defaults", constantObject);
  const mode = block.type === "mock_data" ? "data" : "managed";
  return { key: mockKey({ mode, type }), values: values ?? new Map(), range: block.range };
}

/** Passes over blocks of other types. */
export function decodeOverrides(blocks: readonly Block[], report: Report): Map<string, Override> {
  const overriding = blocks.filter(({ type }) => Object.hasOwn(OVERRIDE_BLOCKS, type));
  const overrides = attemptEach(overriding, report, (block): Override | undefined => {
    const argument = block.type === "override_module" ? "outputs" : "values";
    const reader = BlockReader.whole(block, { attributes: ["target", argument], required: ["target"] }, report);
    const values = reader.read(argument, constantObject) ?? new Map();
    const target = reader.expression("target");
    return target && { target: decodeTarget(block.type, target), values, range: target.range };
  });
  return unique("override block", overrides, ({ target }) => formatTarget(target), report);
}

function decodeTarget(blockType: string, expression: Expression): Target {
  const target = targetOf(expression);
  const { module, resource } = target;
  const summary = `Invalid ${blockType} target`;
  if (resource?.key !== undefined || module.some(({ key }) => key !== undefined)) {
    fail(summary, "An override holds for every instance, so its target has no keys.", expression.range);
  }
  const fitting = resource ? OVERRIDE_FOR[resource.mode] : "override_module";
  if (fitting === blockType) return target;
  const remedy = fitting ? `Use an ${fitting} block for this.` : "An ephemeral resource cannot be overridden.";
  return fail(summary, remedy, expression.range);
}

function constantObject(expression: Expression): Attributes {
  const value = constantValue(expression);
  if (value.kind === "object") return value.entries;
  return fail("Object expected", 'Write names and values in braces: { id = "i-1" }.', expression.range);
}
