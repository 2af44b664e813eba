import { createHmac, randomUUID } from "node:crypto";
import { type HttpClient, sendDirectly, withScheme } from "../../net/http-client.ts";
import { ANSWER, formRequest, jsonIn } from "../../net/json.ts";
import { listMember, member, requiredString, stringMember } from "../../support/untrusted-json.ts";
import { type Expiring, readJson, renewing } from "../credentials.ts";
import type { SettingNames, Settings } from "../settings.ts";
import { percentEncode, queryString } from "../xml-bucket.ts";

const METADATA_SERVER = "http://100.100.100.200";
const [SHORTEST_SESSION, LONGEST_SESSION] = [900, 3600];

export const ALIBABA_SETTINGS = {
  strings: [
    ...["access_key", "secret_key", "security_token", "ecs_role_name", "region", "sts_endpoint"],
    ...["shared_credentials_file", "profile", "assume_role_role_arn", "assume_role_session_name", "assume_role_policy"],
  ],
  numbers: ["assume_role_session_expiration"],
  blockSets: { assume_role: { strings: ["role_arn", "session_name", "policy"], numbers: ["session_expiration"] } },
} satisfies SettingNames;

export interface AlibabaKeys {
  readonly id: string;
  readonly secret: string;
  readonly token?: string;
  /** For the log. */
  readonly source: string | undefined;
}

export interface AlibabaAccount {
  readonly region: string | undefined;
  keys(): Promise<AlibabaKeys>;
}

/** A field of the profile, provided that the profile has this mode, if one is named. */
type Profile = (field: string, mode?: string) => string | undefined;

export function hmacSha1(secret: string, text: string): string {
  return createHmac("sha1", secret).update(text).digest("base64");
}

export async function alibabaAccountOf(settings: Settings, client: HttpClient): Promise<AlibabaAccount> {
  const profile = await profileOf(settings);
  const region = settings.string("region", "ALICLOUD_REGION", "ALICLOUD_DEFAULT_REGION") ?? profile("region_id");
  const own = ownKeys(settings, profile);
  const role = roleOf(settings, profile);
  if (!role) return { region, keys: own };
  const endpoint = withScheme(settings.string("sts_endpoint", "ALICLOUD_STS_ENDPOINT") ?? "sts.aliyuncs.com", "https");
  return { region, keys: renewing(async () => assumeRole(client, new URL(endpoint), await own(), role)) };
}

/** From the configuration of the `aliyun` command. */
async function profileOf(settings: Settings): Promise<Profile> {
  const name = settings.string("profile", "ALICLOUD_PROFILE");
  if (!name) return () => undefined;
  const file =
    settings.file("shared_credentials_file", "ALICLOUD_SHARED_CREDENTIALS_FILE") ??
    settings.resolve("~/.aliyun/config.json");
  const content = await readJson(file).catch((cause) => (cause.code === "ENOENT" ? undefined : Promise.reject(cause)));
  const profile = listMember(content, "profiles").find((each) => member(each, "name") === name);
  return (field, mode) => {
    const value = mode && member(profile, "mode") !== mode ? undefined : member(profile, field);
    return value ? String(value) : undefined;
  };
}

function ownKeys(settings: Settings, profile: Profile): AlibabaAccount["keys"] {
  const profileRole = profile("ram_role_name", "EcsRamRole");
  const inProfile = (field: string): string | undefined => (profileRole ? undefined : profile(field));
  const id =
    settings.string("access_key", "ALICLOUD_ACCESS_KEY", "ALICLOUD_ACCESS_KEY_ID") ?? inProfile("access_key_id");
  if (id) {
    const secret =
      settings.string("secret_key", "ALICLOUD_SECRET_KEY", "ALICLOUD_ACCESS_KEY_SECRET") ??
      inProfile("access_key_secret") ??
      settings.required("secret_key", "ALICLOUD_SECRET_KEY");
    const token = settings.string("security_token", "ALICLOUD_SECURITY_TOKEN") ?? profile("sts_token", "StsToken");
    const source = settings.sourceOf("access_key", "ALICLOUD_ACCESS_KEY", "ALICLOUD_ACCESS_KEY_ID") ?? "the profile";
    return async () => ({ id, secret, token, source });
  }
  const role =
    settings.string("ecs_role_name", "ALICLOUD_ECS_ROLE_NAME") ??
    profileRole ??
    settings.invalid(
      "access_key",
      'is required, unless ALICLOUD_ACCESS_KEY, a "profile" with keys or "ecs_role_name" is set',
    );
  return renewing(() => instanceKeys(METADATA_SERVER, role));
}

