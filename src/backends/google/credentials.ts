import { existsSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { codeOf } from "../../diagnostics/causes.ts";
import { messageOf } from "../../diagnostics/diagnostic.ts";
import { type HttpClient, type HttpRequest, sendDirectly } from "../../net/http-client.ts";
import { jsonIn } from "../../net/json.ts";
import { isOutage } from "../../net/outage.ts";
import { stringMember, tryParseJson } from "../../support/untrusted-json.ts";
import { contentOf, readJson, renewing } from "../credentials.ts";
import type { SettingNames, Settings } from "../settings.ts";
import { tokenFromFile } from "./credential-file.ts";
import { type AccessToken, CLOUD_PLATFORM, DEFAULT_UNIVERSE, impersonate, tokenIn } from "./tokens.ts";

export const GOOGLE_SETTINGS = {
  strings: ["credentials", "access_token", "impersonate_service_account"],
  stringLists: ["impersonate_service_account_delegates"],
} satisfies SettingNames;

/** Adds to a request who is asking. */
export type GoogleSigner = (request: HttpRequest) => Promise<HttpRequest>;

export interface GoogleService {
  readonly scope: string;
  /** The environment variables that stand for `credentials`. */
  readonly credentialVariables: readonly string[];
  readonly universe?: string;
}

interface Identity {
  /** For the log. */
  readonly source: string | undefined;
  token(scope: string): Promise<AccessToken>;
  /** The project that a person's requests are billed to. */
  readonly quotaProject?: string;
}

/** Google's chain of credentials, and then the account to impersonate. */
export async function googleSigner(
  settings: Settings,
  client: HttpClient,
  service: GoogleService,
): Promise<GoogleSigner> {
  const { scope, universe = DEFAULT_UNIVERSE } = service;
  const identity = await identityOf(settings, client, service);
  const account = settings.string(
    "impersonate_service_account",
    "GOOGLE_BACKEND_IMPERSONATE_SERVICE_ACCOUNT",
    "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT",
  );
  const delegates = settings.strings("impersonate_service_account_delegates");
  const token = renewing(async () => {
    if (!account) return identity.token(scope);
    const url = `https://iamcredentials.${universe}/v1/projects/-/serviceAccounts/${account}:generateAccessToken`;
    return impersonate(client, await identity.token(CLOUD_PLATFORM), { url, scope, delegates });
  });
  // An impersonated account pays with its own project.
  const project = settings.variable("GOOGLE_CLOUD_QUOTA_PROJECT") ?? (account ? undefined : identity.quotaProject);
  const credentialSource = account ? `${identity.source}, as ${account}` : identity.source;
  return async (request) => {
    const headers = { ...request.headers, authorization: `Bearer ${await token()}`, "x-goog-user-project": project };
    return { ...request, headers, credentialSource };
  };
}

async function identityOf(settings: Settings, client: HttpClient, service: GoogleService): Promise<Identity> {
  const given = settings.string("access_token", "GOOGLE_OAUTH_ACCESS_TOKEN");
  if (given) {
    return {
      source: settings.sourceOf("access_token", "GOOGLE_OAUTH_ACCESS_TOKEN"),
      token: async () => ({ value: given.trim() }),
    };
  }
  const file = (await givenCredentials(settings, service)) ?? (await defaultCredentials(settings));
  if (file === undefined)
    return { source: "the metadata server", token: (scope) => tokenFromMetadata(settings, scope) };
  const variables = [...service.credentialVariables, "GOOGLE_APPLICATION_CREDENTIALS"];
  return {
    source: settings.sourceOf("credentials", ...variables) ?? "gcloud's default credentials",
    token: (scope) => tokenFromFile({ settings, client }, file, scope),
    quotaProject: stringMember(file, "quota_project_id"),
  };
}

async function givenCredentials(settings: Settings, { credentialVariables }: GoogleService): Promise<unknown> {
  const given = settings.string("credentials", ...credentialVariables);
  if (!given) return undefined;
  const json = tryParseJson(await contentOf(settings, given));
  return json ?? settings.invalid("credentials", "is neither JSON nor the path of a JSON file");
}

/** Application default credentials: the file that a variable names, or else the one that gcloud writes. */
async function defaultCredentials(settings: Settings): Promise<unknown> {
  const named = settings.variable("GOOGLE_APPLICATION_CREDENTIALS");
  if (named) return readJson(settings.resolve(named));
  const { APPDATA = "", HOME = homedir() } = settings.surroundings.env;
  const folder = process.platform === "win32" ? APPDATA : path.join(HOME, ".config");
  const file = path.join(folder, "gcloud", "application_default_credentials.json");
  return existsSync(file) ? readJson(file) : undefined;
}

async function tokenFromMetadata(settings: Settings, scope: string): Promise<AccessToken> {
  const host = settings.variable("GCE_METADATA_HOST") ?? "metadata.google.internal";
  const url = new URL(`http://${host}/computeMetadata/v1/instance/service-accounts/default/token`);
  url.searchParams.set("scopes", scope);
  try {
    return tokenIn(
      jsonIn(
        await sendDirectly(url, { method: "GET", headers: { "metadata-flavor": "Google" } }, settings.surroundings),
      ),
    );
  } catch (cause) {
    // Outside Google's cloud the name does not resolve, and trying again would not help.
    if (isOutage(cause) && !["ENOTFOUND", "EAI_AGAIN"].includes(codeOf(cause))) throw cause;
    const remedy = "Set GOOGLE_APPLICATION_CREDENTIALS, or run `gcloud auth application-default login`";
    throw new Error(
      `no Google credentials were found, and the metadata server gave none (${messageOf(cause)}). ${remedy}`,
    );
  }
}
