import { createHash, createHmac } from "node:crypto";
import type { HttpClient } from "../../net/http-client.ts";
import { ANSWER, jsonIn } from "../../net/json.ts";
import { HttpError } from "../../net/outage.ts";
import { member, requiredString, stringMember } from "../../support/untrusted-json.ts";
import { renewing } from "../credentials.ts";
import type { Settings } from "../settings.ts";

const API_VERSION = "2018-08-13";
const CONTENT_TYPE = "application/json";
/** These APIs answer 200 whatever happens. This is the status that each kind of error stands for. */
const STATUSES: readonly (readonly [RegExp, number])[] = [
  [/^RequestLimitExceeded/, 429],
  [/^(InternalError|ServiceUnavailable)/, 503],
  [/^(AuthFailure|UnauthorizedOperation)/, 403],
];

export interface TencentKeys {
  readonly id: string;
  readonly secret: string;
  readonly token?: string;
  /** For the log. */
  readonly source: string | undefined;
}

export class TencentError extends HttpError {
  constructor(
    readonly code: string,
    action: string,
    message: string,
  ) {
    super(`${action} failed with ${code}: ${message}`, STATUSES.find(([kind]) => kind.test(code))?.[1] ?? 400);
  }
}

/** Tencent Cloud's tag and token services. */
export class TencentApi {
  constructor(
    private readonly client: HttpClient,
    private readonly region: string,
    readonly keys: () => Promise<TencentKeys>,
  ) {}

  async call(service: "tag" | "sts", action: string, input: object): Promise<unknown> {
    const keys = await this.keys();
    const url = new URL(`https://${service}.tencentcloudapi.com/`);
    const [body, now] = [JSON.stringify(input), new Date()];
    const headers = {
      authorization: authorization(keys, service, url.host, body, now),
      "content-type": CONTENT_TYPE,
      "x-tc-action": action,
      "x-tc-language": "en-US",
      "x-tc-region": this.region,
      "x-tc-timestamp": `${seconds(now)}`,
      "x-tc-token": keys.token,
      "x-tc-version": API_VERSION,
    };
    const response = member(
      jsonIn(await this.client.send(url, { method: "POST", headers, body, credentialSource: keys.source })),
      "Response",
    );
    const failure = member(response, "Error");
    if (!failure) return response;
    throw new TencentError(requiredString(failure, "Code", ANSWER), action, stringMember(failure, "Message") ?? "");
  }
}

export function seconds(time: Date): number {
  return Math.floor(time.getTime() / 1000);
}

/** Signature version 3. */
function authorization({ id, secret }: TencentKeys, service: string, host: string, body: string, now: Date): string {
  const sha256 = (text: string): string => createHash("sha256").update(text).digest("hex");
  const hmac = (key: Buffer, text: string): Buffer => createHmac("sha256", key).update(text).digest();
  const scope = [now.toISOString().slice(0, 10), service, "tc3_request"];
  const request = [
    "POST",
    "/",
    "",
    `content-type:${CONTENT_TYPE}`,
    `host:${host}`,
    "",
    "content-type;host",
    sha256(body),
  ];
  const text = ["TC3-HMAC-SHA256", seconds(now), scope.join("/"), sha256(request.join("\n"))].join("\n");
  const signature = hmac(scope.reduce(hmac, Buffer.from(`TC3${secret}`)), text).toString("hex");
  return `TC3-HMAC-SHA256 Credential=${id}/${scope.join("/")}, SignedHeaders=content-type;host, Signature=${signature}`;
}

/** With the keys of the settings, or of the role that those assume. */
export function tencentApiOf(settings: Settings, client: HttpClient, region: string): TencentApi {
  const own = {
    id: settings.required("secret_id", "TENCENTCLOUD_SECRET_ID"),
    secret: settings.required("secret_key", "TENCENTCLOUD_SECRET_KEY"),
    source: settings.sourceOf("secret_id", "TENCENTCLOUD_SECRET_ID"),
    token: settings.string("security_token", "TENCENTCLOUD_SECURITY_TOKEN"),
  };
  const api = new TencentApi(client, region, async () => own);
  const role = settings.object("assume_role");
  if (!role) return api;
  const policy = role.string("policy");
  const input = {
    RoleArn: role.required("role_arn", "TENCENTCLOUD_ASSUME_ROLE_ARN"),
    RoleSessionName: role.required("session_name", "TENCENTCLOUD_ASSUME_ROLE_SESSION_NAME"),
    DurationSeconds: role.within("session_duration", 0, 43_200, "TENCENTCLOUD_ASSUME_ROLE_SESSION_DURATION") || 7200,
    Policy: policy && encodeURIComponent(policy),
  };
  const assumed = renewing(async () => {
    const answer = await api.call("sts", "AssumeRole", input);
    const field = (name: string): string => requiredString(member(answer, "Credentials"), name, ANSWER);
    const value = {
      id: field("TmpSecretId"),
      secret: field("TmpSecretKey"),
      token: field("Token"),
      source: `the role ${input.RoleArn}`,
    };
    return { value, expiresAt: Number(member(answer, "ExpiredTime")) * 1000 };
  });
  return new TencentApi(client, region, assumed);
}
