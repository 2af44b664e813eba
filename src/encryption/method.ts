import type { SettingNames, Settings } from "../backends/settings.ts";
import type { KeyProvider } from "./key-provider.ts";

/** A way to encrypt. It is given a key if its block names a key provider. */
export interface Algorithm {
  encrypt(data: Uint8Array, key?: Buffer): Promise<Buffer>;
  /** Undefined when the key is not the one. */
  decrypt(sealed: Buffer, key?: Buffer): Promise<Buffer | undefined>;
}

/** One kind of `method` block. Each also takes `keys`. */
export interface MethodType {
  readonly names: SettingNames;
  build(settings: Settings): Algorithm;
}

/** The `unencrypted` method has no algorithm. */
export interface EncryptionMethod {
  readonly algorithm?: Algorithm;
  readonly keys?: KeyProvider;
}
