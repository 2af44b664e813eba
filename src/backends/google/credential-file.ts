import { createSign } from "node:crypto";
import { basicAuthorization } from "../../net/authorization.ts";
import type { HttpRequest } from "../../net/http-client.ts";
import { formRequest, jsonIn } from "../../net/json.ts";
import { member, requiredString, stringMember, stringsMember } from "../../support/untrusted-json.ts";
import { subjectToken } from "./subject-token.ts";
import {
  type AccessToken,
  CLOUD_PLATFORM,
  CREDENTIALS,
  DEFAULT_UNIVERSE,
  impersonate,
  type SignIn,
  tokenIn,
} from "./tokens.ts";

const TOKEN_URL = "https://oauth2.googleapis.com/token";
const ASSERTION_SECONDS = 3600;
const CLOCK_SKEW_SECONDS = 10;

/** A token for the content of a credentials file, of any type. */
export async function tokenFromFile(signIn: SignIn, file: unknown, scope: string): Promise<AccessToken> {
  const type = requiredString(file, "type", CREDENTIALS);
  switch (type) {
    case "service_account":
      return serviceAccountToken(signIn, file, scope);
    case "authorized_user": {
      const client = { client_id: stringMember(file, "client_id"), client_secret: stringMember(file, "client_secret") };
      return exchange(
        signIn,
        stringMember(file, "token_uri") ?? TOKEN_URL,
        formRequest({ ...refresh(file), ...client }),
      );
    }
    case "external_account_authorized_user":
      return exchange(signIn, securityTokenUrl(file, "oauthtoken"), formRequest(refresh(file), clientHeaders(file)));
    case "external_account":
      return federatedToken(signIn, file, scope);
    case "impersonated_service_account": {
      const source = await tokenFromFile(signIn, member(file, "source_credentials"), CLOUD_PLATFORM);
      const url = requiredString(file, "service_account_impersonation_url", CREDENTIALS);
      return impersonate(signIn.client, source, { url, scope, delegates: stringsMember(file, "delegates") });
    }
    default:
      throw new Error(`Google credentials of type "${type}" are not supported`);
  }
}

async function exchange({ client }: SignIn, url: string, request: HttpRequest): Promise<AccessToken> {
  return tokenIn(jsonIn(await client.send(new URL(url), { ...request, credentialSource: CREDENTIALS })));
}

function refresh(file: unknown): Record<string, string> {
  return { grant_type: "refresh_token", refresh_token: requiredString(file, "refresh_token", CREDENTIALS) };
}

function clientHeaders(file: unknown): HttpRequest["headers"] {
  const id = stringMember(file, "client_id");
  return { authorization: id && basicAuthorization(id, stringMember(file, "client_secret")) };
}

function universeOf(file: unknown): string {
  return stringMember(file, "universe_domain") || DEFAULT_UNIVERSE;
}

function securityTokenUrl(file: unknown, method: string): string {
  return stringMember(file, "token_url") ?? `https://sts.${universeOf(file)}/v1/${method}`;
}

async function serviceAccountToken(signIn: SignIn, file: unknown, scope: string): Promise<AccessToken> {
  const account = requiredString(file, "client_email", CREDENTIALS);
  const iat = Math.floor(Date.now() / 1000) - CLOCK_SKEW_SECONDS;
  const claims = { iss: account, scope, iat, exp: iat + ASSERTION_SECONDS };
  // Other universes have no token endpoint: their services take the signed claims themselves.
  if (universeOf(file) !== DEFAULT_UNIVERSE) {
    return { value: signedJwt(file, { ...claims, sub: account }), expiresAt: claims.exp * 1000 };
  }
  const url = stringMember(file, "token_uri") ?? TOKEN_URL;
  const assertion = signedJwt(file, { ...claims, aud: url });
  return exchange(signIn, url, formRequest({ grant_type: "urn:ietf:params:oauth:grant-type:jwt-bearer", assertion }));
}

function signedJwt(file: unknown, claims: object): string {
  const header = { alg: "RS256", typ: "JWT", kid: stringMember(file, "private_key_id") };
  const content = [header, claims].map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
  const key = requiredString(file, "private_key", CREDENTIALS);
  try {
    return `${content}.${createSign("sha256").update(content).sign(key, "base64url")}`;
  } catch {
    throw new Error(`the "private_key" in ${CREDENTIALS} is not a key in PEM`);
  }
}

/** Workload and workforce identity federation: another party's proof is exchanged for Google's token (RFC 8693). */
async function federatedToken(signIn: SignIn, file: unknown, scope: string): Promise<AccessToken> {
  const url = stringMember(file, "service_account_impersonation_url");
  const userProject = stringMember(file, "client_id") ? undefined : stringMember(file, "workforce_pool_user_project");
  const fields = {
    grant_type: "urn:ietf:params:oauth:grant-type:token-exchange",
    requested_token_type: "urn:ietf:params:oauth:token-type:access_token",
    audience: requiredString(file, "audience", CREDENTIALS),
    scope: url ? CLOUD_PLATFORM : scope,
    subject_token_type: requiredString(file, "subject_token_type", CREDENTIALS),
    subject_token: await subjectToken(signIn, file),
    options: userProject && JSON.stringify({ userProject }),
  };
  const token = await exchange(signIn, securityTokenUrl(file, "token"), formRequest(fields, clientHeaders(file)));
  return url ? impersonate(signIn.client, token, { url, scope }) : token;
}
