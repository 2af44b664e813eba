import type { Dialect } from "../addresses/dialect.ts";
import { formatInstance, formatLocalResource } from "../addresses/resource.ts";
import { error, type Report } from "../diagnostics/diagnostic.ts";
import { attempt, attemptEach, collecting } from "../diagnostics/problems.ts";
import { formatPlace, type Range, type SourceFile } from "../diagnostics/range.ts";
import { type Block, type BodySchema, ignoreProblems } from "../hcl/body.ts";
import { parseFile } from "../hcl/parse.ts";
import { staticKey } from "../hcl/static.ts";
import { didYouMean } from "../support/suggest.ts";
import { decodeAction } from "./blocks/action.ts";
import { decodeCheck } from "./blocks/check.ts";
import { checkLanguage } from "./blocks/language.ts";
import { decodeList } from "./blocks/list.ts";
import type { SourceOf } from "./blocks/meta-arguments.ts";
import { decodeModuleCall } from "./blocks/module-call.ts";
import { decodeLocals, decodeOutput, decodeVariable, overrideVariable } from "./blocks/named-values.ts";
import { decodeAlias, decodeProvider } from "./blocks/provider.ts";
import { decodeImport, decodeMoved, decodeRemoved } from "./blocks/refactoring.ts";
import { decodeResource } from "./blocks/resource.ts";
import { decodeSettings } from "./blocks/terraform.ts";
import {
  type Check,
  type Declared,
  type Import,
  type ImportTarget,
  type Local,
  type ModuleConfig,
  type ProviderAction,
  providerKey,
  type Resource,
  type Variable,
} from "./declarations.ts";
import { isOverrideFile, isQueryFile } from "./files.ts";
import { applyOverride, refuseInOverride } from "./overrides.ts";
import { providerSourceFor } from "./requirements.ts";
import { unique } from "./unique.ts";

const FILE: BodySchema = {
  blocks: {
    terraform: [],
    language: [],
    required_providers: [],
    provider: ["name"],
    variable: ["name"],
    locals: [],
    output: ["name"],
    module: ["name"],
    resource: ["type", "name"],
    data: ["type", "name"],
    ephemeral: ["type", "name"],
    action: ["type", "name"],
    list: ["type", "name"],
    check: ["name"],
    moved: [],
    removed: [],
    import: [],
  },
};

const OVERRIDABLE = ["provider", "output", "module", "resource", "data", "ephemeral", "action"];
const ORDINARY_ONLY = ["check", "moved", "removed", "import"];

const ofType = (blocks: readonly Block[], ...types: string[]): Block[] =>
  blocks.filter(({ type }) => types.includes(type));

/** The module that the files make up. Throws a TufaError with everything that is wrong with them. */
export function decodeModule(files: readonly SourceFile[], dialect: Dialect, warn: Report): ModuleConfig {
  // After a syntax error, what else seems wrong may only follow from it.
  const bodies = collecting(warn, (report) => attemptEach(files, report, (file) => parseFile(file)));
  return collecting(warn, (report) => {
    const contents = bodies.map((body) => ({ name: body.range.file.name, blocks: body.content(FILE, report).blocks }));
    const ordinary = contents.filter(({ name }) => !isOverrideFile(name)).flatMap(({ blocks }) => blocks);
    const overrides = contents.filter(({ name }) => isOverrideFile(name)).map(({ blocks }) => blocks);
    return { files: files.map(({ name }) => name), ...decodeBlocks(ordinary, overrides, dialect, report) };
  });
}

/** `overrides` holds the blocks of each override file. */
function decodeBlocks(
  ordinary: readonly Block[],
  overrides: readonly (readonly Block[])[],
  dialect: Dialect,
  report: Report,
): Omit<ModuleConfig, "files"> {
  const layersOf = (...types: string[]): Block[][] =>
    [ordinary, ...overrides].map((blocks) => ofType(blocks, ...types));
  collecting(report, (reportLanguage) => checkLanguage(layersOf("terraform", "language"), reportLanguage));
  const settings = { dialect, ...decodeSettings(layersOf("terraform"), dialect, report) };
  const sourceOf: SourceOf = (name, range) => providerSourceFor(settings, name, range);
  const overriding = overrides.flat();
  refuseMisplaced(ordinary, overriding, report);

  const blocks = withOverrides(ordinary, overriding, report);
  const all = <T>(type: string, decode: (block: Block, report: Report) => T | undefined): T[] =>
    attemptEach(ofType(blocks, type), report, (block) => decode(block, report));
  const byName = <T extends Declared & { name: string }>(kind: string, items: T[]): Map<string, T> =>
    unique(kind, items, ({ name }) => name, report);

  const { resources, checks } = decodeResources(blocks, sourceOf, report);
  const imports = all("import", (block) => decodeImport(block, sourceOf, report));
  checkImports(imports, resources, report);
  const providers = all("provider", (block) => decodeProvider(block, sourceOf, report));
  const actions = all("action", (block) => decodeAction(block, sourceOf, report));
  const lists = all("list", (block) => decodeList(block, sourceOf, report));
  const typeAndName = ({ type, name }: ProviderAction): string => `${type}.${name}`;
  const metaSource = ({ labels }: Block): string => sourceOf(labels[0] ?? "");
  return {
    ...settings,
    providerMetas: unique("provider_meta block", settings.providerMetas, metaSource, report),
    providers: unique("provider configuration", providers, providerKey, report),
    variables: overrideVariables(byName("variable", all("variable", decodeVariable)), overriding, report),
    locals: overrideLocals(byName("local value", all("locals", decodeLocals).flat()), overriding, report),
    outputs: byName("output", all("output", decodeOutput)),
    calls: byName("module call", all("module", decodeModuleCall)),
    resources,
    actions: unique("action", actions, typeAndName, report),
    lists: unique("list block", lists, typeAndName, report),
    checks: byName("check", checks),
    moved: all("moved", decodeMoved),
    removed: all("removed", (block) => decodeRemoved(block, dialect, report)),
    imports,
  };
}

