import { basicAuthorization } from "../../net/authorization.ts";
import { describeUrl } from "../../net/redact.ts";
import { stringMember } from "../../support/untrusted-json.ts";
import type { OciCredentials } from "../cli-config/oci.ts";
import { jsonOf, type Request } from "../downloader.ts";
import type { Installation } from "../installation.ts";
import { findCredentials, type RepositoryName } from "./credentials.ts";

/** The Authorization header that a registry's WWW-Authenticate header asks for. */
export async function answerChallenge(
  installation: Installation,
  repository: RepositoryName,
  challenge: string,
): Promise<string | undefined> {
  const credentials = await findCredentials(installation, repository);
  if (!/^bearer\b/i.test(challenge)) return passwordOf(credentials);
  if (credentials.accessToken) return `Bearer ${credentials.accessToken}`;
  const document = await installation.http.get(tokenRequest(challenge, repository, credentials));
  const json = jsonOf(document);
  const token = stringMember(json, "token") || stringMember(json, "access_token");
  if (!token) throw new Error(`${describeUrl(document.url)} answered without a token`);
  return `Bearer ${token}`;
}

function passwordOf({ username, password }: OciCredentials): string | undefined {
  return username ? basicAuthorization(username, password) : undefined;
}

/** A token service takes a password or nothing in a GET, and a refresh token in a POST. */
function tokenRequest(challenge: string, { name }: RepositoryName, credentials: OciCredentials): Request {
  const given = new Map([...challenge.matchAll(/(\w+)="([^"]*)"/g)].map(([, key = "", value = ""]) => [key, value]));
  const url = URL.parse(given.get("realm") ?? "");
  if (url?.protocol !== "https:") throw new Error("the registry does not name an https URL to get a token from");
  const wanted = { service: given.get("service") ?? "", scope: given.get("scope") ?? `repository:${name}:pull` };
  const { refreshToken } = credentials;
  if (refreshToken) {
    return { url, form: { ...wanted, grant_type: "refresh_token", refresh_token: refreshToken, client_id: "tufa" } };
  }
  for (const [key, value] of Object.entries(wanted)) url.searchParams.set(key, value);
  return { url, authorization: passwordOf(credentials) };
}
