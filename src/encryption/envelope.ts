import { createCipheriv, createDecipheriv, randomBytes } from "node:crypto";
import { fail } from "../diagnostics/diagnostic.ts";
import type { Cipher } from "../state/cipher.ts";
import type { KeyMetadata, KeyProvider } from "./key-provider.ts";

export type Method =
  | { readonly kind: "unencrypted" }
  | { readonly kind: "aes_gcm"; readonly keys: KeyProvider; readonly additionalData?: Buffer };

interface Envelope {
  readonly meta: KeyMetadata | null;
  readonly encrypted_data: string;
  readonly encryption_version: string;
}

const ENVELOPE_VERSION = "v0";
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const ALGORITHMS = new Map([
  [16, "aes-128-gcm"],
  [24, "aes-192-gcm"],
  [32, "aes-256-gcm"],
] as const);

/** Encrypts with the first of its methods and decrypts with any of them. By default it changes nothing. */
export class EnvelopeCipher implements Cipher {
  /** `subject` is for messages: "state" or "plan". */
  constructor(
    private readonly subject: string,
    private readonly methods: readonly Method[] = [{ kind: "unencrypted" }],
  ) {}

  /** Fetches the key, so that a fault in it shows before there is anything to lose. */
  async prepare(): Promise<void> {
    await this.encrypt(Buffer.alloc(0));
  }

  async encrypt(data: Uint8Array, publicFields: object = {}): Promise<Buffer> {
    const [method] = this.methods;
    if (method?.kind !== "aes_gcm") return asBuffer(data);
    const { key, metadata } = await method.keys.encryptionKey();
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(algorithmFor(key), key, nonce);
    if (method.additionalData) cipher.setAAD(method.additionalData);
    const sealed = Buffer.concat([nonce, cipher.update(data), cipher.final(), cipher.getAuthTag()]);
    const envelope: Envelope = {
      meta: metadata,
      encrypted_data: sealed.toString("base64"),
      encryption_version: ENVELOPE_VERSION,
    };
    return Buffer.from(JSON.stringify({ ...publicFields, ...envelope }));
  }

  async decrypt(stored: Uint8Array): Promise<{ data: Buffer; outdated: boolean }> {
    const envelope = readEnvelope(stored);
    if (envelope && envelope.encryption_version !== ENVELOPE_VERSION) {
      fail(
        "Unsupported encryption format",
        `The ${this.subject} is encrypted in format "${envelope.encryption_version}", which needs a newer release.`,
      );
    }
    for (const [index, method] of this.methods.entries()) {
      const data = await attempt(method, envelope, stored);
      if (data) return { data, outdated: index > 0 };
    }
    return fail(`Cannot decrypt the ${this.subject}`, this.explainFailure(envelope));
  }

  private explainFailure(envelope: Envelope | undefined): string {
    const subject = this.subject;
    if (!envelope) {
      return `The ${subject} is not encrypted, but the configuration expects it to be. To start encrypting it, add a fallback block that names an "unencrypted" method.`;
    }
    if (this.methods.every((method) => method.kind === "unencrypted")) {
      return `The ${subject} is encrypted, and no method to decrypt it is configured. Give one in an encryption block or in TF_ENCRYPTION.`;
    }
    const providers = Object.keys(envelope.meta ?? {}).join(", ");
    return `No configured method opens the ${subject}: the passphrase or key is wrong, or the data is damaged. It was encrypted with ${providers}.`;
  }
}

export function isEncrypted(data: Uint8Array): boolean {
  return readEnvelope(data) !== undefined;
}

function asBuffer(data: Uint8Array): Buffer {
  return Buffer.from(data.buffer, data.byteOffset, data.byteLength);
}

function readEnvelope(data: Uint8Array): Envelope | undefined {
  if (!asBuffer(data).includes('"encryption_version"')) return undefined;
  try {
    const parsed = JSON.parse(new TextDecoder().decode(data));
    const complete = typeof parsed.encryption_version === "string" && typeof parsed.encrypted_data === "string";
    return complete ? parsed : undefined;
  } catch {
    return undefined;
  }
}

function algorithmFor(key: Buffer): "aes-128-gcm" | "aes-192-gcm" | "aes-256-gcm" {
  const match = [...ALGORITHMS].find(([length]) => length === key.length);
  return match?.[1] ?? fail("Invalid encryption key", `aes_gcm needs a key of 16, 24 or 32 bytes, not ${key.length}.`);
}

async function attempt(
  method: Method,
  envelope: Envelope | undefined,
  stored: Uint8Array,
): Promise<Buffer | undefined> {
  if (method.kind === "unencrypted") return envelope ? undefined : asBuffer(stored);
  const key = envelope && (await method.keys.decryptionKey(envelope.meta ?? {}));
  if (!key) return undefined;
  const algorithm = algorithmFor(key);
  const sealed = Buffer.from(envelope.encrypted_data, "base64");
  try {
    const decipher = createDecipheriv(algorithm, key, sealed.subarray(0, NONCE_BYTES), { authTagLength: TAG_BYTES });
    if (method.additionalData) decipher.setAAD(method.additionalData);
    decipher.setAuthTag(sealed.subarray(-TAG_BYTES));
    return Buffer.concat([decipher.update(sealed.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]);
  } catch {
    return undefined;
  }
}
