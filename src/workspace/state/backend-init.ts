import type { Backend } from "../../backends/backend.ts";
import { explaining } from "../../backends/explain.ts";
import { decodeBlock } from "../../config/decode-block.ts";
import { readUserFile } from "../../config/reader.ts";
import { fail, warning } from "../../diagnostics/diagnostic.ts";
import { loadEncryption } from "../../encryption/encryption.ts";
import { evaluate } from "../../expressions/evaluate.ts";
import { constantScope, type Scope } from "../../expressions/scope.ts";
import { parseExpression, parseFile } from "../../hcl/parse.ts";
import { decodeSource } from "../../hcl/source.ts";
import { attributeConstraint } from "../../providers/schema-values.ts";
import { didYouMean } from "../../support/suggest.ts";
import { convert } from "../../values/convert.ts";
import { ConversionError } from "../../values/errors.ts";
import { objectValue, stringValue, type Value } from "../../values/value.ts";
import { entriesOf } from "../../values/walk.ts";
import type { Context } from "../context.ts";
import {
  type BackendConfig,
  backendHash,
  declaredBackend,
  defaultBackend,
  type RootModule,
  readSavedBackend,
  sameBackend,
  saveBackend,
} from "./backend-config.ts";
import { type MigrationOptions, migrateState } from "./backend-migration.ts";
import { standingWorkspace, workspaceNames } from "./backend-store.ts";
import { withBackend } from "./open-backend.ts";
import { currentWorkspace, imposedWorkspace, rememberWorkspace } from "./workspace-name.ts";

export interface BackendInitOptions extends MigrationOptions {
  /** Each is `name=value` or the path of a file of arguments. The last one wins. */
  readonly backendConfig?: readonly string[];
  /** Forgets the earlier backend, and leaves its state where it is. */
  readonly reconfigure?: boolean;
  readonly migrateState?: boolean;
  readonly onMessage?: (line: string) => void;
}

/** Sets up the configured backend for later commands, moving the state to it where that is asked for. */
export async function initBackend(context: Context, root: RootModule, options: BackendInitOptions = {}): Promise<void> {
  const { backendConfig: overrides = [], reconfigure = false } = options;
  const mayMigrate = options.migrateState || options.forceCopy;
  if (reconfigure && options.migrateState) {
    fail("Conflicting flags", "-migrate-state moves the state and -reconfigure leaves it. Give only one of them.");
  }
  const { state: cipher } = await loadEncryption(context, root);
  await cipher.prepare();
  const declared = await declaredBackend(root);
  const saved = reconfigure ? undefined : await readSavedBackend(context);
  if (!declared && overrides.length > 0) {
    context.report(warning("Missing backend block", "-backend-config has no effect without a backend block."));
  }
  if (!declared && !saved) return reconfigure ? saveBackend(context) : undefined;

  const previous = await saved?.load();
  const hash = declared && backendHash(declared);
  const remembered = hash === saved?.hash && overrides.length === 0 ? previous : undefined;
  const next = declared && (remembered ?? (await completed(context, declared, overrides, root.staticScope)));
  const changed = !(previous && next && sameBackend(previous, next));
  if (changed && previous && !mayMigrate) {
    fail(
      "Backend configuration changed",
      "Run `tufa init -migrate-state` to copy the state to the new place, or `tufa init -reconfigure` to leave it behind.",
      root.module.backend?.range,
    );
  }

  await withBackend(context, next ?? (await defaultBackend()), async (to) => {
    if (changed) {
      const migration = { ...options, cipher, to, emptySource: !previous };
      await withBackend(context, previous ?? (await defaultBackend()), (from) =>
        migrateState(context, from, migration),
      );
    }
    await explaining("Cannot create the workspace", "The backend failed", Promise.resolve(to.initialize?.()));
    await selectExistingWorkspace(context, to);
  });
  await saveBackend(context, next && { config: next, hash: hash ?? 0 });
  if (changed) options.onMessage?.(`Successfully configured the backend "${next?.name ?? "local"}"!`);
}

