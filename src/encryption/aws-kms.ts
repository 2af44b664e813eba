import { DataKeySpec, DecryptCommand, GenerateDataKeyCommand, KMSClient } from "@aws-sdk/client-kms";
import { AWS_SETTINGS, openAwsSession } from "../backends/aws/session.ts";
import { explaining } from "../backends/explain.ts";
import type { SettingNames, Settings } from "../backends/settings.ts";
import type { KeyProviderType, KeySource } from "./key-provider.ts";

const names: SettingNames = {
  ...AWS_SETTINGS,
  strings: [...AWS_SETTINGS.strings, "kms_key_id", "key_spec"],
  stringMaps: ["encryption_context"],
  blocks: { endpoints: { strings: ["iam", "sts"] } },
};

async function build(settings: Settings): Promise<KeySource> {
  const KeyId = settings.required("kms_key_id");
  const specs = Object.values(DataKeySpec);
  const KeySpec =
    specs.find((spec) => spec === settings.required("key_spec")) ??
    settings.invalid("key_spec", `must be ${specs.join(" or ")}`);
  const context = settings.pairs("encryption_context");
  const EncryptionContext = context.length > 0 ? Object.fromEntries(context) : undefined;

  async function withClient<T>(use: (client: KMSClient) => Promise<T>): Promise<T> {
    const session = await openAwsSession(settings);
    return use(new KMSClient(session.optionsFor("kms"))).finally(session.close);
  }
  const ask = <T>(use: (client: KMSClient) => Promise<T>): Promise<T> =>
    explaining("Cannot get a key from AWS KMS", KeyId, withClient(use));

  return {
    async create() {
      const answer = await ask((client) =>
        client.send(new GenerateDataKeyCommand({ KeyId, KeySpec, EncryptionContext })),
      );
      const sealed = Buffer.from(answer.CiphertextBlob ?? []).toString("base64");
      return {
        key: Buffer.from(answer.Plaintext ?? []),
        facts: { ciphertext_blob: sealed, encryption_context: EncryptionContext },
      };
    },
    async recover(facts) {
      const stored = facts.optionalObject("encryption_context");
      const command = new DecryptCommand({
        KeyId,
        EncryptionContext: stored && Object.fromEntries(stored.names().map((name) => [name, stored.string(name)])),
        CiphertextBlob: Buffer.from(facts.string("ciphertext_blob"), "base64"),
      });
      const answer = await ask((client) => client.send(command));
      return answer.Plaintext && Buffer.from(answer.Plaintext);
    },
  };
}

/** The `aws_kms` key provider: a data key for each run, stored encrypted under the KMS key. */
export const keyProviderType: KeyProviderType = { names, build };
