// What the resource manager knows of the storage account.
import type { HttpClient } from "../../net/http-client.ts";
import type { Fields } from "../../state/fields.ts";
import type { Settings } from "../settings.ts";
import { askCli } from "./cli.ts";
import { type Cloud, requestJson } from "./cloud.ts";
import { type AzureIdentity, CLI_SOURCE, named } from "./identity.ts";

interface SignedIn {
  readonly settings: Settings;
  readonly cloud: Cloud;
  readonly identity: AzureIdentity;
  readonly client: HttpClient;
}

async function subscriptionOf(settings: Settings, identity: AzureIdentity): Promise<string> {
  const given = named("subscription_id");
  if (settings.string(...given) || identity.source !== CLI_SOURCE) return settings.required(...given);
  return (await askCli(settings, ["account", "show", "--query", "id", "--output", "tsv"])).trim();
}

async function ask({ settings, cloud, identity, client }: SignedIn, action = ""): Promise<Fields> {
  const group = encodeURIComponent(settings.required("resource_group_name"));
  const subscription = encodeURIComponent(await subscriptionOf(settings, identity));
  const account = `providers/Microsoft.Storage/storageAccounts/${settings.required("storage_account_name")}`;
  const route = `/subscriptions/${subscription}/resourceGroups/${group}/${account}${action}?api-version=2023-05-01`;
  const access = await identity.getToken(`${cloud.audience}/.default`);
  return requestJson(client, new URL(route, cloud.resourceManager), {
    ...(action ? { method: "POST", body: "" } : { method: "GET" }),
    headers: { authorization: `Bearer ${access?.token}` },
    credentialSource: identity.source,
  });
}

export async function lookUpAccessKey(signedIn: SignedIn): Promise<string> {
  const answer = await ask(signedIn, "/listKeys");
  return (answer.objects("keys")[0] ?? answer.invalid("keys", "is empty")).string("value");
}

/** An account in an Azure DNS zone has an address that cannot be told from its name. */
export async function lookUpBlobEndpoint(signedIn: SignedIn): Promise<string> {
  return (await ask(signedIn)).object("properties").object("primaryEndpoints").string("blob");
}
