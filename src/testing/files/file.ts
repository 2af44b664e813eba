// Test files to typed declarations.

import { targetOf } from "../../addresses/parse.ts";
import type { InstanceAddress } from "../../addresses/resource.ts";
import { formatTarget } from "../../addresses/target.ts";
import { BlockReader, onlyBlock } from "../../config/blocks/block-reader.ts";
import { decodeRules, unquoted } from "../../config/blocks/meta-arguments.ts";
import { decodePassedProviders } from "../../config/blocks/module-call.ts";
import { decodeVariable } from "../../config/blocks/named-values.ts";
import { constantString } from "../../config/constant.ts";
import { providerKey } from "../../config/declarations.ts";
import { unique } from "../../config/unique.ts";
import { error, fail, type Report } from "../../diagnostics/diagnostic.ts";
import { attemptEach } from "../../diagnostics/problems.ts";
import type { PlanRequest } from "../../engine/planning/make-plan.ts";
import type { Expression } from "../../hcl/ast.ts";
import type { Block, Body, BodySchema } from "../../hcl/body.ts";
import { staticList } from "../../hcl/static.ts";
import type { ExpectedFailure, TestFile, TestRun, TestSettings } from "./declarations.ts";
import { readKeyword } from "./keywords.ts";
import { type Decoding, decodeOverrides, decodeTestProvider, OVERRIDE_BLOCKS } from "./mocks.ts";
import { decodeTestModuleCall } from "./needs.ts";

const SETTINGS = { variables: [], ...OVERRIDE_BLOCKS };
const FILE: BodySchema = {
  blocks: { test: [], run: ["name"], variable: ["name"], provider: ["name"], mock_provider: ["name"], ...SETTINGS },
};
const TEST: BodySchema = { attributes: ["parallel", "skip_cleanup"] };
const RUN: BodySchema = {
  attributes: ["command", "providers", "expect_failures", "state_key", "parallel", "skip_cleanup"],
  blocks: { plan_options: [], assert: [], module: [], backend: ["type"], ...SETTINGS },
};
const PLAN_OPTIONS: BodySchema = { attributes: ["mode", "refresh", "replace", "target"] };

export function decodeTestFile(name: string, body: Body, decoding: Decoding): TestFile {
  const { report } = decoding;
  const { blocks } = body.content(FILE, report);
  const ofType = (...types: string[]): Block[] => blocks.filter(({ type }) => types.includes(type));
  const providerBlocks = ofType("provider", "mock_provider");
  const declared = attemptEach(providerBlocks, report, (block) => decodeTestProvider(block, decoding));
  const providers = unique("provider block", declared, providerKey, report);
  const isParallel = decodeTestBlock(onlyBlock(ofType("test"), report), report);
  const runs = ofType("run").map((block) => decodeRun(block, isParallel, decoding));
  for (const { inParent } of runs.flatMap((run) => run.providers)) {
    const key = providerKey(inParent);
    if (providers.has(key) && !inParent.key) continue;
    const detail = inParent.key
      ? "A run passes a provider configuration whole, with no instance key."
      : `This file has no provider or mock_provider block for ${key}.`;
    report(error(`Missing provider definition for ${key}`, detail, inParent.range));
  }
  const settings = decodeSettings(blocks, decoding);
  const variables = attemptEach(ofType("variable"), report, (block) => decodeVariable(block, report));
  const assigned = [...settings.variables].map(([name, { range }]) => ({ name, range }));
  unique("variable", [...variables, ...assigned], (variable) => variable.name, report);
  return { name, providers, runs, declared: new Map(variables.map((each) => [each.name, each])), ...settings };
}

/** Says whether the file's runs are parallel by default. */
function decodeTestBlock(block: Block | undefined, report: Report): boolean {
  const reader = block && BlockReader.whole(block, TEST, report);
  if (reader) refuseExperiments(reader);
  return reader?.flag("parallel") ?? false;
}

function refuseExperiments(reader: BlockReader): void {
  for (const { range } of [reader.attribute("skip_cleanup") ?? [], reader.blocks("backend")].flat()) {
    const detail = "skip_cleanup and backend blocks in tests are experiments of Terraform, which Tufa does not have.";
    reader.report(error("Unsupported experiment", detail, range));
  }
}

function decodeSettings(blocks: readonly Block[], decoding: Decoding): TestSettings {
  const { report } = decoding;
  const block = onlyBlock(
    blocks.filter(({ type }) => type === "variables"),
    report,
  );
  const attributes = [...(block?.body.attributes(report).values() ?? [])];
  return {
    variables: new Map(attributes.map(({ name, expression }) => [name, expression])),
    overrides: decodeOverrides(blocks, decoding),
  };
}

function decodeRun(block: Block, isParallel: boolean, decoding: Decoding): TestRun {
  const { report } = decoding;
  const reader = BlockReader.whole(block, RUN, report);
  refuseExperiments(reader);
  const module = reader.single("module");
  const settings = Object.keys(SETTINGS).flatMap((type) => reader.blocks(type));
  return {
    name: reader.name(0, "run block name"),
    range: block.range,
    command: readKeyword(reader, "command", ["apply", "plan"]) ?? "apply",
    request: decodePlanOptions(reader.inner("plan_options", PLAN_OPTIONS)),
    stateKey: reader.read("state_key", constantString),
    isParallel: reader.flag("parallel", isParallel),
    providers: reader.read("providers", decodePassedProviders) ?? [],
    module: module && decodeTestModuleCall(block, module, report),
    asserts: decodeRules(reader.blocks("assert"), report),
    expectedFailures: readAddresses(reader, "expect_failures", decodeExpectedFailure),
    ...decodeSettings(settings, decoding),
  };
}

function decodePlanOptions(reader: BlockReader | undefined): PlanRequest {
  const mode = (reader && readKeyword(reader, "mode", ["normal", "refresh-only"])) ?? "normal";
  const refresh = reader?.flag("refresh", true) ?? true;
  const replace = reader ? readAddresses(reader, "replace", decodeReplaced) : [];
  if (reader && mode === "refresh-only" && (!refresh || replace.length > 0)) {
    const detail = "A refresh-only run must refresh, and cannot replace anything.";
    reader.report(error("Incompatible plan options", detail, reader.attribute(refresh ? "replace" : "refresh")?.range));
  }
  const targets = reader ? readAddresses(reader, "target", targetOf) : [];
  return { mode, refresh, replace, selection: { targets, excludes: [] } };
}

function readAddresses<T>(reader: BlockReader, name: string, decode: (item: Expression) => T): T[] {
  const { report } = reader;
  return attemptEach(reader.read(name, staticList) ?? [], report, (item) => decode(unquoted(item, report)));
}

function decodeReplaced(expression: Expression): InstanceAddress {
  const { module, resource } = targetOf(expression);
  if (resource?.mode === "managed") return { module, ...resource };
  return fail("Invalid replace address", "Only an instance of a managed resource can be replaced.", expression.range);
}

/** Variables, outputs and checks are spelt like resources. */
function decodeExpectedFailure(expression: Expression): ExpectedFailure {
  const { range } = expression;
  const target = targetOf(expression);
  if (target.module.length === 0 && target.resource?.type !== "local") return { address: formatTarget(target), range };
  const detail = "Only a variable, output, check, resource or data source of the module under test can be named here.";
  return fail("Invalid expect_failures reference", detail, range);
}
