import { randomBytes } from "node:crypto";
import { GOOGLE_SETTINGS, googleSigner } from "../backends/google/credentials.ts";
import { ANSWER, jsonIn, jsonRequest } from "../net/json.ts";
import { requiredString } from "../support/untrusted-json.ts";
import { base64Of, type KeyProviderType, keyLengthOf } from "./key-provider.ts";
import { keyService } from "./key-service.ts";

const SERVICE = { scope: "https://www.googleapis.com/auth/cloudkms", credentialVariables: ["GOOGLE_CREDENTIALS"] };

/** The `gcp_kms` key provider: a random key for each run, stored encrypted under the Cloud KMS key. */
export const keyProviderType: KeyProviderType = {
  names: {
    ...GOOGLE_SETTINGS,
    strings: [...GOOGLE_SETTINGS.strings, "kms_encryption_key", "additional_authenticated_data"],
    numbers: ["key_length"],
  },

  async build(settings) {
    const name = settings.required("kms_encryption_key");
    const keyLength = keyLengthOf(settings);
    const additionalAuthenticatedData = base64Of(settings, "additional_authenticated_data");
    const resource = name.split("/").map(encodeURIComponent).join("/");
    const ask = keyService(settings, { name: "Cloud KMS", key: name });

    /** Gives one field of the answer, in base64. */
    function call(method: string, content: object, field: string): Promise<string> {
      return ask(async (client) => {
        const signer = await googleSigner(settings, client, SERVICE);
        const url = new URL(`https://cloudkms.googleapis.com/v1/${resource}:${method}`);
        return requiredString(
          jsonIn(
            await client.send(url, await signer(jsonRequest("POST", { ...content, additionalAuthenticatedData }))),
          ),
          field,
          ANSWER,
        );
      });
    }

    return {
      async create() {
        const key = randomBytes(keyLength);
        return {
          key,
          facts: { ciphertext: await call("encrypt", { plaintext: key.toString("base64") }, "ciphertext") },
        };
      },
      async recover(facts) {
        return Buffer.from(await call("decrypt", { ciphertext: facts.string("ciphertext") }, "plaintext"), "base64");
      },
    };
  },
};
