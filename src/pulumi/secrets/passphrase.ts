// Pulumi's passphrase secrets: AES-256-GCM under a key from PBKDF2.

import { createCipheriv, createDecipheriv, pbkdf2, randomBytes } from "node:crypto";
import { promisify } from "node:util";
import { readUserFile } from "../../config/reader.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import type { Environment } from "../../support/environment.ts";
import { onceEach } from "../../support/memoize.ts";
import { decodeFile } from "../../support/text.ts";

const ROUNDS = 1_000_000;
const KEY_BYTES = 32;
const SALT_BYTES = 8;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
/** The salt comes with this word encrypted, by which a wrong passphrase is known. */
const CHECK_WORD = "pulumi";

export const SET_PASSPHRASE = "Set PULUMI_CONFIG_PASSPHRASE or PULUMI_CONFIG_PASSPHRASE_FILE";

export interface PassphraseSource {
  readonly dir: string;
  readonly env: Environment;
  readonly ask?: (question: { title: string; description: string; secret: boolean }) => Promise<string>;
}

/** What a passphrase gives with one `salt`, which is `v1:SALT:v1:NONCE:CIPHERTEXT`. */
export class SecretsKey {
  constructor(
    readonly salt: string,
    private readonly key: Buffer,
  ) {}

  encrypt(text: string): string {
    return encrypt(this.key, text);
  }

  /** `document` names the place of the secret. */
  decrypt(ciphertext: string, document: string): string {
    return (
      decrypt(this.key, ciphertext) ??
      fail("Cannot decrypt secrets", `A secret in ${document} is damaged, or was encrypted for another stack.`)
    );
  }
}

/** The passphrase of a stack, which is asked for once at most. Each `document` names the place of the secrets. */
export class Passphrase {
  private text: Promise<string> | undefined;
  private readonly derive = onceEach(async (salt: string): Promise<Buffer> => {
    return promisify(pbkdf2)((await this.text) ?? "", Buffer.from(salt, "base64"), ROUNDS, KEY_BYTES, "sha256");
  });

  constructor(private readonly source: PassphraseSource) {}

  /** Whether it can be had without a further question. */
  get isAtHand(): boolean {
    const { PULUMI_CONFIG_PASSPHRASE: given, PULUMI_CONFIG_PASSPHRASE_FILE: file } = this.source.env;
    return this.text !== undefined || given !== undefined || Boolean(file);
  }

  async unlock(salt: string, document: string): Promise<SecretsKey> {
    return (
      (await this.tryUnlock(salt, document)) ??
      fail("Incorrect passphrase", `It does not open the secrets in ${document}. Check PULUMI_CONFIG_PASSPHRASE.`)
    );
  }

  /** Nothing if the salt was made with another passphrase. */
  async tryUnlock(salt: string, document: string): Promise<SecretsKey | undefined> {
    const [, bytes = "", check = ""] =
      /^v1:([^:]+):(.+)$/.exec(salt) ??
      fail("Cannot decrypt secrets", `There is no valid salt for the passphrase in ${document}.`);
    const key = await this.keyFor(bytes, document);
    return decrypt(key, check) === CHECK_WORD ? new SecretsKey(salt, key) : undefined;
  }

  async newKey(document: string): Promise<SecretsKey> {
    const bytes = randomBytes(SALT_BYTES).toString("base64");
    const key = await this.keyFor(bytes, document);
    return new SecretsKey(`v1:${bytes}:${encrypt(key, CHECK_WORD)}`, key);
  }

  private keyFor(salt: string, document: string): Promise<Buffer> {
    this.text ??= passphraseFor(document, this.source);
    return this.derive(salt);
  }
}

async function passphraseFor(document: string, { dir, env, ask }: PassphraseSource): Promise<string> {
  const { PULUMI_CONFIG_PASSPHRASE: given, PULUMI_CONFIG_PASSPHRASE_FILE: file } = env;
  if (given !== undefined) return given;
  if (file) return decodeFile(readUserFile(dir, file)).trim();
  const description = `There are secrets in ${document}. ${SET_PASSPHRASE}`;
  if (!ask) fail("Passphrase required", `${description}.`);
  return ask({ title: "Passphrase", description: `${description} to avoid this question.`, secret: true });
}

function encrypt(key: Buffer, text: string): string {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv("aes-256-gcm", key, nonce, { authTagLength: TAG_BYTES });
  const sealed = Buffer.concat([cipher.update(text), cipher.final(), cipher.getAuthTag()]);
  return `v1:${nonce.toString("base64")}:${sealed.toString("base64")}`;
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
