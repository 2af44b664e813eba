import { Fields } from "../state/fields.ts";

/** What key providers store beside the data in order to find its key again: base64 of JSON, by provider. */
export type KeyMetadata = Readonly<Record<string, string>>;

export interface KeyProvider {
  /** Memoised: one key serves a whole run. */
  encryptionKey(): Promise<{ key: Buffer; metadata: KeyMetadata }>;
  /** Undefined when the metadata holds nothing of this provider. */
  decryptionKey(metadata: KeyMetadata): Promise<Buffer | undefined>;
}

/** What differs between kinds of key provider. */
export interface KeySource {
  /** A new key and the facts needed to find it again. `inherited` is the metadata of a provider that it builds on. */
  create(): Promise<{ key: Buffer; facts: object; inherited?: KeyMetadata }>;
  recover(facts: Fields, metadata: KeyMetadata): Promise<Buffer | undefined>;
}

/** Keeps the source's facts in the metadata under `name`, and asks for each key once: keys are slow on purpose. */
export function keyProvider(name: string, source: KeySource): KeyProvider {
  const known = new Map<string, Promise<Buffer | undefined>>();
  let created: ReturnType<KeyProvider["encryptionKey"]> | undefined;

  async function create(): ReturnType<KeyProvider["encryptionKey"]> {
    const { key, facts, inherited } = await source.create();
    const encoded = Buffer.from(JSON.stringify(facts)).toString("base64");
    known.set(encoded, Promise.resolve(key));
    return { key, metadata: { ...inherited, [name]: encoded } };
  }

  return {
    encryptionKey() {
      created ??= create();
      return created;
    },
    async decryptionKey(metadata) {
      const encoded = metadata[name];
      if (typeof encoded !== "string") return undefined;
      const key =
        known.get(encoded) ??
        source.recover(Fields.parse(Buffer.from(encoded, "base64"), `the metadata of ${name}`), metadata);
      known.set(encoded, key);
      return key;
    },
  };
}
