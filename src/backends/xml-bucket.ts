// What Alibaba's OSS and Tencent's COS have in common: the calls of a bucket, and where states go in it.
import path from "node:path";
import { XMLParser } from "fast-xml-parser";
import { type HttpAnswer, md5, unexpected } from "../net/http-client.ts";
import { ANSWER, successful } from "../net/json.ts";
import { listMember, member, requiredString, stringMember } from "../support/untrusted-json.ts";
import { DEFAULT_WORKSPACE, type ObjectStore } from "./backend.ts";
import type { Settings } from "./settings.ts";

export type StringMap = Readonly<Record<string, string>>;

export interface BucketRequest {
  readonly method: string;
  /** Empty for the bucket itself. */
  readonly key: string;
  readonly query?: StringMap;
  /** With names in lower case. */
  readonly headers?: StringMap;
  readonly body?: Uint8Array;
}

export interface BucketService {
  /** For messages, such as `oss://states`. */
  readonly location: string;
  /** Signs and sends. */
  send(request: BucketRequest): Promise<HttpAnswer>;
  /** For encryption, the ACL and the like. */
  uploadHeaders(data: Uint8Array): StringMap;
}

/** By RFC 3986, which is stricter than `encodeURIComponent`. */
export function percentEncode(text: string): string {
  return encodeURIComponent(text).replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
}

/** In the order of their names, as signatures need them. */
export function sortedFields(fields: StringMap = {}): [name: string, value: string][] {
  return Object.entries(fields).sort(([a], [b]) => (a < b ? -1 : 1));
}

export function queryString(fields?: StringMap): string {
  const pairs = sortedFields(fields).map((pair) => pair.map(percentEncode).join("="));
  return pairs.join("&");
}

export function urlOf(bucketUrl: string, { key, query }: BucketRequest): URL {
  return new URL(`${bucketUrl}/${percentEncode(key).replaceAll("%2F", "/")}${query ? `?${queryString(query)}` : ""}`);
}

export class XmlBucket {
  private readonly parser = new XMLParser({ parseTagValue: false, isArray: (name) => name === "Contents" });

  constructor(private readonly service: BucketService) {}

  locationOf(key: string): string {
    return `${this.service.location}/${key}`;
  }

  async get(key: string): Promise<Buffer | undefined> {
    const answer = await this.service.send({ method: "GET", key });
    return isAbsent(answer) ? undefined : successful(answer).body;
  }

  async put(key: string, body: Uint8Array, more: StringMap = {}): Promise<void> {
    const headers = { "content-type": "application/json", "content-md5": md5(body, "base64"), ...more };
    successful(
      await this.service.send({
        method: "PUT",
        key,
        headers: { ...headers, ...this.service.uploadHeaders(body) },
        body,
      }),
    );
  }

  async delete(key: string): Promise<void> {
    const answer = await this.service.send({ method: "DELETE", key });
    if (!isAbsent(answer)) successful(answer);
  }

  /** What follows the prefix in each key. */
  async list(prefix: string): Promise<string[]> {
    const keys: string[] = [];
    for (let marker: string | undefined = ""; marker !== undefined; ) {
      const query = {
        "encoding-type": "url",
        "max-keys": "1000",
        ...(prefix && { prefix }),
        ...(marker && { marker }),
      };
      const answer = successful(await this.service.send({ method: "GET", key: "", query }));
      const page = member(this.parser.parse(answer.body), "ListBucketResult");
      if (page === undefined) throw unexpected(answer);
      const found = listMember(page, "Contents").map((item) => decodeKey(requiredString(item, "Key", ANSWER)));
      keys.push(...found);
      marker = stringMember(page, "IsTruncated") === "true" ? found.at(-1) : undefined;
    }
    return keys.map((key) => key.slice(prefix.length));
  }

  objectsAt(prefix: string): ObjectStore {
    return {
      location: this.locationOf(prefix),
      list: () => this.list(prefix),
      get: (name) => this.get(prefix + name),
      put: (name, data) => this.put(prefix + name, data),
      delete: (name) => this.delete(prefix + name),
    };
  }
}

function decodeKey(encoded: string): string {
  return decodeURIComponent(encoded.replaceAll("+", " "));
}

/** A missing bucket has the same status, and must not pass for an empty state. */
function isAbsent({ status, body }: HttpAnswer): boolean {
  return status === 404 && body.includes("<Code>NoSuchKey</Code>");
}

/** The default workspace is at `prefix/key`, and another at `prefix/NAME/key`. */
export class WorkspaceLayout {
  /** Empty, or ending in a slash. */
  readonly folder: string;
  private readonly key: string;

  constructor(settings: Settings, usualPrefix: string) {
    const prefix = settings.has("prefix") ? (settings.string("prefix") ?? "") : usualPrefix;
    if (/^\.?\//.test(prefix)) settings.invalid("prefix", 'must not start with "/" or "./"');
    this.key = settings.string("key") ?? "terraform.tfstate";
    if (/^\/|\/$/.test(this.key)) settings.invalid("key", 'must not start or end with "/"');
    this.folder = path.posix.join(prefix, "_").slice(0, -1);
    // In a URL it would climb out of the bucket's path, and name another object than was signed.
    if (this.keyOf(DEFAULT_WORKSPACE).startsWith("../")) settings.invalid("key", "must not lead out of the bucket");
  }

  keyOf(workspace: string): string {
    return path.posix.join(this.folder, workspace === DEFAULT_WORKSPACE ? "" : workspace, this.key);
  }

  async workspacesIn(bucket: XmlBucket): Promise<string[]> {
    const found = (await bucket.list(this.folder)).map((rest) => ({ rest, name: rest.split("/")[0] ?? "" }));
    const states = found.filter(({ rest, name }) => name !== "" && this.keyOf(name) === this.folder + rest);
    return states.map(({ name }) => name);
  }
}
