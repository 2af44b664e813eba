import { readFile } from "node:fs/promises";
import {
  ClientAssertionCredential,
  ClientCertificateCredential,
  type ClientCertificatePEMCertificate,
  ClientSecretCredential,
  ManagedIdentityCredential,
  type MultiTenantTokenCredentialOptions,
  type TokenCredential,
  WorkloadIdentityCredential,
} from "@azure/identity";
import { messageOf } from "../../diagnostics/diagnostic.ts";
import { type HttpClient, type HttpRequest, sendDirectly } from "../../net/http-client.ts";
import { retrying } from "../../net/retry.ts";
import { readIfPresent, unlessMissing } from "../local/files.ts";
import { requireSameAsProcess } from "../process-environment.ts";
import { READ_POLICY } from "../retrier.ts";
import type { Settings } from "../settings.ts";
import { cliCredential } from "./cli.ts";
import { type Cloud, requestJson } from "./cloud.ts";
import { identityTransport } from "./transport.ts";

/** `source` is for the log. */
export type AzureIdentity = TokenCredential & { readonly source: string };

export const CLI_SOURCE = "the Azure CLI";

/** They say which service issues a managed identity's tokens, and to whom. */
const MANAGED_IDENTITY_VARIABLES = [
  ...[
    "IDENTITY_ENDPOINT",
    "IDENTITY_HEADER",
    "IDENTITY_SERVER_THUMBPRINT",
    "IMDS_ENDPOINT",
    "MSI_ENDPOINT",
    "MSI_SECRET",
  ],
  ...["AZURE_POD_IDENTITY_AUTHORITY_HOST", "DEFAULT_IDENTITY_CLIENT_ID", "AZURE_FEDERATED_TOKEN_FILE"],
];

export function named(name: string): [argument: string, variable: string] {
  return [name, `ARM_${name.toUpperCase()}`];
}

/** A file that exists only in the pipeline means that its way of signing in is not set up here. */
async function contentOf(file: string | undefined): Promise<string | undefined> {
  return file && (await unlessMissing(readFile(file, "utf8")))?.trim();
}

/** An argument that can also be given as a file. */
async function valueOrFile(settings: Settings, name: string): Promise<string | undefined> {
  const value = settings.string(...named(name));
  const inFile = await contentOf(settings.file(...named(`${name}_file_path`)));
  if (value && inFile && value !== inFile) settings.invalid(name, `differs from what is in "${name}_file_path"`);
  return value ?? inFile;
}

/** The first way of signing in that is set up. */
export async function identityOf(settings: Settings, cloud: Cloud, client: HttpClient): Promise<AzureIdentity> {
  const tenantId = settings.string(...named("tenant_id"));
  const clientId = await valueOrFile(settings, "client_id");
  const using = (
    source: string,
    make: (options: MultiTenantTokenCredentialOptions) => TokenCredential,
    sender: Pick<HttpClient, "send"> = client,
  ): AzureIdentity => {
    const transport = { httpClient: identityTransport(sender, source), retryOptions: { maxRetries: 0 } };
    const options = { authorityHost: cloud.login, disableInstanceDiscovery: cloud.isPrivate, ...transport };
    return Object.assign(make(options), { source });
  };

  if (tenantId && clientId) {
    const certificate = await certificateOf(settings);
    if (certificate) {
      return using(
        "a client certificate",
        (options) => new ClientCertificateCredential(tenantId, clientId, certificate, options),
      );
    }
    const secret = await valueOrFile(settings, "client_secret");
    if (secret)
      return using("a client secret", (options) => new ClientSecretCredential(tenantId, clientId, secret, options));
    const token = settings.bool(...named("use_oidc")) && (await oidcTokenSource(settings, client));
    if (token) return using("OIDC", (options) => new ClientAssertionCredential(tenantId, clientId, token, options));
  }
  if (settings.bool(...named("use_msi"))) {
    // With a token file, the SDK takes the identity to be a workload's.
    const ofWorkload = settings.variable("AZURE_FEDERATED_TOKEN_FILE") ? ["AZURE_TENANT_ID", "AZURE_CLIENT_ID"] : [];
    requireSameAsProcess(settings, "a managed identity", [...MANAGED_IDENTITY_VARIABLES, ...ofWorkload]);
    return using("a managed identity", (options) => new ManagedIdentityCredential({ clientId, ...options }), {
      send: (url, request) => sendDirectly(url, request, settings.surroundings),
    });
  }
  if (settings.bool(...named("use_aks_workload_identity"))) {
    // For one that is missing, the SDK would take the process's.
    const required = (name: string): string =>
      settings.variable(name) ?? settings.invalid("use_aks_workload_identity", `needs ${name} in the environment`);
    const workload = {
      tenantId: tenantId ?? required("AZURE_TENANT_ID"),
      clientId: clientId ?? required("AZURE_CLIENT_ID"),
      tokenFilePath: settings.resolve(required("AZURE_FEDERATED_TOKEN_FILE")),
    };
    return using("a workload identity", (options) => new WorkloadIdentityCredential({ ...workload, ...options }));
  }
  if (settings.bool(...named("use_cli")) === false) {
    settings.invalid(
      "use_cli",
      "is false, and no other way of signing in has all that it needs, such as a tenant and a client",
    );
  }
  return using(CLI_SOURCE, () => cliCredential(settings, settings.string(...named("subscription_id")), tenantId));
}

