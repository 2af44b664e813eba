import { gunzipSync, gzipSync } from "node:zlib";
import { fail, type Report, warning } from "../../diagnostics/diagnostic.ts";
import type { Cipher } from "../../state/cipher.ts";
import { unlessThrown } from "../../support/unless-thrown.ts";
import { JsonSyntaxError } from "../../values/json-text.ts";
import { type Keyring, seal } from "./keyring.ts";
import { SET_PASSPHRASE } from "./passphrase.ts";
import { type StoredSecret, StoredSecrets } from "./stored-secrets.ts";

const STATE = "the state";
const SEALED_PLAN = '{"format":"tufa-sealed-plan","version":1,"sealed":"';

type Decrypted = Awaited<ReturnType<Cipher["decrypt"]>>;

/** Seals each secret of a state or a journal record by itself, and leaves the rest readable. */
export class SecretsCipher implements Cipher {
  readonly reformats = true;
  /** Until this is set, what the passphrase at hand does not open stays sealed, so that the rest can be read. */
  mustOpen = false;
  hasSeenSecrets = false;
  private hasLeftSealed = false;

  constructor(
    private readonly keyring: Keyring,
    private readonly report: Report,
    private readonly document = STATE,
  ) {}

  async encrypt(data: Uint8Array): Promise<Buffer> {
    const stored = secretsIn(data);
    const clear = stored?.all.filter(({ isSealed }) => !isSealed) ?? [];
    if (!stored || clear.length === 0) return Buffer.from(data);
    const key = await this.keyring.key("The state holds secrets.");
    for (const secret of clear) secret.exchange(seal(key, secret.text));
    return Buffer.from(stored.format());
  }

  async decrypt(data: Uint8Array): Promise<Decrypted> {
    const stored = secretsIn(data);
    const secrets = stored?.all ?? [];
    const sealed = secrets.filter(({ isSealed }) => isSealed);
    this.hasSeenSecrets ||= secrets.length > 0;
    this.refuseJournalOfSealedState(data);
    for (const secret of sealed) await this.open(secret);
    const wantsSealing = sealed.length < secrets.length && this.keyring.passphrase.isAtHand;
    return {
      data: Buffer.from(stored && sealed.length > 0 ? stored.format() : data),
      outdated: wantsSealing || this.keyring.hasUsedPrevious,
    };
  }

  private async open(secret: StoredSecret): Promise<void> {
    const { keyring, document } = this;
    if (this.mustOpen || (await keyring.canOpen(secret.text, document))) {
      return secret.exchange(await keyring.open(secret.text, document));
    }
    if (this.hasLeftSealed) return;
    this.hasLeftSealed = true;
    const detail = keyring.passphrase.isAtHand
      ? `The passphrase does not open the secrets in ${document}.`
      : `${SET_PASSPHRASE} to read the secrets in ${document}.`;
    this.report(warning("Secrets stay encrypted", detail));
  }

  /** A journal names its snapshots by their opened text, and would be taken for that of another state. */
  private refuseJournalOfSealedState(data: Uint8Array): void {
    if (!this.hasLeftSealed || !Buffer.from(data).toString("utf8", 0, 20).startsWith('{"entries"')) return;
    const detail = `A run is changing ${this.document}, or was interrupted. ${SET_PASSPHRASE} to its passphrase to read it now.`;
    fail("Passphrase required", detail);
  }
}

/** What is not JSON is left for the reader of states to explain. */
function secretsIn(data: Uint8Array): StoredSecrets | undefined {
  try {
    return new StoredSecrets(new TextDecoder().decode(data));
  } catch (cause) {
    if (cause instanceof JsonSyntaxError) return undefined;
    throw cause;
  }
}

/** Seals a saved plan as a whole. The result is compressed too, since that is what tells a plan from a state. */
export class PlanCipher implements Cipher {
  constructor(
    private readonly keyring: Keyring,
    private readonly holdsSecrets: () => Promise<boolean>,
  ) {}

  async encrypt(data: Uint8Array): Promise<Buffer> {
    const plan = Buffer.from(data);
    if (!(await this.holdsSecrets())) return plan;
    const key = await this.keyring.key("The saved plan would hold secrets.");
    return gzipSync(`${SEALED_PLAN}${seal(key, plan.toString("base64"))}"}`);
  }

  async decrypt(stored: Uint8Array): Promise<Decrypted> {
    const text = decompressed(stored);
    if (!text.startsWith(SEALED_PLAN)) return { data: Buffer.from(stored), outdated: false };
    const opened = await this.keyring.open(JSON.parse(text).sealed, "the saved plan");
    return { data: Buffer.from(opened, "base64"), outdated: false };
  }
}

/** What is not a plan is left for the reader of plans to explain. */
function decompressed(data: Uint8Array): string {
  return unlessThrown(() => gunzipSync(data).toString()) ?? "";
}
