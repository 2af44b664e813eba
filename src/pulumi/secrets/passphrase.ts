// Pulumi's passphrase secrets: AES-256-GCM under a key from PBKDF2.
import { createCipheriv, createDecipheriv, createHash, createHmac, pbkdf2 } from "node:crypto";
import { promisify } from "node:util";
import { readUserFile } from "../../config/reader.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import type { Environment } from "../../support/environment.ts";

const ROUNDS = 1_000_000;
const KEY_BYTES = 32;
const SALT_BYTES = 16;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
/** The salt comes with this word encrypted, by which a wrong passphrase is known. */
const CHECK_WORD = "pulumi";

export interface PassphraseSource {
  readonly dir: string;
  readonly env: Environment;
  readonly ask?: (question: { title: string; description: string; secret: boolean }) => Promise<string>;
}

export type Decrypt = (ciphertext: string) => string;

/** The passphrase of a stack, which is asked for once at most. A `salt` is `v1:SALT:v1:NONCE:CIPHERTEXT`. */
export class Passphrase {
  private text: Promise<string> | undefined;
  private readonly keys = new Map<string, Promise<Buffer>>();

  constructor(private readonly source: PassphraseSource) {}

  /** Whether it can be had without a further question. */
  get isAtHand(): boolean {
    const { PULUMI_CONFIG_PASSPHRASE: given, PULUMI_CONFIG_PASSPHRASE_FILE: file } = this.source.env;
    return this.text !== undefined || given !== undefined || Boolean(file);
  }

  async fits(salt: string, document: string): Promise<boolean> {
    return (await this.fittingKey(salt, document)) !== undefined;
  }

  /** `document` names the place of the secrets. */
  async unlock(salt: string, document: string): Promise<Decrypt> {
    const key = await this.requireKey(salt, document);
    return (ciphertext) =>
      decrypt(key, ciphertext) ??
      fail("Cannot decrypt secrets", `A secret in ${document} is damaged, or was encrypted for another stack.`);
  }

  async encrypt(salt: string, document: string, text: string): Promise<string> {
    return encrypt(await this.requireKey(salt, document), text);
  }

  /** A salt for a stack that has none. The same seed gives the same salt. */
  async saltFrom(seed: string, document: string): Promise<string> {
    const bytes = createHash("sha256").update(seed).digest().toString("base64", 0, SALT_BYTES);
    return `v1:${bytes}:${encrypt(await this.key(bytes, document), CHECK_WORD)}`;
  }

  private async requireKey(salt: string, document: string): Promise<Buffer> {
    return (
      (await this.fittingKey(salt, document)) ??
      fail("Incorrect passphrase", `It does not open the secrets in ${document}. Check PULUMI_CONFIG_PASSPHRASE.`)
    );
  }

  private async fittingKey(salt: string, document: string): Promise<Buffer | undefined> {
    const [, bytes = "", check = ""] =
      /^v1:([^:]+):(.+)$/.exec(salt) ??
      fail("Cannot decrypt secrets", `There is no valid salt for the passphrase in ${document}.`);
    const key = await this.key(bytes, document);
    return decrypt(key, check) === CHECK_WORD ? key : undefined;
  }

  private key(bytes: string, document: string): Promise<Buffer> {
    this.text ??= passphraseFor(document, this.source);
    const key =
      this.keys.get(bytes) ??
      this.text.then((text) => promisify(pbkdf2)(text, Buffer.from(bytes, "base64"), ROUNDS, KEY_BYTES, "sha256"));
    this.keys.set(bytes, key);
    return key;
  }
}

async function passphraseFor(document: string, { dir, env, ask }: PassphraseSource): Promise<string> {
  const { PULUMI_CONFIG_PASSPHRASE: given, PULUMI_CONFIG_PASSPHRASE_FILE: file } = env;
  if (given !== undefined) return given;
  if (file) return new TextDecoder().decode(readUserFile(dir, file)).trim();
  const description = `There are secrets in ${document}. Set PULUMI_CONFIG_PASSPHRASE or PULUMI_CONFIG_PASSPHRASE_FILE`;
  if (!ask) fail("Passphrase required", `${description}.`);
  return ask({ title: "Passphrase", description: `${description} to avoid this question.`, secret: true });
}

/** The nonce follows from the text, so that equal texts, and only those, give equal results. */
function encrypt(key: Buffer, text: string): string {
  const nonceKey = createHmac("sha256", key).update("nonce").digest();
  const nonce = createHmac("sha256", nonceKey).update(text).digest().subarray(0, NONCE_BYTES);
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
