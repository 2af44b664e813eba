import { fail, TufaError } from "../diagnostics/diagnostic.ts";
import type { Cipher } from "../state/cipher.ts";
import { decodeFile } from "../support/text.ts";
import type { KeyMetadata } from "./key-provider.ts";
import type { EncryptionMethod } from "./method.ts";

interface Envelope {
  readonly meta: KeyMetadata | null;
  readonly encrypted_data: string;
  readonly encryption_version: string;
}

const ENVELOPE_VERSION = "v0";
const UNENCRYPTED: EncryptionMethod = {};

/** Encrypts with the first of its methods and decrypts with any of them. By default it changes nothing. */
export class EnvelopeCipher implements Cipher {
  /** `subject` is for messages: "state" or "plan". `otherwise` takes the place of the method "unencrypted". */
  constructor(
    private readonly subject: string,
    private readonly methods: readonly EncryptionMethod[] = [UNENCRYPTED],
    private readonly otherwise?: Cipher,
  ) {}

  get encrypts(): boolean {
    return this.methods[0]?.algorithm !== undefined;
  }

  get reformats(): boolean {
    return this.otherwise?.reformats === true;
  }

  /** Fetches the key, so that a fault in it shows before there is anything to lose. */
  async prepare(): Promise<void> {
    await this.encrypt(Buffer.from("{}"));
  }

  async encrypt(data: Uint8Array, publicFields: object = {}): Promise<Buffer> {
    const { algorithm, keys } = this.methods[0] ?? UNENCRYPTED;
    if (!algorithm) return this.otherwise?.encrypt(data) ?? asBuffer(data);
    const { key, metadata = {} } = (await keys?.encryptionKey()) ?? {};
    const sealed = await algorithm.encrypt(data, key);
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
    let firstFailure: TufaError | undefined;
    for (const [index, method] of this.methods.entries()) {
      try {
        const data = await attempt(method, envelope, stored);
        if (!data) continue;
        // A document that was encrypted whole may still hold what was sealed before that.
        const opened = await this.otherwise?.decrypt(data);
        const isStale = !this.methods[0]?.algorithm && opened?.outdated === true;
        return { data: opened?.data ?? data, outdated: index > 0 || isStale };
      } catch (cause) {
        // A service or a program refuses what another key encrypted, and a fallback may have that key.
        if (!(cause instanceof TufaError)) throw cause;
        firstFailure ??= cause;
      }
    }
    if (firstFailure) throw firstFailure;
    return fail(`Cannot decrypt the ${this.subject}`, this.explainFailure(envelope));
  }

  /** For a file that a user hands over, which need not be encrypted even where the stored one must be. */
  async openGiven(data: Uint8Array): Promise<Uint8Array> {
    const cipher = isEncrypted(data) ? this : this.otherwise;
    return (await cipher?.decrypt(data))?.data ?? data;
  }

  private explainFailure(envelope: Envelope | undefined): string {
    const subject = this.subject;
    if (!envelope) {
      return `The ${subject} is not encrypted, but the configuration expects it to be. To start encrypting it, add a fallback block that names an "unencrypted" method.`;
    }
    if (this.methods.every((method) => !method.algorithm)) {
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
  const text = decodeFile(data);
  if (!text.includes('"encryption_version"')) return undefined;
  try {
    const parsed = JSON.parse(text);
    const complete = typeof parsed.encryption_version === "string" && typeof parsed.encrypted_data === "string";
    return complete ? parsed : undefined;
  } catch {
    return undefined;
  }
}

async function attempt(
  { algorithm, keys }: EncryptionMethod,
  envelope: Envelope | undefined,
  stored: Uint8Array,
): Promise<Buffer | undefined> {
  if (!algorithm) return envelope ? undefined : asBuffer(stored);
  if (!envelope) return undefined;
  const key = await keys?.decryptionKey(envelope.meta ?? {});
  return keys && !key ? undefined : algorithm.decrypt(Buffer.from(envelope.encrypted_data, "base64"), key);
}
