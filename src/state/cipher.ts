export interface Cipher {
  /** Whether all that it writes is encrypted. */
  readonly encrypts?: boolean;
  /** Whether `decrypt` may give JSON back without its white space. A journal knows a snapshot by its exact text. */
  readonly reformats?: boolean;
  /** `publicFields` stay readable beside the encrypted data. */
  encrypt(data: Uint8Array, publicFields?: object): Promise<Buffer>;
  /** `outdated` means that it took a fallback method, so the data should be written again. */
  decrypt(stored: Uint8Array): Promise<{ data: Buffer; outdated: boolean }>;
}
