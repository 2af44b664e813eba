// The mock_provider block and the three override blocks.
import { targetOf } from "../../addresses/parse.ts";
import { formatTarget, type Target } from "../../addresses/target.ts";
import { error, fail, type Report } from "../../diagnostics/diagnostic.ts";
import { attemptEach } from "../../diagnostics/problems.ts";
import { formatPlace } from "../../diagnostics/range.ts";
import type { Expression } from "../../hcl/ast.ts";
import type { Block } from "../../hcl/body.ts";
import { BlockReader } from "../blocks/block-reader.ts";
import { decodeProvider } from "../blocks/provider.ts";
import { constantValue } from "../constant.ts";
import type { Declared } from "../declarations.ts";
import { type Attributes, mockKey, type Override, type TestProvider } from "./declarations.ts";

export const OVERRIDE_BLOCKS = { override_resource: [], override_data: [], override_module: [] };

const MOCK_BLOCKS = { mock_resource: ["type"], mock_data: ["type"], override_resource: [], override_data: [] };

const OVERRIDE_FOR = { managed: "override_resource", data: "override_data", ephemeral: undefined };

/** A second entry under one key is an error. */
export function uniqueMap<T extends Declared>(
  entries: readonly (readonly [string, T])[],
  report: Report,
): Map<string, T> {
  const found = new Map<string, T>();
  for (const [key, entry] of entries) {
    const first = found.get(key);
    if (!first) found.set(key, entry);
    else
      report(error("Duplicate block", `There is one for ${key} already, at ${formatPlace(first.range)}.`, entry.range));
  }
  return found;
}

export function decodeTestProvider(block: Block, report: Report): TestProvider {
  const decode = (header: Block): TestProvider => decodeProvider(header, (name) => name, report);
  if (block.type === "provider") return decode(block);

  const { blocks, rest } = block.body.partialContent({ blocks: MOCK_BLOCKS }, report);
  rest.content({ attributes: ["alias", "for_each"] }, report);
  const mocked = blocks.filter(({ type }) => type.startsWith("mock_")).map((each) => decodeDefaults(each, report));
  const defaults = new Map([...uniqueMap(mocked, report)].map(([key, { values }]) => [key, values]));
  return { ...decode({ ...block, body: rest }), mock: { defaults, overrides: decodeOverrides(blocks, report) } };
}

function decodeDefaults(block: Block, report: Report): readonly [string, Declared & { values: Attributes }] {
  const [type = ""] = block.labels;
  const values = BlockReader.whole(block, { attributes: ["defaults"] }, report).read("defaults", constantObject);
  const mode = block.type === "mock_data" ? "data" : "managed";
  return [mockKey({ mode, type }), { values: values ?? new Map(), range: block.range }];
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
  return uniqueMap(
    overrides.map((override) => [formatTarget(override.target), override]),
    report,
  );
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
