import { isIP } from "node:net";
import { HttpClient, withScheme } from "../../net/http-client.ts";
import { type BackendType, objectPrefixOf } from "../backend.ts";
import { LockTable } from "../lock-table.ts";
import { type Settings, settingsSchema } from "../settings.ts";
import { SlotLock } from "../slot-lock.ts";
import { type BucketService, type StringMap, sortedFields, urlOf, WorkspaceLayout, XmlBucket } from "../xml-bucket.ts";
import { ALIBABA_SETTINGS, type AlibabaAccount, alibabaAccountOf, hmacSha1 } from "./credentials.ts";
import { Tablestore } from "./tablestore.ts";

const ACLS = ["private", "public-read", "public-read-write"];

export const backendType: BackendType = {
  schema: settingsSchema({
    ...ALIBABA_SETTINGS,
    strings: [
      ...ALIBABA_SETTINGS.strings,
      "endpoint",
      "bucket",
      "prefix",
      "key",
      "acl",
      "tablestore_endpoint",
      "tablestore_table",
    ],
    bools: ["encrypt"],
  }),
  required: ["bucket"],

  async open(settings) {
    const name = settings.required("bucket");
    if (!/^[a-z0-9-]+$/.test(name)) settings.invalid("bucket", "must be lower-case letters, digits and hyphens");
    const layout = new WorkspaceLayout(settings, "env:");
    const client = new HttpClient(settings.surroundings);
    const account = await alibabaAccountOf(settings, client);
    const bucket = new XmlBucket(bucketService(settings, name, client, account));
    const table = lockTableOf(settings, client, account);
    return {
      workspaces: {
        list: () => layout.workspacesIn(bucket),
        async delete(workspace) {
          await table?.deleteDigest(`${name}/${layout.keyOf(workspace)}`);
          await bucket.delete(layout.keyOf(workspace));
        },
      },
      async store(workspace) {
        const key = layout.keyOf(workspace);
        const path = `${name}/${key}`;
        const get = (): Promise<Uint8Array | undefined> => bucket.get(key);
        return {
          location: bucket.locationOf(key),
          read: () => table?.verified(path, get) ?? get(),
          write: (data) => table?.replacing(path, data, () => bucket.put(key, data)) ?? bucket.put(key, data),
          lock: table && new SlotLock([table.lockSlot(path)], path),
          // OpenTofu takes any object under the prefix for a workspace, so these go beside it.
          objects: bucket.objectsAt(
            layout.folder ? `${layout.folder.slice(0, -1)}.journal/${key}/` : objectPrefixOf(key),
          ),
        };
      },
      close: async () => table?.close().finally(() => client.close()) ?? client.close(),
    };
  },
};

function endpointUrl(settings: Settings, argument: string, text: string): URL {
  const address = withScheme(text, "https");
  return URL.canParse(address) ? new URL(address) : settings.invalid(argument, "must be a host or a URL");
}

function lockTableOf(settings: Settings, client: HttpClient, account: AlibabaAccount): LockTable | undefined {
  const name = settings.string("tablestore_table");
  if (!name) return undefined;
  const endpoint = settings.required("tablestore_endpoint", "ALICLOUD_TABLESTORE_ENDPOINT");
  return new LockTable(new Tablestore(endpointUrl(settings, "tablestore_endpoint", endpoint), name, client, account));
}

function bucketUrl(settings: Settings, name: string, region: string | undefined): string {
  const endpoint =
    settings.string("endpoint", "ALICLOUD_OSS_ENDPOINT", "OSS_ENDPOINT") ??
    `oss-${region ?? settings.invalid("region", 'is required, unless ALICLOUD_REGION or "endpoint" is set')}.aliyuncs.com`;
  const { protocol, host, hostname } = endpointUrl(settings, "endpoint", endpoint);
  return isIP(hostname) ? `${protocol}//${host}/${name}` : `${protocol}//${name}.${host}`;
}

function bucketService(settings: Settings, name: string, client: HttpClient, account: AlibabaAccount): BucketService {
  const url = bucketUrl(settings, name, account.region);
  const acl = settings.string("acl");
  if (acl && !ACLS.includes(acl)) settings.invalid("acl", `must be one of ${ACLS.join(", ")}`);
  const upload: StringMap = {
    ...(acl && { "x-oss-object-acl": acl }),
    ...(settings.bool("encrypt") && { "x-oss-server-side-encryption": "AES256" }),
  };
  return {
    location: `oss://${name}`,
    uploadHeaders: () => upload,
    async send(request) {
      const { id, secret, token, source } = await account.keys();
      const { method, key, body } = request;
      const headers: StringMap = {
        ...request.headers,
        date: new Date().toUTCString(),
        ...(token && { "x-oss-security-token": token }),
      };
      const own = sortedFields(headers).filter(([header]) => header.startsWith("x-oss-"));
      const lines = [
        method,
        headers["content-md5"],
        headers["content-type"],
        headers.date,
        ...own.map((pair) => pair.join(":")),
      ];
      const authorization = `OSS ${id}:${hmacSha1(secret, [...lines, `/${name}/${key}`].join("\n"))}`;
      return client.send(urlOf(url, request), {
        method,
        headers: { ...headers, authorization },
        body,
        credentialSource: source,
      });
    },
  };
}
