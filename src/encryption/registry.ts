import { fail } from "../diagnostics/diagnostic.ts";
import type { Block } from "../hcl/body.ts";
import { didYouMean } from "../support/suggest.ts";
import type { KeyProviderType } from "./key-provider.ts";
import type { MethodType } from "./method.ts";

const KEY_PROVIDERS = new Map<string, () => Promise<{ keyProviderType: KeyProviderType }>>([
  ["aws_kms", () => import("./aws-kms.ts")],
  ["azure_vault", () => import("./azure-vault.ts")],
  ["external", () => import("./external.ts")],
  ["gcp_kms", () => import("./gcp-kms.ts")],
  ["openbao", () => import("./openbao.ts")],
  ["pbkdf2", () => import("./pbkdf2.ts")],
]);

const METHODS = new Map<string, () => Promise<{ methodType: MethodType }>>([
  ["aes_gcm", () => import("./aes-gcm.ts")],
  ["external", () => import("./external.ts")],
]);

export async function loadKeyProviderType(block: Block): Promise<KeyProviderType> {
  const load = KEY_PROVIDERS.get(block.labels[0] ?? "") ?? unknown("key provider", block, [...KEY_PROVIDERS.keys()]);
  return (await load()).keyProviderType;
}

/** Undefined for `unencrypted`. */
export async function loadMethodType(block: Block): Promise<MethodType | undefined> {
  const [name = ""] = block.labels;
  if (name === "unencrypted") return undefined;
  const load = METHODS.get(name) ?? unknown("encryption method", block, [...METHODS.keys(), "unencrypted"]);
  return (await load()).methodType;
}

function unknown(kind: string, { labels: [name = ""], range }: Block, known: readonly string[]): never {
  return fail(
    `Unsupported ${kind}`,
    `Tufa has ${known.join(", ")}, but not "${name}".${didYouMean(name, known)}`,
    range,
  );
}
