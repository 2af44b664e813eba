import { createHash } from "node:crypto";
import type { BlockBlobUploadOptions } from "@azure/storage-blob";
import type { Settings } from "../settings.ts";

const KEY_BYTES = 32;

/** Goes with each request that touches a blob's content or metadata. */
export type ServerEncryption = Pick<BlockBlobUploadOptions, "customerProvidedKey" | "encryptionScope">;

export function serverEncryptionOf(settings: Settings): ServerEncryption {
  const encryptionKey = settings.string("customer_provided_key", "ARM_CUSTOMER_PROVIDED_KEY");
  // The second spelling is the one that OpenTofu reads.
  const encryptionScope = settings.string("encryption_scope", "ARM_ENCRYPTION_SCOPE", "ARM_ENCYRPTION_SCOPE");
  if (!encryptionKey) return { encryptionScope };
  if (encryptionScope) settings.invalid("encryption_scope", "cannot be combined with customer_provided_key");
  const key = Buffer.from(encryptionKey, "base64");
  if (key.length !== KEY_BYTES) settings.invalid("customer_provided_key", `must be ${KEY_BYTES} bytes in Base64`);
  const encryptionKeySha256 = createHash("sha256").update(key).digest("base64");
  return { customerProvidedKey: { encryptionKey, encryptionKeySha256, encryptionAlgorithm: "AES256" } };
}
