import { randomUUID } from "node:crypto";
import path from "node:path";
import { crc32 } from "node:zlib";
import type { BackendHost, BackendType } from "../../backends/backend.ts";
import { explaining } from "../../backends/explain.ts";
import { readIfPresent, replaceFile } from "../../backends/local/files.ts";
import { loadBackendType } from "../../backends/registry.ts";
import { Settings } from "../../backends/settings.ts";
import { rangeOfPath } from "../../config/block-references.ts";
import { decodeBlock } from "../../config/decode-block.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import type { Range } from "../../diagnostics/range.ts";
import type { RootModule } from "../../encryption/methods.ts";
import type { Body } from "../../hcl/body.ts";
import { type BlockSchema, blockType } from "../../providers/schema.ts";
import { coerce, emptyValue } from "../../providers/schema-values.ts";
import { Fields } from "../../state/fields.ts";
import { didYouMean } from "../../support/suggest.ts";
import { identical } from "../../values/equality.ts";
import { ConversionError } from "../../values/errors.ts";
import { impliedFromJson, toJson } from "../../values/json.ts";
import { type Json, parseJson, RawJson, stringifyJson } from "../../values/json-text.ts";
import { fromPlain, type PlainObject } from "../../values/plain.ts";
import { sortKey } from "../../values/sort-key.ts";
import { isMapping, objectValue, stringValue, tupleValue, type Value } from "../../values/value.ts";
import { type Context, dataDir } from "../context.ts";

const SETTINGS_VERSION = 3;

/** All of the configuration that state depends on. */
export type { RootModule };

/** A backend and its arguments, ready to be opened. */
export interface BackendConfig {
  readonly name: string;
  readonly type: BackendType;
  readonly value: Value;
  /** Where the arguments are written, if anywhere. */
  readonly body?: Body;
}

/** What the last `init` settled on. */
export interface SavedBackend {
  readonly name: string;
  /** Of the block alone, without what `-backend-config` added. */
  readonly hash: number;
  load(): Promise<BackendConfig>;
}

/** A backend and a workspace as plain data, for saved plans. It can hold credentials. */
export interface BackendChoice {
  readonly type: string;
  /** JSON text. */
  readonly config: string;
  readonly workspace: string;
}

export async function defaultBackend(): Promise<BackendConfig> {
  const type = await loadBackendType("local");
  return { name: "local", type, value: emptyValue(type.schema) };
}

/** The root module's backend block, evaluated. */
export async function declaredBackend({ module, staticScope }: RootModule): Promise<BackendConfig | undefined> {
  if (!module.backend) return undefined;
  const { type: name, typeRange, range } = module.backend;
  const body = module.backend.bodyIn?.(staticScope) ?? module.backend.body;
  const { type, value } = await decodeArguments(name, (schema) => decodeBlock(body, schema, staticScope), typeRange);
  if (value.hasUnknown) fail("Unknown backend configuration", "Each argument must be known before any plan.", range);
  if (value.deepMarks !== 0) {
    fail(
      "Secret in the backend configuration",
      "These arguments are stored in .terraform and in saved plans, so they cannot be sensitive or ephemeral. Give credentials through the backend's environment variables.",
      range,
    );
  }
  return { name, type, value, body };
}

/** By OpenTofu's schema, or else by Terraform's. If neither fits, the error is OpenTofu's. */
async function decodeArguments(
  name: string,
  decode: (schema: BlockSchema) => Value,
  range?: Range,
): Promise<BackendConfig> {
  const type = await loadBackendType(name, range);
  const failures: unknown[] = [];
  for (const schema of type.terraformSchema ? [type.schema, type.terraformSchema] : [type.schema]) {
    try {
      return { name, type: { ...type, schema }, value: decode(schema) };
    } catch (cause) {
      failures.push(cause);
    }
  }
  throw failures[0];
}

/** As OpenTofu works it out, so that either tool can follow the other's `init`. */
export function backendHash(config: BackendConfig): number {
  return crc32(sortKey(tupleValue([stringValue(config.name), sharedArguments(config)])));
}

/** Less the unset ones that OpenTofu does not have, and would refuse in the saved settings. */
function sharedArguments({ type, value }: BackendConfig): Value {
  if (!type.laterArguments || !isMapping(value)) return value;
  const shared = [...value.entries].filter(
    ([name, given]) => given.kind !== "null" || !type.laterArguments?.includes(name),
  );
  return objectValue(new Map(shared));
}

export function sameBackend(a: BackendConfig, b: BackendConfig): boolean {
  return a.name === b.name && identical(a.value, b.value);
}

function savedBackendFile(context: Context): string {
  return path.join(dataDir(context), "terraform.tfstate");
}

function storedArguments(json: Json, schema: BlockSchema): Value {
  return coerce(impliedFromJson(plainArguments(json)), schema);
}

