import { readText } from "../backends/credentials.ts";
import type { Settings } from "../backends/settings.ts";
import { certificatesAt } from "../net/certificates.ts";
import type { Tls } from "../net/connections.ts";
import type { HttpClient, HttpRequest } from "../net/http-client.ts";
import { ANSWER, jsonIn, jsonRequest } from "../net/json.ts";
import { member, requiredString } from "../support/untrusted-json.ts";
import { base64Of, type KeyProviderType } from "./key-provider.ts";
import { keyService } from "./key-service.ts";

const KEY_LENGTHS = [16, 32, 64];

/** The `openbao` key provider: a data key for each run, from the transit engine of OpenBao or Vault. */
export const keyProviderType: KeyProviderType = {
  names: {
    strings: ["address", "token", "key_name", "transit_engine_path", "associated_data"],
    numbers: ["key_length"],
  },

  async build(settings) {
    const keyName = encodeURIComponent(settings.required("key_name"));
    const keyLength = settings.count("key_length") || 32;
    if (!KEY_LENGTHS.includes(keyLength)) settings.invalid("key_length", "must be 16, 32 or 64");
    const address =
      settings.string("address", ...variables("AGENT_ADDR"), ...variables("ADDR")) ?? "https://127.0.0.1:8200";
    if (!/^https?:/.test(address) || !URL.canParse(address))
      settings.invalid("address", "must be an HTTP or HTTPS URL");
    const engine = (settings.string("transit_engine_path") ?? "transit").replace(/^\/+|\/+$/g, "");
    const associated_data = base64Of(settings, "associated_data");
    const headers = {
      "x-vault-request": "true",
      "x-vault-token": settings.string("token", ...variables("TOKEN"))?.trim(),
      "x-vault-namespace": settings.variable(...variables("NAMESPACE")),
    };

    const credentialSource = settings.sourceOf("token", ...variables("TOKEN"));
    const put = (content: object): HttpRequest => ({ ...jsonRequest("PUT", content, headers), credentialSource });
    const ask = keyService(settings, { name: "OpenBao", key: `${engine}/keys/${keyName}`, tls: () => tlsOf(settings) });
    const urlOf = (operation: string): URL =>
      new URL(`${address.replace(/\/$/, "")}/v1/${engine}/${operation}/${keyName}`);
    const keyIn = (data: unknown): Buffer => Buffer.from(requiredString(data, "plaintext", ANSWER), "base64");

    return {
      create: () =>
        ask(async (client) => {
          const data = await send(client, urlOf("datakey/plaintext"), put({ bits: keyLength * 8, associated_data }));
          const ciphertext = Buffer.from(requiredString(data, "ciphertext", ANSWER)).toString("base64");
          return { key: keyIn(data), facts: { ciphertext, associated_data } };
        }),
      recover(facts) {
        const ciphertext = Buffer.from(facts.string("ciphertext"), "base64").toString();
        const content = { ciphertext, associated_data: facts.optionalString("associated_data") };
        return ask(async (client) => keyIn(await send(client, urlOf("decrypt"), put(content))));
      },
    };
  },
};

function variables(name: string): string[] {
  return [`BAO_${name}`, `VAULT_${name}`];
}

/** A server on standby sends its clients on to the active one, which needs the token too. */
async function send(client: HttpClient, url: URL, request: HttpRequest): Promise<unknown> {
  const answer = await client.send(url, request);
  const active = answer.status === 307 ? new URL(String(answer.headers.location), url) : undefined;
  const isSafe = active && (active.protocol === "https:" || url.protocol === "http:");
  return member(jsonIn(isSafe ? await client.send(active, request) : answer), "data");
}

async function tlsOf(settings: Settings): Promise<Tls> {
  const variable = (name: string): string | undefined => settings.variable(...variables(name));
  const content = async (name: string): Promise<string | undefined> => {
    const file = variable(name);
    return file && readText(settings.resolve(file));
  };
  const folder = variable("CAPATH");
  return {
    ca:
      (await content("CACERT")) ??
      variable("CACERT_BYTES") ??
      (folder && certificatesAt(settings.resolve(folder)).join("\n")),
    cert: await content("CLIENT_CERT"),
    key: await content("CLIENT_KEY"),
    servername: variable("TLS_SERVER_NAME"),
    rejectUnauthorized: !settings.empty().bool("SKIP_VERIFY", ...variables("SKIP_VERIFY")),
  };
}
