import { fail } from "../../diagnostics/diagnostic.ts";
import { Passphrase, type PassphraseSource, SET_PASSPHRASE, type SecretsKey } from "./passphrase.ts";

/** The salt in a stack's file, with that file's name. */
export interface StackSalt {
  readonly salt: string;
  readonly document: string;
}

/** The keys to the secrets that Tufa stores for a stack. A sealed text is the salt, a space and the ciphertext. */
export class Keyring {
  readonly passphrase: Passphrase;
  /** Something has been opened with the previous passphrase, and should be sealed anew. */
  hasUsedPrevious = false;
  private readonly previous: Passphrase | undefined;
  private opening: SecretsKey | undefined;
  private sealing: Promise<SecretsKey> | undefined;

  constructor(
    source: PassphraseSource,
    private readonly stackSalt: () => StackSalt | undefined = () => undefined,
  ) {
    this.passphrase = new Passphrase(source);
    const { TUFA_PREVIOUS_PASSPHRASE: previous } = source.env;
    this.previous =
      previous === undefined
        ? undefined
        : new Passphrase({ dir: source.dir, env: { PULUMI_CONFIG_PASSPHRASE: previous } });
  }

  /** The key to seal with. `problem` says what there is to keep secret, for when there is no passphrase. */
  async key(problem: string): Promise<SecretsKey> {
    const own = this.sealing ? undefined : this.stackSalt();
    // A passphrase that is typed in can be checked only against a salt, and a slip would lock the state for good.
    if (!this.sealing && !own && !this.passphrase.isAtHand) {
      const remedy = `${SET_PASSPHRASE} to a passphrase to encrypt secrets with, or configure state and plan encryption.`;
      fail("Passphrase required", `${problem} ${remedy}`);
    }
    this.sealing ??= own ? this.passphrase.unlock(own.salt, own.document) : this.keyWithoutStackSalt();
    return this.sealing;
  }

  /** Asks for the passphrase if need be, and fails unless it fits. */
  async open(sealed: string, document: string): Promise<string> {
    const [salt = "", ciphertext = ""] = sealed.split(" ");
    const key = (await this.find(salt, document)) ?? (await this.passphrase.unlock(salt, document));
    return key.decrypt(ciphertext, document);
  }

  /** Without asking. */
  async canOpen(sealed: string, document: string): Promise<boolean> {
    const [salt = ""] = sealed.split(" ");
    return this.passphrase.isAtHand && (await this.find(salt, document)) !== undefined;
  }

  private async find(salt: string, document: string): Promise<SecretsKey | undefined> {
    const current = await this.passphrase.tryUnlock(salt, document);
    this.opening ??= current;
    if (current) return current;
    const previous = await this.previous?.tryUnlock(salt, document);
    this.hasUsedPrevious ||= previous !== undefined;
    return previous;
  }

  private async keyWithoutStackSalt(): Promise<SecretsKey> {
    return this.opening ?? this.passphrase.newKey("the state");
  }
}

export function seal(key: SecretsKey, text: string): string {
  return `${key.salt} ${key.encrypt(text)}`;
}
