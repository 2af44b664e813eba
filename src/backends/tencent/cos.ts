import { createHash, createHmac } from "node:crypto";
import { HttpClient, md5 } from "../../net/http-client.ts";
import type { BackendType } from "../backend.ts";
import { type Settings, settingsSchema } from "../settings.ts";
import {
  type BucketRequest,
  type BucketService,
  queryString,
  type StringMap,
  sortedFields,
  urlOf,
  WorkspaceLayout,
  XmlBucket,
} from "../xml-bucket.ts";
import { seconds, type TencentApi, type TencentKeys, tencentApiOf } from "./api.ts";
import { CosLock } from "./cos-lock.ts";

const SIGNATURE_SECONDS = 3600;

export const backendType: BackendType = {
  schema: settingsSchema({
    strings: ["secret_id", "secret_key", "security_token", "region", "bucket", "prefix", "key", "acl"],
    bools: ["encrypt", "accelerate"],
    blockSets: { assume_role: { strings: ["role_arn", "session_name", "policy"], numbers: ["session_duration"] } },
  }),
  required: ["bucket"],

  async open(settings) {
    const name = hostLabel(settings, "bucket");
    const region = hostLabel(settings, "region", "TENCENTCLOUD_REGION");
    const layout = new WorkspaceLayout(settings, "");
    const client = new HttpClient(settings.surroundings);
    const api = tencentApiOf(settings, client, region);
    const host = `${name}.cos.${settings.bool("accelerate") ? "accelerate" : region}.myqcloud.com`;
    const bucket = new XmlBucket({ location: `cos://${name}`, ...serviceAt(host, settings, client, api) });
    return {
      workspaces: {
        list: () => layout.workspacesIn(bucket),
        delete: (workspace) => bucket.delete(layout.keyOf(workspace)),
      },
      async store(workspace) {
        const key = layout.keyOf(workspace);
        return {
          location: bucket.locationOf(key),
          read: () => bucket.get(key),
          write: (data) => bucket.put(key, data),
          lock: new CosLock(bucket, api, name, `${key}.tflock`),
          // OpenTofu looks for workspaces only among the first thousand keys, so these sort last.
          objects: bucket.objectsAt(`${layout.folder}~journal/${key}/`),
        };
      },
      close: () => client.close(),
    };
  },
};

function hostLabel(settings: Settings, name: string, ...variables: string[]): string {
  const label = settings.required(name, ...variables);
  return /^[a-z0-9-]+$/.test(label) ? label : settings.invalid(name, "must be lower-case letters, digits and hyphens");
}

function serviceAt(
  host: string,
  settings: Settings,
  client: HttpClient,
  api: TencentApi,
): Omit<BucketService, "location"> {
  const acl = settings.string("acl") ?? "private";
  if (acl !== "private" && acl !== "public-read") settings.invalid("acl", "must be private or public-read");
  const encryption: StringMap = (settings.bool("encrypt") ?? true) ? { "x-cos-server-side-encryption": "AES256" } : {};
  return {
    // OpenTofu refuses an object without this digest.
    uploadHeaders: (data) => ({ "x-cos-meta-md5": md5(data, "hex"), "x-cos-acl": acl, ...encryption }),
    async send(request) {
      const keys = await api.keys();
      const signed = authorization(keys, request, { ...request.headers, host });
      const headers = { ...request.headers, authorization: signed, "x-cos-security-token": keys.token };
      return client.send(urlOf(`https://${host}`, request), {
        method: request.method,
        headers,
        body: request.body,
        credentialSource: keys.source,
      });
    },
  };
}

function authorization({ id, secret }: TencentKeys, { method, key, query }: BucketRequest, headers: StringMap): string {
  const hmac = (signingKey: string, text: string): string => createHmac("sha1", signingKey).update(text).digest("hex");
  const names = (fields?: StringMap): string =>
    sortedFields(fields)
      .map(([name]) => name)
      .join(";");
  const now = seconds(new Date());
  const period = `${now};${now + SIGNATURE_SECONDS}`;
  const request = `${method.toLowerCase()}\n/${key}\n${queryString(query)}\n${queryString(headers)}\n`;
  const signature = hmac(
    hmac(secret, period),
    `sha1\n${period}\n${createHash("sha1").update(request).digest("hex")}\n`,
  );
  return [
    "q-sign-algorithm=sha1",
    `q-ak=${id}`,
    `q-sign-time=${period}`,
    `q-key-time=${period}`,
    `q-header-list=${names(headers)}`,
    `q-url-param-list=${names(query)}`,
    `q-signature=${signature}`,
  ].join("&");
}
