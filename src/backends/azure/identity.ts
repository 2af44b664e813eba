import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { promisify } from "node:util";
import {
  AzureCliCredential,
  ClientAssertionCredential,
  ClientCertificateCredential,
  ClientSecretCredential,
  ManagedIdentityCredential,
  type TokenCredential,
  WorkloadIdentityCredential,
} from "@azure/identity";
import type { Settings } from "../settings.ts";
import { type Cloud, requestJson } from "./cloud.ts";

function named(name: string): [argument: string, variable: string] {
  return [name, `ARM_${name.toUpperCase()}`];
}

/** An argument that can also be given as a file. */
async function valueOrFile(settings: Settings, name: string): Promise<string | undefined> {
  const file = settings.file(...named(`${name}_file_path`));
  const [value, inFile] = [settings.string(...named(name)), file && (await readFile(file, "utf8")).trim()];
  if (value && inFile && value !== inFile) settings.invalid(name, `differs from what is in "${name}_file_path"`);
  return value ?? inFile;
}

/** The first way of signing in that the settings allow. */
export async function identityOf(settings: Settings, cloud: Cloud): Promise<TokenCredential> {
  const tenantId = settings.string(...named("tenant_id"));
  const clientId = await valueOrFile(settings, "client_id");
  const application = (): [tenant: string, client: string] => [
    settings.required(...named("tenant_id")),
    clientId ?? settings.required(...named("client_id")),
  ];
  const options = { authorityHost: cloud.login, disableInstanceDiscovery: cloud.isPrivate };

  const certificate = await certificateOf(settings);
  if (certificate) {
    const certificatePassword = settings.string(...named("client_certificate_password"));
    return new ClientCertificateCredential(...application(), { certificate, certificatePassword }, options);
  }
  const secret = await valueOrFile(settings, "client_secret");
  if (secret) return new ClientSecretCredential(...application(), secret, options);
  if (settings.bool(...named("use_oidc")))
    return new ClientAssertionCredential(...application(), () => oidcToken(settings), options);
  if (settings.bool(...named("use_msi"))) return new ManagedIdentityCredential({ clientId });
  if (settings.bool(...named("use_aks_workload_identity")))
    return new WorkloadIdentityCredential({ tenantId, clientId, ...options });
  if (settings.bool(...named("use_cli")) ?? true) return new AzureCliCredential({ tenantId });
  return settings.invalid("use_cli", "is false, and no other way of signing in is configured");
}

async function certificateOf(settings: Settings): Promise<string | undefined> {
  const encoded = settings.string(...named("client_certificate"));
  const file = settings.file(...named("client_certificate_path"));
  const text = encoded ? Buffer.from(encoded, "base64").toString() : file && (await readFile(file, "utf8"));
  if (text && !text.includes("-----BEGIN")) {
    const name = encoded ? "client_certificate" : "client_certificate_path";
    settings.invalid(
      name,
      "must give a PEM certificate and key. PKCS #12 is not supported: convert it with `openssl pkcs12`",
    );
  }
  return text;
}

async function oidcToken(settings: Settings): Promise<string> {
  const given = await valueOrFile(settings, "oidc_token");
  if (given) return given;
  const url = new URL(settings.required(...named("oidc_request_url"), "ACTIONS_ID_TOKEN_REQUEST_URL"));
  url.searchParams.set("audience", "api://AzureADTokenExchange");
  const authorization = `Bearer ${settings.required(...named("oidc_request_token"), "ACTIONS_ID_TOKEN_REQUEST_TOKEN")}`;
  return (await requestJson(settings, url, { method: "GET", headers: { authorization } })).string("value");
}

async function subscriptionOf(settings: Settings, identity: TokenCredential): Promise<string> {
  const [name, variable] = named("subscription_id");
  if (settings.string(name, variable) || !(identity instanceof AzureCliCredential))
    return settings.required(name, variable);
  const { env } = settings.surroundings;
  return (
    await promisify(execFile)("az", ["account", "show", "--query", "id", "--output", "tsv"], { env })
  ).stdout.trim();
}

/** Asks the resource manager for the storage account's key. */
export async function lookUpAccessKey(settings: Settings, cloud: Cloud, identity: TokenCredential): Promise<string> {
  const group = encodeURIComponent(settings.required("resource_group_name"));
  const subscription = encodeURIComponent(await subscriptionOf(settings, identity));
  const account = `providers/Microsoft.Storage/storageAccounts/${settings.required("storage_account_name")}`;
  const route = `/subscriptions/${subscription}/resourceGroups/${group}/${account}/listKeys?api-version=2023-05-01`;
  const access = await identity.getToken(`${cloud.audience}/.default`);
  const request = { method: "POST", headers: { authorization: `Bearer ${access?.token}` }, body: "" };
  const answer = await requestJson(settings, new URL(route, cloud.resourceManager), request);
  return (answer.objects("keys")[0] ?? answer.invalid("keys", "is empty")).string("value");
}
