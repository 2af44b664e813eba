import path from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { replaceFile } from "../../backends/local/files.ts";
import { ignoreFailure } from "../../diagnostics/causes.ts";
import { fail, messageOf } from "../../diagnostics/diagnostic.ts";
import { loadEncryption } from "../../encryption/encryption.ts";
import { isEncrypted } from "../../encryption/envelope.ts";
import { decodeFile } from "../../support/text.ts";
import { unlessThrown } from "../../support/unless-thrown.ts";
import { type LoadOptions, loadConfig, loadRoot } from "../config.ts";
import type { Context } from "../context.ts";
import { type GivenFile, readGivenFile } from "../given-file.ts";
import type { SavedPlan } from "./plan.ts";
import { formatPlan, parsePlan, type StoredPlan } from "./plan-format.ts";
import { adoptPlan } from "./plan-secrets.ts";
import { isWithdrawn, refuseWithdrawn, withdrawPlan } from "./withdrawal.ts";

type ReadOptions = Pick<LoadOptions, "variables">;

const GZIP_MAGIC = "\x1f\x8b";
const ZIP_MAGIC = "PK";

const magicOf = (bytes: Buffer): string => bytes.toString("latin1", 0, 2);

export async function writePlanFile(context: Context, name: string, saved: SavedPlan): Promise<void> {
  const { plan: cipher } = await loadEncryption(context, saved.config);
  const bytes = await cipher.encrypt(gzipSync(formatPlan(saved), { level: 1 }));
  const file = path.resolve(context.dir, name);
  await replaceFile(file, bytes).catch((cause: unknown) =>
    fail("Failed to write plan file", `${name}: ${messageOf(cause)}.`),
  );
  if (!saved.plan.errored) context.lateDeclarations?.onFirst((problem) => withdrawPlan(file, bytes, problem));
}

export async function readPlanFile(context: Context, name: string, options: ReadOptions = {}): Promise<SavedPlan> {
  return readPlan(context, await readGivenFile(context, name, `Failed to load "${name}" as a plan file`), options);
}

export async function readPlan(context: Context, { name, data }: GivenFile, options: ReadOptions): Promise<SavedPlan> {
  refuseWithdrawn({ name, data });
  return withConfig(context, parsePlan(decompress(await decrypted(context, data, options), name), name), options);
}

/** Loads the configuration that the plan was made from. */
export async function withConfig(context: Context, stored: StoredPlan, options: ReadOptions): Promise<SavedPlan> {
  const { snapshot, variables: values, backend } = stored;
  const quiet = { ...context, report: () => undefined };
  const { root } = await loadConfig(quiet, { ...options, snapshot, values, workspaceName: backend.workspace });
  adoptPlan(context.session.secrets, stored.plan);
  return { ...stored, config: root };
}

/** Tells a plan, whoever made it, from a state file. That takes no key: an encrypted state shows its lineage. */
export function isPlan({ name, data }: GivenFile): boolean {
  if (isWithdrawn({ name, data })) return true;
  return isEncrypted(data) ? !decodeFile(data).includes('"lineage"') : [GZIP_MAGIC, ZIP_MAGIC].includes(magicOf(data));
}

/** The key comes from the configuration on disk, which a plan that is not encrypted can do without. */
async function decrypted(context: Context, bytes: Buffer, options: ReadOptions): Promise<Buffer> {
  const loading = loadRoot(context, options);
  const root = isEncrypted(bytes) ? await loading : await loading.catch(ignoreFailure);
  return (await (await loadEncryption(context, root)).plan.decrypt(bytes)).data;
}

function decompress(bytes: Buffer, name: string): Buffer {
  const summary = `Failed to load "${name}" as a plan file`;
  if (magicOf(bytes) === ZIP_MAGIC)
    fail(summary, "It was saved by OpenTofu or Terraform. Make the plan again with tufa plan.");
  return unlessThrown(() => gunzipSync(bytes)) ?? fail(summary, "It is not a saved plan, or it is damaged.");
}
