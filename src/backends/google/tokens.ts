import type { HttpClient } from "../../net/http-client.ts";
import { ANSWER, jsonIn, jsonRequest } from "../../net/json.ts";
import { member, requiredString, stringMember } from "../../support/untrusted-json.ts";
import type { Expiring } from "../credentials.ts";
import type { Settings } from "../settings.ts";

export const DEFAULT_UNIVERSE = "googleapis.com";
export const CLOUD_PLATFORM = "https://www.googleapis.com/auth/cloud-platform";
/** How messages begin that are about the content of a credentials file. */
export const CREDENTIALS = "the file of Google credentials";

export type AccessToken = Expiring<string>;

/** What it takes to ask for a token. */
export interface SignIn {
  readonly settings: Settings;
  readonly client: HttpClient;
}

interface Impersonation {
  /** Of the account's `generateAccessToken` method. */
  readonly url: string;
  readonly scope: string;
  readonly delegates?: readonly string[];
}

/** From the answer of an OAuth token endpoint. */
export function tokenIn(answer: unknown): AccessToken {
  const expiresAt = Date.now() + Number(member(answer, "expires_in")) * 1000;
  return { value: requiredString(answer, "access_token", ANSWER), expiresAt };
}

export async function impersonate(
  client: HttpClient,
  source: AccessToken,
  target: Impersonation,
): Promise<AccessToken> {
  const delegates = target.delegates?.map((name) => (name.includes("/") ? name : `projects/-/serviceAccounts/${name}`));
  const request = jsonRequest(
    "POST",
    { scope: [target.scope], delegates },
    { authorization: `Bearer ${source.value}` },
  );
  const answer = jsonIn(await client.send(new URL(target.url), { ...request, credentialSource: "Google's chain" }));
  const expiresAt = Date.parse(stringMember(answer, "expireTime") ?? "");
  return { value: requiredString(answer, "accessToken", ANSWER), expiresAt };
}