function plainArguments(json: Json): Json {
  if (!(json instanceof Map)) return json;
  // Terraform lets a cloud block's tags have any type, and so stores them with theirs.
  if (json.size === 2 && Array.isArray(json.get("type"))) return json.get("value") ?? null;
  // Other releases list arguments that this one lacks. Those that are not set do no harm.
  const set = [...json].filter(([, inner]) => inner !== null);
  return new Map(set.map(([key, inner]) => [key, plainArguments(inner)]));
}

export async function readSavedBackend(context: Context): Promise<SavedBackend | undefined> {
  const file = savedBackendFile(context);
  const shown = path.relative(context.dir, file);
  const data = await explaining("Cannot read the backend's settings", shown, readIfPresent(file));
  const saved = data?.length ? backendIn(Fields.parse(data, shown), shown) : undefined;
  const name = saved?.optionalString("type");
  if (!saved || !name) return undefined;
  return {
    name,
    hash: saved.count("hash"),
    load: () => decodeArguments(name, (schema) => saved.converted("config", (json) => storedArguments(json, schema))),
  };
}

function backendIn(document: Fields, name: string): Fields | undefined {
  const version = document.count("version");
  if (version <= SETTINGS_VERSION) return document.optionalObject("backend");
  return fail(
    "Unsupported backend settings",
    `${name} has format ${version}, and Tufa reads format ${SETTINGS_VERSION}. Use the release that wrote it, or move it away and run tufa init.`,
  );
}

/** Without a configuration, it records that state is local again. */
export async function saveBackend(context: Context, saved?: { config: BackendConfig; hash: number }): Promise<void> {
  const backend = saved && {
    type: saved.config.name,
    config: new RawJson(argumentsText(saved.config)),
    hash: saved.hash,
  };
  const modules = [{ path: ["root"], outputs: {}, resources: {}, depends_on: [] }];
  const text = stringifyJson({ version: SETTINGS_VERSION, serial: 1, lineage: randomUUID(), backend, modules });
  const file = savedBackendFile(context);
  await explaining("Cannot save the backend's settings", file, replaceFile(file, `${text}\n`));
}

function argumentsText(config: BackendConfig): string {
  const { schema } = config.type;
  const value = sharedArguments(config);
  const attributes = new Map([...schema.attributes].filter(([name]) => !isMapping(value) || value.entries.has(name)));
  return toJson(value, blockType({ ...schema, attributes }));
}

export function toChoice(config: BackendConfig, workspace: string): BackendChoice {
  return { type: config.name, config: argumentsText(config), workspace };
}

export function fromChoice({ type, config }: BackendChoice): Promise<BackendConfig> {
  return decodeArguments(type, (schema) => storedArguments(parseJson(config), schema));
}

/** The backend that `init` set up, provided that the configuration still asks for it. */
export async function initializedBackend(context: Context, root: RootModule): Promise<BackendConfig> {
  if (context.backendConfig) return withArguments(await declaredBackend(root), context.backendConfig);
  const [declared, saved] = [await declaredBackend(root), await readSavedBackend(context)];
  const needsInit = (
    reason: string,
    flags = " with -migrate-state to move the state, or -reconfigure to leave it",
  ): never =>
    fail("Backend initialization required", `${reason} Run \`tufa init\`${flags}.`, root.module.backend?.range);
  if (!saved) return declared ? needsInit(`The "${declared.name}" backend is not set up yet.`, "") : defaultBackend();
  if (!declared) return needsInit(`The "${saved.name}" backend is no longer in the configuration.`);
  if (declared.name !== saved.name) needsInit(`The backend has changed from "${saved.name}" to "${declared.name}".`);
  const config = await saved.load();
  const unchanged = backendHash(declared) === saved.hash || sameBackend(declared, config);
  return unchanged ? { ...config, body: declared.body } : needsInit("The backend's arguments have changed.");
}

function withArguments(declared: BackendConfig | undefined, given: PlainObject): BackendConfig {
  if (!declared)
    fail("Missing backend block", "backendConfig completes the root module's backend, and it declares none.");
  const { name: backend, type, value } = declared;
  const entries = new Map(isMapping(value) ? value.entries : []);
  for (const [name, data] of Object.entries(given)) {
    if (!entries.has(name)) {
      fail(
        "Invalid backend argument",
        `The ${backend} backend has no argument "${name}".${didYouMean(name, entries.keys())}`,
      );
    }
    entries.set(name, fromPlain(data));
  }
  try {
    return { ...declared, value: coerce(objectValue(entries), type.schema) };
  } catch (cause) {
    if (!(cause instanceof ConversionError)) throw cause;
    return fail("Invalid backend argument", `In backendConfig, ${cause.describe()}.`);
  }
}

export function settingsOf(context: Context, { name, value, body }: BackendConfig): Settings {
  const locate = (argument: string): Range | undefined => body && rangeOfPath(body, [argument]);
  return new Settings(value, context, { owner: `the ${name} backend`, locate });
}

/** The host of the backend that `init` set up, if that is HCP Terraform or its like. */
export async function savedBackendHost(context: Context): Promise<BackendHost | undefined> {
  const config = await (await readSavedBackend(context))?.load();
  return config?.type.hostOf?.(settingsOf(context, config));
}
