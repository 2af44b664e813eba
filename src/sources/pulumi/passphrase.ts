// Pulumi's passphrase secrets: AES-256-GCM under a key from PBKDF2.
import { createDecipheriv, pbkdf2 } from "node:crypto";
import { promisify } from "node:util";
import { readUserFile } from "../../config/reader.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import type { Environment } from "../../providers/environment.ts";

const ROUNDS = 1_000_000;
const KEY_BYTES = 32;
const TAG_BYTES = 16;
/** The salt comes with this word encrypted, by which a wrong passphrase is known. */
const CHECK_WORD = "pulumi";

export interface PassphraseSource {
  readonly dir: string;
  readonly env: Environment;
  readonly ask?: (question: { title: string; description: string; secret: boolean }) => Promise<string>;
}

export type Decrypt = (ciphertext: string) => string;

/** `state` is `v1:SALT:v1:NONCE:CIPHERTEXT`, from the file that `document` names. */
export async function unlock(state: string, document: string, source: PassphraseSource): Promise<Decrypt> {
  const [, salt = "", check = ""] =
    /^v1:([^:]+):(.+)$/.exec(state) ??
    fail("Cannot decrypt secrets", `${document} has secrets, but no valid salt for their passphrase.`);
  const passphrase = await passphraseFor(document, source);
  const key = await promisify(pbkdf2)(passphrase, Buffer.from(salt, "base64"), ROUNDS, KEY_BYTES, "sha256");
  if (decrypt(key, check) !== CHECK_WORD) {
    fail("Incorrect passphrase", `It does not open the secrets in ${document}. Check PULUMI_CONFIG_PASSPHRASE.`);
  }
  return (ciphertext) =>
    decrypt(key, ciphertext) ??
    fail("Cannot decrypt secrets", `A secret in ${document} is damaged, or was encrypted for another stack.`);
}

async function passphraseFor(document: string, { dir, env, ask }: PassphraseSource): Promise<string> {
  const { PULUMI_CONFIG_PASSPHRASE: given, PULUMI_CONFIG_PASSPHRASE_FILE: file } = env;
  if (given !== undefined) return given;
  if (file) return new TextDecoder().decode(readUserFile(dir, file)).trim();
  const description = `${document} has secrets. Set PULUMI_CONFIG_PASSPHRASE or PULUMI_CONFIG_PASSPHRASE_FILE`;
  if (!ask) fail("Passphrase required", `${description}.`);
  return ask({ title: "Passphrase", description: `${description} to avoid this question.`, secret: true });
}

function decrypt(key: Buffer, text: string): string | undefined {
  const [version, nonce = "", body = ""] = text.split(":");
  if (version !== "v1") return undefined;
  try {
    const sealed = Buffer.from(body, "base64");
    const decipher = createDecipheriv("aes-256-gcm", key, Buffer.from(nonce, "base64"), { authTagLength: TAG_BYTES });
    decipher.setAuthTag(sealed.subarray(-TAG_BYTES));
    return Buffer.concat([decipher.update(sealed.subarray(0, -TAG_BYTES)), decipher.final()]).toString();
  } catch {
    return undefined;
  }
}
