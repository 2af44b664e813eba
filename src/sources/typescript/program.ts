// Reads what a program declares without running it.

import path from "node:path";
import type { Dialect } from "../../addresses/dialect.ts";
import {
  isProviderFile,
  namesRegistry,
  parseProviderSource,
  typeScriptProviderSource,
} from "../../addresses/provider-source.ts";
import { formatVersion, tryParseVersion } from "../../addresses/version.ts";
import { NAME_RULE } from "../../config/blocks/block-reader.ts";
import { RESERVED_VARIABLE_NAMES } from "../../config/blocks/module-call.ts";
import type { ModuleCall, ModuleConfig, Program, RequiredProvider, Variable } from "../../config/declarations.ts";
import { programModule } from "../../config/program.ts";
import { conformValue } from "../../config/variables.ts";
import { fail, messageOf } from "../../diagnostics/diagnostic.ts";
import type { Range } from "../../diagnostics/range.ts";
import { parseTypeConstraint, type TypeConstraint } from "../../expressions/type-constraint.ts";
import type { Expression } from "../../hcl/ast.ts";
import { isIdentifier } from "../../hcl/characters.ts";
import { NativeBody } from "../../hcl/native-body.ts";
import { parseExpression } from "../../hcl/parse.ts";
import { requestedPackage } from "../../install/providers/requests.ts";
import { DefinitionReader, type Handler } from "../../loader/definition-reader.ts";
import type { UserCode } from "../../loader/load.ts";
import type { ProviderRequest } from "../../providers/provider.ts";
import { dynamicType } from "../../values/type.ts";
import { isPrimitiveType } from "../../values/type-relations.ts";
import { stringValue, type Value } from "../../values/value.ts";
import { readBackend } from "./backend.ts";
import { DEFINED_AT } from "./define.ts";
import { placeOfKey } from "./key-places.ts";

/** Each makes a variable an Output. */
const LAZY_FLAGS = ["sensitive", "ephemeral", "deferred"];

export interface DeclaredProvider extends RequiredProvider {
  readonly request: ProviderRequest;
  /** Data, or a function of the variables. */
  readonly config: unknown;
  /** As the program writes it. */
  readonly sourceText: string;
  /** What the types of `defineModule` look it up by. */
  readonly typesKey: string;
}

export interface TypeScriptProgram extends Program {
  readonly kind: "typescript";
  readonly file: string;
  readonly code: UserCode;
  /** The call of `defineModule`. */
  readonly range: Range;
  readonly providers: ReadonlyMap<string, DeclaredProvider>;
  /** The variables that are Outputs. */
  readonly lazyVariables: ReadonlySet<string>;
  readonly run: Handler;
}

export function isTypeScriptProgram(program: Program | undefined): program is TypeScriptProgram {
  return program?.kind === "typescript";
}

/** `file` is relative to the root module. */
export async function readProgram(file: string, code: UserCode, dialect: Dialect): Promise<ModuleConfig> {
  const { default: exported } = await code.unawaited.follow(() => code.evaluate());
  if (typeof exported !== "object" || exported === null || !(DEFINED_AT in exported)) {
    fail("Invalid module definition", `${file} must end in "export default defineModule({ ... })".`);
  }
  const range = code.locate(exported[DEFINED_AT]) ?? { file: { name: file, text: "" }, start: 0, end: 0 };
  const reader = new DefinitionReader(file, "", exported, { noun: "module", locate: () => range });
  reader.allowOnly(["providers", "modules", "variables", "backend", "run"]);
  const table = <T>(
    section: string,
    read: (entry: DefinitionReader, name: string, range: Range) => T,
  ): Map<string, T> => {
    const entries = reader.child(section);
    const readEntry = (name: string): [string, T] => {
      const place = placeOfKey(placeOfKey(range, section), name);
      if (!isIdentifier(name)) fail("Invalid name", `"${name}" cannot be a name in ${section}. ${NAME_RULE}`, place);
      const subject = { noun: "module", locate: () => place };
      return [name, read(new DefinitionReader(file, `${section}.${name}`, entries.get(name), subject), name, place)];
    };
    return new Map(entries.names().map(readEntry));
  };

  const providers = table("providers", (entry, name, place) =>
    readProvider(entry, name, place, path.posix.dirname(file), dialect),
  );
  refuseNamesakes([...providers.values()]);
  const areLazy = table("variables", (entry) => LAZY_FLAGS.some((name) => entry.flag(name)));
  const lazyVariables = new Set([...areLazy.keys()].filter((name) => areLazy.get(name)));
  const variables = table("variables", readVariable);
  const run = reader.requiredHandler("run");
  const { hash } = code;
  const program: TypeScriptProgram = { kind: "typescript", hash, file, code, range, providers, lazyVariables, run };
  return {
    ...programModule(program, file, dialect),
    requiredProviders: providers,
    variables,
    calls: table("modules", readCall),
    backend:
      reader.get("backend") === undefined
        ? undefined
        : readBackend(reader.child("backend"), placeOfKey(range, "backend"), code, variables),
  };
}

