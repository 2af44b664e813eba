import { createHash, createHmac } from "node:crypto";
import type { Answer, Request, Service } from "./stand-in.ts";
import { XmlBucket, xmlError } from "./xml-bucket.ts";

export const TENCENT = { bucket: "states-1250000000", region: "ap-test" };
/** By ID: the secret, and the token that goes with it. */
const KEYS = { user: ["user-secret"], role: ["role-secret", "role-token"] };

const hmac = (algorithm: string, key: string | Buffer, text: string) =>
  createHmac(algorithm, key).update(text).digest();
const hash = (algorithm: string, data: string | Buffer) => createHash(algorithm).update(data).digest("hex");
const encode = (text: string) =>
  encodeURIComponent(text).replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);

function hasValidCosSignature({ method, url, headers }: Request): boolean {
  const fields = new URLSearchParams(headers.authorization);
  const [secret, token] = KEYS[fields.get("q-ak") ?? ""] ?? [];
  const listed = (list: string, lookUp: (name: string) => unknown) =>
    (fields.get(list)?.split(";") ?? [])
      .filter(Boolean)
      .map((name) => `${name}=${encode(String(lookUp(name)))}`)
      .join("&");
  const query = listed("q-url-param-list", (name) => url.searchParams.get(name));
  const signedHeaders = listed("q-header-list", (name) => headers[name]);
  const request = `${method.toLowerCase()}\n${decodeURIComponent(url.pathname)}\n${query}\n${signedHeaders}\n`;
  const key = hmac("sha1", secret ?? "", fields.get("q-key-time") ?? "").toString("hex");
  const signature = hmac("sha1", key, `sha1\n${fields.get("q-sign-time")}\n${hash("sha1", request)}\n`).toString("hex");
  return Boolean(secret) && signature === fields.get("q-signature") && headers["x-cos-security-token"] === token;
}

function hasValidApiSignature({ url, headers, body }: Request): boolean {
  const pattern = /^TC3-HMAC-SHA256 Credential=(\w+)\/(\S+), SignedHeaders=(\S+), Signature=(\w+)$/;
  const [, id = "", scope = "", names = "", given] = pattern.exec(headers.authorization ?? "") ?? [];
  const [secret, token] = KEYS[id] ?? [];
  const timestamp = Number(headers["x-tc-timestamp"]);
  const day = new Date(timestamp * 1000).toISOString().slice(0, 10);
  if (!secret || scope !== `${day}/${url.hostname.split(".")[0]}/tc3_request`) return false;
  const lines = names.split(";").map((name) => `${name}:${String(headers[name]).toLowerCase()}\n`);
  const request = `POST\n/\n\n${lines.join("")}\n${names}\n${hash("sha256", body)}`;
  const key = scope.split("/").reduce((key, step) => hmac("sha256", key, step), Buffer.from(`TC3${secret}`));
  const signature = hmac("sha256", key, `TC3-HMAC-SHA256\n${timestamp}\n${scope}\n${hash("sha256", request)}`);
  return signature.toString("hex") === given && headers["x-tc-token"] === token;
}

/** These APIs answer 200 whatever happens. */
export function apiError(Code: string): Answer {
  return { json: { Response: { Error: { Code, Message: "Refused." }, RequestId: "1" } } };
}

function api(actions: Record<string, (input) => object | string>): Service {
  return (request) => {
    if (!hasValidApiSignature(request)) return apiError("AuthFailure.SignatureFailure");
    const result = actions[String(request.headers["x-tc-action"])](JSON.parse(request.body.toString()));
    return typeof result === "string" ? apiError(result) : { json: { Response: { ...result, RequestId: "1" } } };
  };
}

/** Tencent Cloud's object storage, the tags that guard its lock, and its token service. */
export function tencentCloud() {
  const bucket = new XmlBucket("cos");
  const tags = new Set<string>();
  const storage: Service = (request) =>
    hasValidCosSignature(request) ? bucket.handle(request) : xmlError(403, "SignatureDoesNotMatch");
  const services = {
    [`${TENCENT.bucket}.cos.${TENCENT.region}.myqcloud.com`]: storage,
    [`${TENCENT.bucket}.cos.accelerate.myqcloud.com`]: storage,
    [`absent.cos.${TENCENT.region}.myqcloud.com`]: () => xmlError(404, "NoSuchBucket"),
    "tag.tencentcloudapi.com": api({
      CreateTag({ TagKey, TagValue }) {
        if (tags.has(`${TagKey}=${TagValue}`)) return "ResourceInUse.TagDuplicate";
        tags.add(`${TagKey}=${TagValue}`);
        return {};
      },
      DeleteTag: ({ TagKey, TagValue }) => (tags.delete(`${TagKey}=${TagValue}`) ? {} : "ResourceNotFound.TagNonExist"),
      DescribeTags: ({ TagKey, TagValue }) => ({
        Tags: tags.has(`${TagKey}=${TagValue}`) ? [{ TagKey, TagValue }] : [],
      }),
    }),
    "sts.tencentcloudapi.com": api({
      AssumeRole({ RoleArn, DurationSeconds, Policy = "{}" }) {
        if (RoleArn !== "deploy") return "ResourceNotFound.RoleNotFound";
        if (Policy !== "{}" && !Policy.startsWith("%7B")) return "InvalidParameter.StrategyFormatError";
        const Credentials = { TmpSecretId: "role", TmpSecretKey: "role-secret", Token: "role-token" };
        return { Credentials, ExpiredTime: Math.floor(Date.now() / 1000) + DurationSeconds };
      },
    }),
  };
  return { bucket, tags, services };
}
