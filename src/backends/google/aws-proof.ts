import { createHmac } from "node:crypto";
import { sendDirectly } from "../../net/http-client.ts";
import { ANSWER, successful } from "../../net/json.ts";
import { sha256 } from "../../support/sha256.ts";
import { requiredString, stringMember, tryParseJson } from "../../support/untrusted-json.ts";
import type { Settings } from "../settings.ts";
import { CREDENTIALS } from "./tokens.ts";

const VERIFICATION_URL = "https://sts.{region}.amazonaws.com?Action=GetCallerIdentity&Version=2011-06-15";

interface AwsKeys {
  readonly id: string;
  readonly secret: string;
  readonly token?: string;
}

/** Proves an AWS identity to Google: a signed GetCallerIdentity request, which Google sends to AWS itself. */
export async function awsProof(settings: Settings, source: unknown, audience: string): Promise<string> {
  const { region, keys } = await identityOf(settings, source);
  const url = (stringMember(source, "regional_cred_verification_url") ?? VERIFICATION_URL).replace("{region}", region);
  const time = new Date().toISOString().replace(/[-:]|\.\d+/g, "");
  // In the order of their names, as the signature needs them.
  const signed = {
    host: new URL(url).host,
    "x-amz-date": time,
    ...(keys.token && { "x-amz-security-token": keys.token }),
    "x-goog-cloud-target-resource": audience,
  };
  const all = { Authorization: authorization(keys, region, new URL(url), time, signed), ...signed };
  const headers = Object.entries(all).map(([key, value]) => ({ key, value }));
  return encodeURIComponent(JSON.stringify({ url, method: "POST", headers }));
}

/** From the environment, or else from the metadata addresses that the credentials give. */
async function identityOf(settings: Settings, source: unknown): Promise<{ region: string; keys: AwsKeys }> {
  const text = async (url: string, method: string, headers: Record<string, string | undefined>): Promise<string> =>
    successful(await sendDirectly(new URL(url), { method, headers }, settings.surroundings)).body.toString();
  const metadata = async (name: string, rest = ""): Promise<string> => {
    const sessionUrl = stringMember(source, "imdsv2_session_token_url");
    const session = sessionUrl && (await text(sessionUrl, "PUT", { "x-aws-ec2-metadata-token-ttl-seconds": "300" }));
    return text(requiredString(source, name, CREDENTIALS) + rest, "GET", { "x-aws-ec2-metadata-token": session });
  };
  // A zone's name is its region's and one letter.
  const region = settings.variable("AWS_REGION", "AWS_DEFAULT_REGION") ?? (await metadata("region_url")).slice(0, -1);
  const [id, secret] = [settings.variable("AWS_ACCESS_KEY_ID"), settings.variable("AWS_SECRET_ACCESS_KEY")];
  if (id && secret) return { region, keys: { id, secret, token: settings.variable("AWS_SESSION_TOKEN") } };
  const role = tryParseJson(await metadata("url", `/${await metadata("url")}`));
  const field = (name: string): string => requiredString(role, name, ANSWER);
  return { region, keys: { id: field("AccessKeyId"), secret: field("SecretAccessKey"), token: field("Token") } };
}

/** Signature version 4, for a POST without a body. */
function authorization(keys: AwsKeys, region: string, url: URL, time: string, headers: Record<string, string>): string {
  const hmac = (key: Buffer, text: string): Buffer => createHmac("sha256", key).update(text).digest();
  const names = Object.keys(headers).join(";");
  const lines = Object.entries(headers).map((pair) => pair.join(":"));
  const request = ["POST", url.pathname, url.search.slice(1), ...lines, "", names, sha256("")].join("\n");
  const scope = [time.slice(0, 8), region, "sts", "aws4_request"];
  const key = scope.reduce(hmac, Buffer.from(`AWS4${keys.secret}`));
  const signature = hmac(key, ["AWS4-HMAC-SHA256", time, scope.join("/"), sha256(request)].join("\n")).toString("hex");
  return `AWS4-HMAC-SHA256 Credential=${keys.id}/${scope.join("/")}, SignedHeaders=${names}, Signature=${signature}`;
}