function temporaryKeys(json: unknown, source: string): Expiring<AlibabaKeys> {
  const field = (name: string): string => requiredString(json, name, ANSWER);
  const value = { id: field("AccessKeyId"), secret: field("AccessKeySecret"), token: field("SecurityToken"), source };
  return { value, expiresAt: Date.parse(stringMember(json, "Expiration") ?? "") };
}

/** The keys of the machine's role. */
export async function instanceKeys(server: string, role: string): Promise<Expiring<AlibabaKeys>> {
  const url = new URL(`/latest/meta-data/ram/security-credentials/${encodeURIComponent(role)}`, server);
  return temporaryKeys(jsonIn(await sendDirectly(url, { method: "GET" })), "the instance's role");
}

/** The parameters of AssumeRole. */
function roleOf(settings: Settings, profile: Profile): Record<string, string> | undefined {
  if (settings.object("assume_role"))
    settings.deprecated("assume_role", 'Use "assume_role_role_arn" and the arguments like it.');
  const isFlat = settings.string("assume_role_role_arn", "ALICLOUD_ASSUME_ROLE_ARN") !== undefined;
  const [given, prefix] = isFlat
    ? [settings, "assume_role_"]
    : [settings.object("assume_role") ?? settings.empty(), ""];
  const RoleArn =
    given.string(`${prefix}role_arn`, "ALICLOUD_ASSUME_ROLE_ARN") ?? profile("ram_role_arn", "RamRoleArn");
  if (!RoleArn) return undefined;
  const name = given.string(`${prefix}session_name`, "ALICLOUD_ASSUME_ROLE_SESSION_NAME");
  const seconds =
    given.within(`${prefix}session_expiration`, SHORTEST_SESSION, LONGEST_SESSION) ??
    profile("expired_seconds", "RamRoleArn") ??
    settings.variable("ALICLOUD_ASSUME_ROLE_SESSION_EXPIRATION");
  const Policy = given.string(`${prefix}policy`);
  return {
    RoleArn,
    RoleSessionName: name ?? profile("ram_session_name", "RamRoleArn") ?? "tufa",
    DurationSeconds: `${seconds ?? LONGEST_SESSION}`,
    ...(Policy && { Policy }),
  };
}

async function assumeRole(
  client: HttpClient,
  url: URL,
  keys: AlibabaKeys,
  role: Record<string, string>,
): Promise<Expiring<AlibabaKeys>> {
  const fields = {
    ...role,
    Action: "AssumeRole",
    Version: "2015-04-01",
    Format: "JSON",
    AccessKeyId: keys.id,
    ...(keys.token && { SecurityToken: keys.token }),
    SignatureMethod: "HMAC-SHA1",
    SignatureVersion: "1.0",
    SignatureNonce: randomUUID(),
    Timestamp: new Date().toISOString().replace(/\.\d+/, ""),
  };
  const Signature = hmacSha1(`${keys.secret}&`, `POST&%2F&${percentEncode(queryString(fields))}`);
  const answer = await client.send(url, { ...formRequest({ ...fields, Signature }), credentialSource: keys.source });
  // The message of a refusal repeats what was signed, the token included.
  const code = answer.status >= 300 && /"Code":\s*"([\w.]+)"/.exec(answer.body.toString())?.[1];
  return temporaryKeys(
    member(jsonIn(code ? { ...answer, body: Buffer.from(code) } : answer), "Credentials"),
    `the role ${role.RoleArn}`,
  );
}
