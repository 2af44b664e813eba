import { type HttpClient, type HttpRequest, unexpected } from "../../net/http-client.ts";
import { Fields } from "../../state/fields.ts";
import type { Settings } from "../settings.ts";

/** The arguments for signing in, which the azurerm backend and the azure_vault key provider share. */
export const AZURE_SETTINGS = {
  strings: [
    ...["environment", "metadata_host", "subscription_id", "tenant_id", "msi_endpoint"],
    ...["client_id", "client_id_file_path", "client_secret", "client_secret_file_path"],
    ...["client_certificate", "client_certificate_password", "client_certificate_path"],
    ...["oidc_token", "oidc_token_file_path", "oidc_request_url", "oidc_request_token"],
  ],
  bools: ["use_cli", "use_msi", "use_oidc", "use_aks_workload_identity"],
};

/** The addresses of one Azure cloud. */
export interface Cloud {
  readonly storageSuffix: string;
  readonly login: string;
  readonly resourceManager: string;
  /** For whom tokens to the resource manager are issued. */
  readonly audience: string;
  /** Described by `metadata_host`, and so unknown to the public cloud, which may be out of reach as well. */
  readonly isPrivate?: boolean;
}

function cloud(storageSuffix: string, login: string, manager: string): Cloud {
  return {
    storageSuffix,
    login: `https://${login}`,
    resourceManager: `https://${manager}`,
    audience: `https://${manager}`,
  };
}

const CLOUDS: readonly (readonly [names: readonly string[], Cloud])[] = [
  [["public", "global", "canary"], cloud("core.windows.net", "login.microsoftonline.com", "management.azure.com")],
  [
    ["usgovernment", "usgovernmentl4", "usgovernmentl5", "dod"],
    cloud("core.usgovcloudapi.net", "login.microsoftonline.us", "management.usgovcloudapi.net"),
  ],
  [["china"], cloud("core.chinacloudapi.cn", "login.chinacloudapi.cn", "management.chinacloudapi.cn")],
];

export async function requestJson(client: HttpClient, url: URL, request: HttpRequest): Promise<Fields> {
  const answer = await client.send(url, request);
  if (answer.status !== 200) throw unexpected(answer);
  return Fields.parse(answer.body, `the answer of ${url.host}`);
}

export async function cloudOf(settings: Settings, client: HttpClient): Promise<Cloud> {
  settings.exclusive("environment", "metadata_host");
  const host = settings.string("metadata_host", "ARM_METADATA_HOST", "ARM_METADATA_HOSTNAME");
  if (!host) {
    const name = settings.string("environment", "ARM_ENVIRONMENT") ?? "public";
    const known = CLOUDS.find(([names]) => names.includes(name));
    return known?.[1] ?? settings.invalid("environment", "must be public, usgovernment or china");
  }
  const url = new URL(`https://${host}/metadata/endpoints?api-version=2023-11-01`);
  const described = await requestJson(client, url, { method: "GET" });
  const authentication = described.object("authentication");
  return {
    storageSuffix: described.object("suffixes").string("storage"),
    login: authentication.string("loginEndpoint"),
    resourceManager: described.string("resourceManager"),
    audience: authentication.strings("audiences")[0] ?? authentication.invalid("audiences", "is empty"),
    isPrivate: true,
  };
}