function refuseNamesakes(providers: readonly DeclaredProvider[]): void {
  const files = new Map<string, string | undefined>();
  for (const { source, request, range } of providers) {
    const other = files.get(source) ?? request.file;
    const detail = `${request.file} and ${other} would both be ${source} in state. Rename one's file or parameterization.`;
    if (other !== request.file) fail("Two providers have one name", detail, range);
    files.set(source, other);
  }
}

function readProvider(
  entry: DefinitionReader,
  name: string,
  range: Range,
  dir: string,
  dialect: Dialect,
): DeclaredProvider {
  entry.allowOnly(["source", "version", "downloadUrl", "checksums", "parameterization", "config"]);
  const text = entry.requiredText("source");
  const written = entry.text("version");
  const parameterization =
    entry.get("parameterization") === undefined
      ? undefined
      : readParameterization(entry.child("parameterization"), range);
  const checksums = entry.texts("checksums");
  const release = {
    version: written === undefined ? undefined : exactVersion(written, range),
    downloadUrl: entry.text("downloadUrl")?.replace(/\/$/, ""),
    checksums: checksums.length > 0 ? checksums.sort() : undefined,
  };
  const typesKey =
    text + (written === undefined ? "" : `@${written}`) + (parameterization ? `#${parameterization.name}` : "");
  const common = { name, range, aliases: [], config: entry.get("config"), sourceText: text, typesKey };

  if (isProviderFile(text)) {
    if (Object.values(release).some(Boolean))
      entry.refuse("is a file, and so has no version, download URL or checksums");
    const source = typeScriptProviderSource(text, parameterization?.name, range);
    const request = { source, file: path.posix.join(dir, text), parameterization };
    return { ...common, source, file: text, parameter: parameterization?.value, request };
  }
  if (parameterization) entry.refuse("is a plugin, and only a provider written in TypeScript takes a parameterization");
  if (URL.parse(release.downloadUrl ?? "")?.password) {
    entry.refuse("has a password in its download URL", " A request is stored with the state, so it cannot hold one.");
  }
  const request = { source: parseProviderSource(text, range, dialect.registry), ...release };
  try {
    requestedPackage(request, new Map());
  } catch (cause) {
    fail("Invalid provider request", messageOf(cause).replace(/^Invalid provider request: /, ""), range);
  }
  return { ...common, source: request.source, namesRegistry: namesRegistry(text), request };
}

function readParameterization(given: DefinitionReader, range: Range): ProviderRequest["parameterization"] {
  given.allowOnly(["name", "version", "value"]);
  return {
    name: given.requiredText("name"),
    version: exactVersion(given.requiredText("version"), range),
    value: given.requiredText("value"),
  };
}

function exactVersion(text: string, range: Range): string {
  const version = /^\d+\.\d+\.\d+/.test(text) ? tryParseVersion(text) : undefined;
  const detail = `${JSON.stringify(text)} is not a version. A request names one exactly, such as "1.4.0", or none to follow the lock file.`;
  return version ? formatVersion(version) : fail("Invalid provider version", detail, range);
}

function readVariable(entry: DefinitionReader, name: string, range: Range): Variable {
  entry.allowOnly(["type", "default", "description", ...LAZY_FLAGS]);
  if (RESERVED_VARIABLE_NAMES.includes(name)) entry.refuse("has a name that module blocks keep for themselves");
  const type = entry.text("type");
  const constraint = type === undefined ? { type: dynamicType } : readType(entry, type);
  const refuse = ({ reason }: { reason: string }): never =>
    entry.refuse(`has a default that does not fit its type: ${reason}`);
  return {
    name,
    range,
    constraint,
    description: entry.text("description"),
    default:
      entry.get("default") === undefined
        ? undefined
        : conformValue(entry.value("default"), constraint, undefined, refuse),
    textIsLiteral: type === undefined || isPrimitiveType(constraint.type),
    nullable: true,
    sensitive: entry.flag("sensitive"),
    ephemeral: entry.flag("ephemeral"),
    validations: [],
  };
}

function readType(entry: DefinitionReader, text: string): TypeConstraint {
  try {
    return parseTypeConstraint(parseExpression({ name: "type", text }));
  } catch (cause) {
    return entry.refuse(`has the invalid type ${JSON.stringify(text)}`, ` ${messageOf(cause)}`);
  }
}

function literal(value: Value, range: Range): Expression {
  return { kind: "literal", value, range };
}

/** It only says where the module is. The calls themselves are made as the program runs. */
function readCall(entry: DefinitionReader, name: string, range: Range): ModuleCall {
  entry.allowOnly(["source", "version"]);
  const version = entry.text("version");
  return {
    name,
    range,
    source: literal(stringValue(entry.requiredText("source")), range),
    version: version === undefined ? undefined : literal(stringValue(version), range),
    body: new NativeBody(new Map(), [], range),
    providers: [],
    dependsOn: [],
  };
}
