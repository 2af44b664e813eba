import type { SettingNames, Settings } from "../backends/settings.ts";
import { Fields } from "../state/fields.ts";
import { cached } from "../support/memoize.ts";
import { type JsonInput, stringifyJson } from "../values/json-text.ts";

export const MAX_KEY_BYTES = 1024;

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
  create(): Promise<{ key: Buffer; facts: JsonInput; inherited?: KeyMetadata }>;
  recover(facts: Fields, metadata: KeyMetadata): Promise<Buffer | undefined>;
  /** What `recover` gives may differ from what `create` gave, as a private key does from a public one. */
  readonly decryptsWithAnotherKey?: boolean;
}

/** One kind of `key_provider` block. */
export interface KeyProviderType {
  readonly names: SettingNames;
  /** `providerIn` gives the key provider that an argument names. */
  build(settings: Settings, providerIn: (argument: string) => Promise<KeyProvider>): Promise<KeySource>;
}

/** For providers that make the key themselves, and have a service encrypt it. */
export function keyLengthOf(settings: Settings): number {
  return settings.within("key_length", 1, MAX_KEY_BYTES) ?? settings.invalid("key_length", "is required");
}

export function base64Of(settings: Settings, name: string): string | undefined {
  const text = settings.string(name);
  const isValid = text === undefined || Buffer.from(text, "base64").toString("base64") === text;
  return isValid ? text : settings.invalid(name, "must be in base64");
}

/** Keeps the source's facts in the metadata under `name`, and asks for each key once: keys are slow on purpose. */
export function keyProvider(name: string, source: KeySource): KeyProvider {
  const known = new Map<string, Promise<Buffer | undefined>>();
  let created: ReturnType<KeyProvider["encryptionKey"]> | undefined;

  async function create(): ReturnType<KeyProvider["encryptionKey"]> {
    const { key, facts, inherited } = await source.create();
    const encoded = Buffer.from(stringifyJson(facts)).toString("base64");
    if (!source.decryptsWithAnotherKey) known.set(encoded, Promise.resolve(key));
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
      return cached(known, encoded, () =>
        source.recover(Fields.parse(Buffer.from(encoded, "base64"), `the metadata of ${name}`), metadata),
      );
    },
  };
}
