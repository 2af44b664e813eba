import { fail, type Report } from "../../diagnostics/diagnostic.ts";
import { attempt } from "../../diagnostics/problems.ts";
import { formatPlace } from "../../diagnostics/range.ts";
import type { Expression } from "../../hcl/ast.ts";
import type { Block } from "../../hcl/body.ts";
import { staticMap } from "../../hcl/static.ts";
import { type ModuleCall, type PassedProvider, providerKey } from "../declarations.ts";
import { BlockReader } from "./block-reader.ts";
import { decodeDependsOn, decodeProviderReference, decodeRepetition } from "./meta-arguments.ts";

const MODULE = {
  attributes: ["source", "version", "count", "for_each", "depends_on", "providers", "ignore_nested_deprecations"],
  required: ["source"],
  blocks: { lifecycle: [], locals: [], provider: ["type"] },
};

export const RESERVED_VARIABLE_NAMES: readonly string[] = [...MODULE.attributes, ...Object.keys(MODULE.blocks), "_"];

export function decodeModuleCall(block: Block, report: Report): ModuleCall | undefined {
  const { reader, body } = BlockReader.mixed(block, MODULE, report);
  reader.refuseReserved("locals", "provider");
  const call = {
    name: reader.name(0, "module instance name"),
    version: reader.expression("version"),
    body,
    ...decodeRepetition(reader, reader.inner("lifecycle", { attributes: ["enabled"] })),
    providers: reader.read("providers", decodePassedProviders) ?? [],
    dependsOn: decodeDependsOn(reader),
    ignoresNestedDeprecations: reader.flag("ignore_nested_deprecations"),
    range: block.range,
  };
  const source = reader.expression("source");
  return source && { ...call, source };
}

export function decodePassedProviders(expression: Expression, report: Report): PassedProvider[] {
  const passed = new Map<string, PassedProvider>();
  for (const { key, value } of staticMap(expression)) {
    attempt(report, () => {
      const inChild = decodeProviderReference(key, report);
      const name = providerKey(inChild);
      const earlier = passed.get(name);
      if (earlier) {
        const detail = `${name} is already given a configuration at ${formatPlace(earlier.inChild.range)}.`;
        fail("Duplicate provider address", detail, key.range);
      }
      if (inChild.key) {
        fail("Invalid module provider configuration", "An instance key belongs on the right side only.", key.range);
      }
      passed.set(name, { inChild, inParent: decodeProviderReference(value, report) });
    });
  }
  return [...passed.values()];
}
