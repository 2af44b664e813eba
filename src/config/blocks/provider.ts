import type { Dialect } from "../../addresses/dialect.ts";
import {
  impliedProviderSource,
  isProviderFile,
  namesRegistry,
  normalizeProviderPart,
  parseProviderSource,
  typeScriptProviderSource,
} from "../../addresses/provider-source.ts";
import { parseProviderConstraints } from "../../addresses/version-constraints.ts";
import { error, fail, type Report, warning } from "../../diagnostics/diagnostic.ts";
import { attemptEach } from "../../diagnostics/problems.ts";
import type { Expression } from "../../hcl/ast.ts";
import type { Attribute, Block, BodySchema } from "../../hcl/body.ts";
import { isIdentifier } from "../../hcl/characters.ts";
import { staticList, staticMap } from "../../hcl/static.ts";
import { didYouMean } from "../../support/suggest.ts";
import { constantString } from "../constant.ts";
import type { ProviderConfig, RequiredProvider, VersionConstraint } from "../declarations.ts";
import { BlockReader, NAME_RULE } from "./block-reader.ts";
import { checkProviderName, decodeProviderReference, type SourceOf } from "./meta-arguments.ts";

const RESERVED = ["count", "depends_on", "source"];
const PROVIDER: BodySchema = {
  attributes: ["alias", "version", "for_each", ...RESERVED],
  blocks: { lifecycle: [], locals: [] },
};
const REQUIREMENT_KEYS = ["source", "version", "configuration_aliases", "parameterization"];

export function decodeProvider(block: Block, sourceOf: SourceOf, report: Report): ProviderConfig {
  const [name = ""] = block.labels;
  const { range } = block;
  checkProviderName(name, range);
  const { reader, body } = BlockReader.mixed(block, PROVIDER, report);
  reader.refuseReserved("lifecycle", "locals");
  for (const attribute of RESERVED.flatMap((reserved) => reader.attribute(reserved) ?? [])) {
    const detail = `The language keeps the name "${attribute.name}" for itself in provider blocks.`;
    report(error("Reserved argument name in provider block", detail, attribute.nameRange));
  }
  const forEach = reader.expression("for_each");
  if (forEach && !reader.attribute("alias")) {
    const detail = "The default configuration of a provider cannot be repeated. Give this one an alias.";
    report(error('Alias required when using "for_each"', detail, forEach.range));
  }
  const version = reader.read("version", decodeVersion);
  if (version) {
    const summary = "Version constraints inside provider configuration blocks are deprecated";
    report(warning(summary, "Move the constraint to the required_providers block.", version.range));
  }
  return {
    name,
    alias: reader.read("alias", decodeAlias),
    source: sourceOf(name, range),
    version,
    forEach,
    body,
    range,
  };
}

export function decodeAlias(expression: Expression): string {
  const alias = constantString(expression);
  return isIdentifier(alias) ? alias : fail("Invalid provider configuration alias", NAME_RULE, expression.range);
}

function decodeVersion(expression: Expression): VersionConstraint {
  const text = constantString(expression);
  parseProviderConstraints(text, expression.range);
  return { text, range: expression.range };
}

export function decodeRequiredProviders(block: Block, dialect: Dialect, report: Report): RequiredProvider[] {
  return attemptEach(block.body.attributes(report).values(), report, (entry) =>
    decodeRequirement(entry, dialect, report),
  );
}

function decodeRequirement({ name, expression, range }: Attribute, dialect: Dialect, report: Report): RequiredProvider {
  // The older form is just a version constraint, and its name need not be in normal form.
  const isVersionOnly = expression.kind !== "object";
  const normalName = (isVersionOnly && normalizeProviderPart(name)) || name;
  checkProviderName(normalName, range);
  const parts = isVersionOnly ? new Map([["version", expression]]) : requirementParts(expression);
  const version = parts.get("version");
  const aliases = parts.get("configuration_aliases");
  return {
    name,
    ...decodeSource(parts, normalName, dialect),
    version: version && decodeVersion(version),
    aliases: (aliases ? staticList(aliases) : []).map((alias) => decodeConfigurationAlias(alias, name, report)),
    range,
  };
}

function decodeSource(
  parts: ReadonlyMap<string, Expression>,
  name: string,
  { registry }: Dialect,
): Pick<RequiredProvider, "source" | "namesRegistry" | "file" | "parameter"> {
  const source = parts.get("source");
  const text = source ? constantString(source) : "";
  const parameterization = parts.get("parameterization");
  if (!isProviderFile(text)) {
    if (parameterization) {
      fail(
        "Invalid required_providers object",
        "Only a provider written in TypeScript takes a parameterization.",
        parameterization.range,
      );
    }
    if (!source) return { source: impliedProviderSource(name, registry) };
    return { source: parseProviderSource(text, source.range, registry), namesRegistry: namesRegistry(text) };
  }
  const version = parts.get("version");
  if (version)
    fail("Invalid required_providers object", "A provider that is a file has no version to select.", version.range);
  const given = parameterization && decodeParameterization(parameterization);
  return { source: typeScriptProviderSource(text, given?.name, source?.range), file: text, parameter: given?.value };
}

function decodeParameterization(expression: Expression): { name: string; value: string } {
  const given = new Map(staticMap(expression).map(({ key, value }) => [constantString(key), constantString(value)]));
  const [name, value] = [given.get("name"), given.get("value")];
  if (name !== undefined && value !== undefined && given.size === (given.has("version") ? 3 : 2))
    return { name, value };
  fail(
    "Invalid parameterization",
    "A parameterization has a name and a value, and may have a version.",
    expression.range,
  );
}

function requirementParts(expression: Expression): Map<string, Expression> {
  const parts = new Map<string, Expression>();
  for (const { key, value } of staticMap(expression)) {
    const name = constantString(key);
    if (!REQUIREMENT_KEYS.includes(name)) {
      const advice = didYouMean(name, REQUIREMENT_KEYS) || " A provider's settings belong in a provider block.";
      const detail = `A requirement has only source, version and configuration_aliases, not "${name}".${advice}`;
      fail("Invalid required_providers object", detail, key.range);
    }
    parts.set(name, value);
  }
  return parts;
}

function decodeConfigurationAlias(expression: Expression, provider: string, report: Report): string | undefined {
  const { name, alias, key } = decodeProviderReference(expression, report);
  if (name === provider && !key) return alias;
  fail("Invalid configuration_aliases value", `Each item is written as ${provider}.ALIAS.`, expression.range);
}
