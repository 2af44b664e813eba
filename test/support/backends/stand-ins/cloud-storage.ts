import { createHash } from "node:crypto";
import { callerOf } from "./google-sign-in.ts";
import type { Answer, Request } from "./stand-in.ts";

export interface StoredObject {
  readonly name: string;
  readonly data: Buffer;
  readonly generation: string;
  readonly writer: string;
  readonly kmsKeyName?: string;
  /** Of the customer's key. */
  readonly keySha256?: string;
}

export const BUCKET = "states";
/** Small, so that every client has to follow pages. */
const PAGE_SIZE = 3;

function error(status: number, reason: string, message: string): Answer {
  return { status, json: { error: { code: status, message, errors: [{ reason, message }] } } };
}

function md5Of(data: Buffer): string {
  return createHash("md5").update(data).digest("base64");
}

function resource({ name, data, generation, kmsKeyName }: StoredObject) {
  return {
    bucket: BUCKET,
    name,
    generation,
    metageneration: "1",
    size: `${data.length}`,
    md5Hash: md5Of(data),
    kmsKeyName,
  };
}

function parts({ headers, body }: Request): Buffer[] {
  const boundary = /boundary=(.+)/.exec(headers["content-type"] ?? "")?.[1];
  const sections = body.toString("latin1").split(`--${boundary}`).slice(1, -1);
  return sections.map((section) => Buffer.from(section.slice(section.indexOf("\r\n\r\n") + 4, -2), "latin1"));
}

/** One bucket of Google Cloud Storage: the JSON API with its generations, and the XML API's download. */
export class CloudStorage {
  readonly objects = new Map<string, StoredObject>();
  /** Beyond what a double holds exactly. */
  private generation = 2n ** 60n;

  readonly handle = (request: Request): Answer => {
    const writer = callerOf(request);
    if (!writer) return error(401, "authError", "Invalid Credentials");
    const { pathname, searchParams } = request.url;
    const json = /^(\/upload)?\/storage\/v1\/b\/([^/]+)\/o(?:\/([^/]+))?$/.exec(pathname);
    const [, isUpload, bucket, encoded] = json ?? /^()\/([^/]+)\/(.+)$/.exec(pathname) ?? [];
    if (bucket !== BUCKET) return error(404, "notFound", "The specified bucket does not exist.");
    if (isUpload) return this.upload(request, writer);
    if (!encoded) return this.list(searchParams);
    const object = this.objects.get(decodeURIComponent(encoded));
    if (!object) return error(404, "notFound", `No such object: ${bucket}/${encoded}`);
    const refusal = this.checkGeneration(searchParams, object);
    if (refusal) return refusal;
    if (request.method === "DELETE") {
      this.objects.delete(object.name);
      return { status: 204 };
    }
    if (json && searchParams.get("alt") !== "media") return { json: resource(object) };
    if (object.keySha256 !== request.headers["x-goog-encryption-key-sha256"]) {
      const reason = object.keySha256
        ? "resourceIsEncryptedWithCustomerEncryptionKey"
        : "resourceNotEncryptedWithCustomerEncryptionKey";
      return error(400, reason, "The encryption key is missing, wrong or not needed.");
    }
    return { headers: { "x-goog-generation": object.generation }, body: object.data };
  };

  private checkGeneration(query: URLSearchParams, object?: StoredObject): Answer | undefined {
    const expected = query.get("ifGenerationMatch");
    if (expected === null || expected === (object?.generation ?? "0")) return undefined;
    return error(412, "conditionNotMet", "At least one of the pre-conditions you specified did not hold.");
  }

  private upload(request: Request, writer: string): Answer {
    const { url, headers, body } = request;
    const [metadata, data] = url.searchParams.get("uploadType") === "multipart" ? parts(request) : ["{}", body];
    const name = url.searchParams.get("name") ?? JSON.parse(metadata.toString()).name;
    const refusal = this.checkGeneration(url.searchParams, this.objects.get(name));
    if (refusal) return refusal;
    const key = headers["x-goog-encryption-key"];
    const keySha256 = key && createHash("sha256").update(String(key), "base64").digest("base64");
    if (keySha256 !== headers["x-goog-encryption-key-sha256"])
      return error(400, "invalid", "The key's digest is wrong.");
    const kmsKeyName = url.searchParams.get("kmsKeyName") ?? undefined;
    const object = { name, data, generation: `${++this.generation}`, writer, kmsKeyName, keySha256 };
    this.objects.set(name, object);
    return { json: resource(object) };
  }

  private list(query: URLSearchParams): Answer {
    const [prefix, delimiter, after] = ["prefix", "delimiter", "pageToken"].map((name) => query.get(name) ?? "");
    const found = [...this.objects.values()]
      .filter(({ name }) => name > after && name.startsWith(prefix))
      .filter(({ name }) => !delimiter || !name.slice(prefix.length).includes(delimiter))
      .sort((a, b) => (a.name < b.name ? -1 : 1));
    const page = found.slice(0, PAGE_SIZE);
    const nextPageToken = found.length > PAGE_SIZE ? page.at(-1)?.name : undefined;
    return {
      json: { kind: "storage#objects", items: page.length > 0 ? page.map(resource) : undefined, nextPageToken },
    };
  }
}