async function certificateOf(settings: Settings): Promise<ClientCertificatePEMCertificate | undefined> {
  const encoded = settings.string(...named("client_certificate"));
  const file = settings.file(...named("client_certificate_path"));
  const data = encoded ? Buffer.from(encoded, "base64") : file && (await readIfPresent(file));
  if (!data || data.length === 0) return undefined;
  const certificatePassword = settings.string(...named("client_certificate_password"));
  if (data.includes("-----BEGIN")) return { certificate: data.toString(), certificatePassword };
  const { pemOfPkcs12 } = await import("./pkcs12.ts");
  try {
    return { certificate: pemOfPkcs12(data, certificatePassword ?? "") };
  } catch (cause) {
    const problem = `must give a certificate and its key, as PEM or as PKCS #12 whose password is ASCII and in "client_certificate_password"`;
    return settings.invalid(
      encoded ? "client_certificate" : "client_certificate_path",
      `${problem} (${messageOf(cause)})`,
    );
  }
}

/** A token that is given, or else one that Azure Pipelines or GitHub Actions issues on request. */
async function oidcTokenSource(settings: Settings, client: HttpClient): Promise<(() => Promise<string>) | undefined> {
  const given = await valueOrFile(settings, "oidc_token");
  // The file is read each time, since its token is replaced as it expires.
  if (given) return async () => (await valueOrFile(settings, "oidc_token")) ?? given;
  const address = settings.string(
    ...named("oidc_request_url"),
    "ACTIONS_ID_TOKEN_REQUEST_URL",
    "SYSTEM_OIDCREQUESTURI",
  );
  const bearer = [...named("oidc_request_token"), "ACTIONS_ID_TOKEN_REQUEST_TOKEN", "SYSTEM_ACCESSTOKEN"] as const;
  if (!address || !settings.string(...bearer)) return undefined;
  const url = URL.canParse(address) ? new URL(address) : settings.invalid("oidc_request_url", "must be a URL");
  const request = {
    headers: { authorization: `Bearer ${settings.string(...bearer)}` },
    credentialSource: settings.sourceOf(...bearer),
  };
  // The SDK would wrap an outage beyond recognition.
  const issued = (field: string, more: HttpRequest) => async (): Promise<string> =>
    (await retrying(READ_POLICY, () => requestJson(client, url, { ...request, ...more }))).string(field);
  const connection =
    settings.string("ado_service_connection_id") ??
    settings.string(
      ...named("ado_pipeline_service_connection_id"),
      "ARM_OIDC_AZURE_SERVICE_CONNECTION_ID",
      "AZURESUBSCRIPTION_SERVICE_CONNECTION_ID",
    );
  if (!connection) {
    if (!url.searchParams.has("audience")) url.searchParams.set("audience", "api://AzureADTokenExchange");
    return issued("value", { method: "GET" });
  }
  url.searchParams.set("api-version", "7.1");
  url.searchParams.set("serviceConnectionId", connection);
  const headers = { ...request.headers, "content-type": "application/json" };
  return issued("oidcToken", { headers, method: "POST", body: "" });
}