/** The data source of a check block shares its name space with all others. */
function decodeResources(
  blocks: readonly Block[],
  sourceOf: SourceOf,
  report: Report,
): { resources: Map<string, Resource>; checks: Check[] } {
  const resourceBlocks = ofType(blocks, "resource", "data", "ephemeral");
  const declared = attemptEach(resourceBlocks, report, (block) => decodeResource(block, sourceOf, report));
  const checks = attemptEach(ofType(blocks, "check"), report, (block) => decodeCheck(block, sourceOf, report));
  const scoped = checks.flatMap(({ data }) => data ?? []);
  return {
    resources: unique("resource", [...declared, ...scoped], formatLocalResource, report),
    checks: checks.map(({ check }) => check),
  };
}

function refuseMisplaced(ordinary: readonly Block[], overriding: readonly Block[], report: Report): void {
  for (const block of ofType(overriding, ...ORDINARY_ONLY)) refuseInOverride(block, report);
  for (const { typeRange } of ofType([...ordinary, ...overriding], "required_providers")) {
    report(error("Invalid required_providers block", "Put this block inside a terraform block.", typeRange));
  }
  for (const { typeRange } of ofType([...ordinary, ...overriding], "list")) {
    if (isQueryFile(typeRange.file.name)) continue;
    report(error("Misplaced list block", "A list block belongs in a file whose name ends in .tfquery.hcl.", typeRange));
  }
}

function aliasOf(block: Block): string | undefined {
  if (block.type !== "provider") return undefined;
  const alias = block.body.partialContent({ attributes: ["alias"] }, ignoreProblems).attributes.get("alias");
  return alias && attempt(ignoreProblems, () => decodeAlias(alias.expression));
}

const identityOf = (block: Block): string =>
  `${block.type} ${providerKey({ name: block.labels.join("."), alias: aliasOf(block) })}`;

function withOverrides(ordinary: readonly Block[], overriding: readonly Block[], report: Report): Block[] {
  const blocks = [...ordinary];
  const positions = new Map(blocks.map((block, position) => [identityOf(block), position]));
  for (const override of ofType(overriding, ...OVERRIDABLE)) {
    const identity = identityOf(override);
    const position = positions.get(identity) ?? blocks.length;
    const base = blocks[position];
    if (base) {
      blocks[position] = applyOverride(base, override, report);
    } else if (override.type === "provider" && aliasOf(override) === undefined) {
      // A default configuration exists even where no block declares it.
      positions.set(identity, position);
      blocks.push(override);
    } else {
      reportMissingBase(identity, positions.keys(), override.range, report);
    }
  }
  return blocks;
}

function reportMissingBase(name: string, known: Iterable<string>, range: Range, report: Report): void {
  const detail = `An override file can change only what an ordinary file declares, and none declares ${name}.`;
  report(error("Missing declaration to override", detail + didYouMean(name, known), range));
}

function overrideVariables(
  variables: Map<string, Variable>,
  overriding: readonly Block[],
  report: Report,
): Map<string, Variable> {
  for (const block of ofType(overriding, "variable")) {
    const [name = ""] = block.labels;
    const base = variables.get(name);
    if (base) attempt(report, () => variables.set(name, overrideVariable(base, block, report)));
    else reportMissingBase(name, variables.keys(), block.range, report);
  }
  return variables;
}

function overrideLocals(locals: Map<string, Local>, overriding: readonly Block[], report: Report): Map<string, Local> {
  for (const local of ofType(overriding, "locals").flatMap((block) => decodeLocals(block, report))) {
    if (locals.has(local.name)) locals.set(local.name, local);
    else reportMissingBase(local.name, locals.keys(), local.range, report);
  }
  return locals;
}

/** Undefined where a key has yet to be evaluated. */
function constantAddress({ module, type, name, key }: ImportTarget): string | undefined {
  const keys = [...module.map((step) => step.key), key];
  if (keys.some((written) => written && staticKey(written) === undefined)) return undefined;
  const path = module.map((step) => ({ name: step.name, key: step.key && staticKey(step.key) }));
  return formatInstance({ module: path, mode: "managed", type, name, key: key && staticKey(key) });
}

function checkImports(imports: readonly Import[], resources: ReadonlyMap<string, Resource>, report: Report): void {
  const constant = imports.filter(({ to }) => constantAddress(to) !== undefined);
  unique("import", constant, ({ to }) => constantAddress(to) ?? "", report);
  for (const { to, provider } of imports) {
    const target = resources.get(formatLocalResource({ ...to, mode: "managed" }));
    if (!provider || !target || providerKey(provider) === providerKey(target.provider)) continue;
    const detail = `The resource at ${formatPlace(target.range)} uses another provider configuration. Remove this.`;
    report(error("Invalid import provider argument", detail, provider.range));
  }
}
