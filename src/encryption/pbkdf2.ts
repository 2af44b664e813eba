import { pbkdf2, randomBytes } from "node:crypto";
import { promisify } from "node:util";
import type { KeyProvider, KeySource } from "./key-provider.ts";

export const HASH_FUNCTIONS: readonly string[] = ["sha256", "sha512"];
/** Stored parameters beyond these are damage, and would take hours or all memory. */
export const MAX_ITERATIONS = 100_000_000;
export const MAX_KEY_BYTES = 1024;

export interface Pbkdf2Options {
  /** A passphrase, or another provider whose key stands for one. */
  readonly secret: string | KeyProvider;
  readonly iterations: number;
  readonly hashFunction: string;
  readonly keyLength: number;
  readonly saltLength: number;
}

const derive = promisify(pbkdf2);

export function pbkdf2Keys({ secret, iterations, hashFunction, keyLength, saltLength }: Pbkdf2Options): KeySource {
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
