import { createHash } from "node:crypto";
import { type HttpAnswer, HttpClient, type HttpRequest, headerOf, withScheme } from "../../net/http-client.ts";
import { ANSWER, jsonIn, successful } from "../../net/json.ts";
import { listMember, requiredString, stringMember } from "../../support/untrusted-json.ts";
import { contentOf } from "../credentials.ts";
import type { Settings } from "../settings.ts";
import { type GoogleSigner, googleSigner } from "./credentials.ts";
import { DEFAULT_UNIVERSE } from "./tokens.ts";

/** As a condition, it asks that there be no object. */
export const NO_GENERATION = "0";

const SCOPE = "https://www.googleapis.com/auth/devstorage.read_write";

type Query = Readonly<Record<string, string | undefined>>;

/** What is sent along with each read and write of an encrypted object. */
export interface ObjectKey {
  readonly headers?: HttpRequest["headers"];
  readonly kmsKeyName?: string;
}

export interface ObjectVersion {
  readonly data: Buffer;
  /** As text, since it has 64 bits. */
  readonly generation: string;
}

export async function objectKeyOf(settings: Settings): Promise<ObjectKey> {
  const kmsKeyName = settings.string("kms_encryption_key", "GOOGLE_KMS_ENCRYPTION_KEY");
  const given = settings.string("encryption_key", "GOOGLE_ENCRYPTION_KEY");
  if (!given) return { kmsKeyName };
  if (kmsKeyName) settings.invalid("encryption_key", 'cannot be set together with "kms_encryption_key"');
  const key = Buffer.from(await contentOf(settings, given), "base64");
  if (key.length !== 32) settings.invalid("encryption_key", "must be 32 bytes in base64, or a file that holds them");
  const headers = {
    "x-goog-encryption-algorithm": "AES256",
    "x-goog-encryption-key": key.toString("base64"),
    "x-goog-encryption-key-sha256": createHash("sha256").update(key).digest("base64"),
  };
  return { headers };
}

/** A bucket of Cloud Storage, through its JSON API. */
export class Bucket {
  static async open(settings: Settings, name: string): Promise<Bucket> {
    const client = new HttpClient(settings.surroundings);
    const emulator = settings.variable("STORAGE_EMULATOR_HOST");
    if (emulator)
      return new Bucket(name, apiUrl(settings, withScheme(emulator, "http")), client, async (request) => request);
    const universe = settings.string("universe_domain", "GOOGLE_BACKEND_UNIVERSE_DOMAIN") ?? DEFAULT_UNIVERSE;
    const custom = settings.string(
      "storage_custom_endpoint",
      "GOOGLE_BACKEND_STORAGE_CUSTOM_ENDPOINT",
      "GOOGLE_STORAGE_CUSTOM_ENDPOINT",
    );
    const api = apiUrl(settings, withScheme(custom ?? `storage.${universe}`, "https"));
    const credentialVariables = ["GOOGLE_BACKEND_CREDENTIALS", "GOOGLE_CREDENTIALS"];
    return new Bucket(
      name,
      api,
      client,
      await googleSigner(settings, client, { scope: SCOPE, credentialVariables, universe }),
    );
  }

  private constructor(
    readonly name: string,
    readonly api: URL,
    private readonly client: HttpClient,
    private readonly signer: GoogleSigner,
  ) {}

  async get(object: string, key: ObjectKey = {}, generation?: string): Promise<ObjectVersion | undefined> {
    const query = { alt: "media", generation };
    const answer = await this.send(this.urlOf(object), query, { method: "GET", headers: key.headers });
    if (isAbsent(answer)) return undefined;
    return { data: successful(answer).body, generation: headerOf(answer, "x-goog-generation") ?? "" };
  }

  /** Gives the new generation, or undefined if the object does not have the one that is asked for. */
  async put(
    name: string,
    body: Uint8Array,
    key: ObjectKey = {},
    ifGenerationMatch?: string,
  ): Promise<string | undefined> {
    const url = new URL(`/upload/storage/v1/b/${encodeURIComponent(this.name)}/o`, this.api);
    const query = { uploadType: "media", name, kmsKeyName: key.kmsKeyName, ifGenerationMatch };
    const headers = { "content-type": "application/json", ...key.headers };
    const answer = await this.send(url, query, { method: "POST", headers, body });
    if (answer.status === 412 && ifGenerationMatch) return undefined;
    return requiredString(jsonIn(answer), "generation", ANSWER);
  }

  /** False if the object is absent, or does not have the generation that is asked for. */
  async delete(object: string, ifGenerationMatch?: string): Promise<boolean> {
    const answer = await this.send(this.urlOf(object), { ifGenerationMatch }, { method: "DELETE" });
    if (isAbsent(answer) || (answer.status === 412 && ifGenerationMatch)) return false;
    successful(answer);
    return true;
  }

  /** What follows the prefix in each name. With a delimiter, only where that does not hold it. */
  async list(prefix: string, delimiter?: string): Promise<string[]> {
    const names: string[] = [];
    let pageToken: string | undefined;
    do {
      const query = { prefix, delimiter, pageToken, fields: "items(name),nextPageToken" };
      const page = jsonIn(await this.send(this.urlOf(), query, { method: "GET" }));
      for (const item of listMember(page, "items"))
        names.push(requiredString(item, "name", ANSWER).slice(prefix.length));
      pageToken = stringMember(page, "nextPageToken");
    } while (pageToken);
    return names;
  }

  close(): Promise<void> {
    return this.client.close();
  }

  private urlOf(object?: string): URL {
    const steps = ["b", this.name, "o", ...(object ? [object] : [])];
    return new URL(steps.map(encodeURIComponent).join("/"), this.api);
  }

  private async send(url: URL, query: Query, request: HttpRequest): Promise<HttpAnswer> {
    for (const [name, value] of Object.entries(query)) if (value) url.searchParams.set(name, value);
    return this.client.send(url, await this.signer(request));
  }
}

function apiUrl(settings: Settings, endpoint: string): URL {
  const url = URL.canParse(endpoint) ? new URL(endpoint) : settings.invalid("storage_custom_endpoint", "must be a URL");
  return url.pathname === "/" ? new URL("/storage/v1/", url) : url;
}

/** A missing bucket has the same status, and must not pass for an empty state. */
function isAbsent({ status, body }: HttpAnswer): boolean {
  return status === 404 && !body.includes("bucket does not exist");
}
