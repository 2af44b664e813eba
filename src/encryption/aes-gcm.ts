import { type CipherGCMTypes, createCipheriv, createDecipheriv, randomBytes } from "node:crypto";
import type { Settings } from "../backends/settings.ts";
import { fail } from "../diagnostics/diagnostic.ts";
import type { MethodType } from "./method.ts";

const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const ALGORITHMS = new Map<number, CipherGCMTypes>([
  [16, "aes-128-gcm"],
  [24, "aes-192-gcm"],
  [32, "aes-256-gcm"],
]);

export const methodType: MethodType = {
  names: { stringLists: ["aad"] },

  build(settings) {
    settings.required("keys");
    const additionalData = additionalDataOf(settings);
    return {
      async encrypt(data, key = Buffer.alloc(0)) {
        const nonce = randomBytes(NONCE_BYTES);
        const cipher = createCipheriv(algorithmFor(key), key, nonce).setAAD(additionalData);
        return Buffer.concat([nonce, cipher.update(data), cipher.final(), cipher.getAuthTag()]);
      },
      async decrypt(sealed, key = Buffer.alloc(0)) {
        const algorithm = algorithmFor(key);
        try {
          const nonce = sealed.subarray(0, NONCE_BYTES);
          const decipher = createDecipheriv(algorithm, key, nonce, { authTagLength: TAG_BYTES }).setAAD(additionalData);
          decipher.setAuthTag(sealed.subarray(-TAG_BYTES));
          return Buffer.concat([decipher.update(sealed.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]);
        } catch {
          return undefined;
        }
      },
    };
  },
};

function additionalDataOf(settings: Settings): Buffer {
  const bytes = settings.strings("aad")?.map(Number) ?? [];
  if (bytes.some((byte) => byte !== (byte & 0xff))) settings.invalid("aad", "must list numbers from 0 to 255");
  return Buffer.from(bytes);
}

function algorithmFor({ length }: Buffer): CipherGCMTypes {
  const algorithm = ALGORITHMS.get(length);
  return algorithm ?? fail("Invalid encryption key", `aes_gcm needs a key of 16, 24 or 32 bytes, not ${length}.`);
}
