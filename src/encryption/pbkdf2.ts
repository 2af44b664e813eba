import { pbkdf2, randomBytes } from "node:crypto";
import { promisify } from "node:util";
import { type KeyProvider, type KeyProviderType, type KeySource, MAX_KEY_BYTES } from "./key-provider.ts";

const MIN_PASSPHRASE_BYTES = 16;
const MIN_ITERATIONS = 200_000;
const HASH_FUNCTIONS: readonly string[] = ["sha256", "sha512"];
/** A stored count beyond this is damage, and would take hours. */
const MAX_ITERATIONS = 100_000_000;

interface Pbkdf2Options {
  /** A passphrase, or another provider whose key stands for one. */
  readonly secret: string | KeyProvider;
  readonly iterations: number;
  readonly hashFunction: string;
  readonly keyLength: number;
  readonly saltLength: number;
}

const derive = promisify(pbkdf2);

/** The `pbkdf2` key provider: a key for each run, derived from a passphrase and a random salt. */
export const keyProviderType: KeyProviderType = {
  names: { strings: ["passphrase", "chain", "hash_function"], numbers: ["iterations", "key_length", "salt_length"] },

  async build(settings, providerIn) {
    settings.exclusive("passphrase", "chain");
    const secret = settings.string("chain") ? await providerIn("chain") : settings.required("passphrase");
    if (typeof secret === "string" && Buffer.byteLength(secret) < MIN_PASSPHRASE_BYTES) {
      settings.invalid("passphrase", `must have at least ${MIN_PASSPHRASE_BYTES} characters`);
    }
    const hashFunction = settings.string("hash_function") ?? "sha512";
    if (!HASH_FUNCTIONS.includes(hashFunction)) {
      settings.invalid("hash_function", `must be ${HASH_FUNCTIONS.join(" or ")}`);
    }
    return pbkdf2Keys({
      secret,
      hashFunction,
      iterations: settings.within("iterations", MIN_ITERATIONS, MAX_ITERATIONS) ?? 600_000,
      keyLength: settings.within("key_length", 1, MAX_KEY_BYTES) ?? 32,
      saltLength: settings.within("salt_length", 1, MAX_KEY_BYTES) ?? 32,
    });
  },
};

function pbkdf2Keys({ secret, iterations, hashFunction, keyLength, saltLength }: Pbkdf2Options): KeySource {
  return {
    async create() {
      const upstream = typeof secret === "string" ? { key: secret, metadata: {} } : await secret.encryptionKey();
      const salt = randomBytes(saltLength);
      return {
        key: await derive(upstream.key, salt, iterations, keyLength, hashFunction),
        facts: { salt: salt.toString("base64"), iterations, hash_function: hashFunction, key_length: keyLength },
        inherited: upstream.metadata,
      };
    },
    async recover(facts, metadata) {
      const passphrase = typeof secret === "string" ? secret : await secret.decryptionKey(metadata);
      if (passphrase === undefined) return undefined;
      const bounded = (name: string, limit: number): number => {
        const count = facts.count(name);
        return count > 0 && count <= limit ? count : facts.invalid(name, `must be between 1 and ${limit}`);
      };
      return derive(
        passphrase,
        Buffer.from(facts.string("salt"), "base64"),
        bounded("iterations", MAX_ITERATIONS),
        bounded("key_length", MAX_KEY_BYTES),
        facts.oneOf("hash_function", HASH_FUNCTIONS),
      );
    },
  };
}