/** The block's arguments, with those from flags and those that have to be asked for. */
async function completed(
  context: Context,
  declared: BackendConfig,
  overrides: readonly string[],
  scope: Scope,
): Promise<BackendConfig> {
  const entries = new Map(entriesOf(declared.value));
  for (const override of overrides) {
    const equals = override.indexOf("=");
    const given =
      equals < 0
        ? argumentsInFile(context, declared, override, scope)
        : [argumentFromText(declared, override.slice(0, equals).trim(), override.slice(equals + 1))];
    for (const [name, value] of given) entries.set(name, value);
  }
  for (const name of declared.type.required ?? []) {
    if (entries.get(name)?.kind !== "null" || !context.ask) continue;
    const answer = await context.ask({ title: name, description: `The ${declared.name} backend needs this argument.` });
    entries.set(name, stringValue(answer));
  }
  return { ...declared, value: objectValue(entries) };
}

function argumentsInFile(context: Context, { type }: BackendConfig, file: string, scope: Scope): [string, Value][] {
  if (file === "") return [];
  const body = parseFile(decodeSource(file, readUserFile(context.dir, file), true));
  const value = decodeBlock(body, type.schema, scope);
  if (value.deepMarks !== 0 || value.hasUnknown) {
    fail("Invalid backend argument", "Arguments must be known, and neither sensitive nor ephemeral.", body.range);
  }
  const blockTypes = Object.fromEntries([...type.schema.blocks.keys()].map((name) => [name, []]));
  const { attributes, blocks } = body.content(
    { attributes: [...type.schema.attributes.keys()], blocks: blockTypes },
    context.report,
  );
  return [...entriesOf(value)].filter(([name]) => attributes.has(name) || blocks.some((block) => block.type === name));
}

function argumentFromText({ name: backend, type }: BackendConfig, name: string, text: string): [string, Value] {
  const { attributes } = type.schema;
  const attribute =
    attributes.get(name) ??
    fail(
      "Invalid backend argument",
      `The ${backend} backend has no argument "${name}".${didYouMean(name, attributes.keys())}`,
    );
  const isPrimitive = ["string", "number", "bool"].includes(attribute.type.kind);
  const file = { name: `-backend-config=${name}`, text };
  try {
    const value = isPrimitive ? stringValue(text) : evaluate(parseExpression(file), constantScope());
    return [name, convert(value, attributeConstraint(attribute))];
  } catch (cause) {
    if (!(cause instanceof ConversionError)) throw cause;
    return fail("Invalid backend argument", `In -backend-config, ${cause.describe(name)}.`);
  }
}

/** Listing also proves that the backend can be reached. */
async function selectExistingWorkspace(context: Context, backend: Backend): Promise<void> {
  const names = await workspaceNames(backend);
  const current = currentWorkspace(context);
  if (names.includes(current) || context.workspaceName) return;
  const title = `The selected workspace, "${current}", does not exist in this backend.`;
  if (imposedWorkspace(context)) {
    // Where workspaces are in use, an unknown one is more likely misspelt than new.
    if (names.every((name) => name === standingWorkspace(backend))) return;
    fail("No such workspace", `${title}${didYouMean(current, names)} To create it, run \`tufa workspace new\`.`);
  }
  // The backend has to be set up before `workspace new` can make the first.
  if (names.length === 0) return;
  const choices = names.map((name, index) => `${index + 1}. ${name}`).join("\n");
  const answer =
    names.length === 1 ? "1" : await context.ask?.({ title, description: `Choose one by number:\n${choices}` });
  const chosen = names[Number(answer) - 1];
  rememberWorkspace(context, chosen ?? fail("No such workspace", `${title} Choose one with TF_WORKSPACE:\n${choices}`));
}
