import { randomBytes } from "node:crypto";
import { AZURE_SETTINGS, cloudOf } from "../backends/azure/cloud.ts";
import { identityOf } from "../backends/azure/identity.ts";
import type { Settings } from "../backends/settings.ts";
import type { HttpClient } from "../net/http-client.ts";
import { ANSWER, jsonIn, jsonRequest } from "../net/json.ts";
import { requiredString, stringMember } from "../support/untrusted-json.ts";
import { type KeyProviderType, keyLengthOf } from "./key-provider.ts";
import { keyService } from "./key-service.ts";

const API_VERSION = "7.5";
/** What decrypting needs: its name in the API, which writes base64url, and in the metadata, which has base64. */
const PARAMETERS = [
  ["value", "ciphertext"],
  ["iv", "iv"],
  ["tag", "authentication_tag"],
  ["aad", "additional_authenticated_data"],
] as const;

/** The `azure_vault` key provider: a random key for each run, stored encrypted under the vault's key. */
export const keyProviderType: KeyProviderType = {
  names: {
    strings: [...AZURE_SETTINGS.strings, "vault_uri", "vault_key_name"],
    bools: [...AZURE_SETTINGS.bools, "symmetric"],
    numbers: ["key_length", "symmetric_key_size"],
  },

  async build(settings) {
    const keyUrl = keyUrlOf(settings);
    const keyLength = keyLengthOf(settings);
    const algorithm = algorithmOf(settings);

    const ask = keyService(settings, { name: "Key Vault", key: keyUrl });

    return {
      create: () =>
        ask(async (client) => {
          const key = randomBytes(keyLength);
          const answer = await call(settings, client, `${keyUrl}/encrypt`, {
            alg: algorithm,
            value: key.toString("base64url"),
          });
          const parameters = PARAMETERS.map(([inApi, stored]) => [
            stored,
            recode(stringMember(answer, inApi), "base64") ?? null,
          ]);
          const version = requiredString(answer, "kid", ANSWER).split("/").at(-1);
          return { key, facts: { ...Object.fromEntries(parameters), key_version: version, algo: algorithm } };
        }),
      recover(facts) {
        const parameters = PARAMETERS.map(([inApi, stored]) => [
          inApi,
          recode(facts.optionalString(stored), "base64url"),
        ]);
        const content = { ...Object.fromEntries(parameters), alg: facts.optionalString("algo") || algorithm };
        const address = `${keyUrl}/${encodeURIComponent(facts.string("key_version"))}/decrypt`;
        return ask(async (client) => {
          const answer = await call(settings, client, address, content);
          return Buffer.from(requiredString(answer, "value", ANSWER), "base64url");
        });
      },
    };
  },
};

function recode(text: string | undefined, encoding: "base64" | "base64url"): string | undefined {
  return text ? Buffer.from(text, "base64").toString(encoding) : undefined;
}

function keyUrlOf(settings: Settings): string {
  const vault = settings.required("vault_uri");
  if (!vault.startsWith("https://") || !URL.canParse(vault)) settings.invalid("vault_uri", "must be an HTTPS URL");
  const name = settings.required("vault_key_name");
  if (!/^[0-9a-z-]{1,127}$/i.test(name))
    settings.invalid("vault_key_name", "must be 1 to 127 letters, digits and hyphens");
  return `${new URL(vault).origin}/keys/${name}`;
}

function algorithmOf(settings: Settings): string {
  if (!settings.bool("symmetric")) return "RSA-OAEP-256";
  const size = settings.count("symmetric_key_size") ?? 0;
  return [128, 192, 256].includes(size)
    ? `A${size}GCM`
    : settings.invalid("symmetric_key_size", "must be 128, 192 or 256");
}

async function call(settings: Settings, client: HttpClient, address: string, content: object): Promise<unknown> {
  const url = new URL(`${address}?api-version=${API_VERSION}`);
  // Tokens are for the vault's parent domain, which differs between clouds and for a managed HSM.
  const scope = `https://${url.hostname.replace(/^[^.]+\./, "")}/.default`;
  const identity = await identityOf(settings, await cloudOf(settings, client), client);
  const request = jsonRequest("POST", content, { authorization: `Bearer ${(await identity.getToken(scope))?.token}` });
  return jsonIn(await client.send(url, { ...request, credentialSource: identity.source }));
}
