import { readFileSync } from "node:fs";
import { basicAuthorization } from "../../net/authorization.ts";
import { certificatesAt } from "../../net/certificates.ts";
import type { Tls } from "../../net/connections.ts";
import { type HttpAnswer, HttpClient, type HttpRequest, unexpected, withScheme } from "../../net/http-client.ts";
import { Denied } from "../../net/outage.ts";
import type { Settings } from "../settings.ts";

export interface ConsulEntry {
  readonly value: Buffer;
  /** Changes with each write. */
  readonly index: number;
  /** The session that has locked the key. */
  readonly session?: string;
}

type Query = Readonly<Record<string, string>>;

/** The key of something that belongs to the state at `path`. */
export function below(path: string, name: string): string {
  return `${path.replace(/\/+$/, "")}/${name}`;
}

/** `base` is what requests are for, and `address` what messages name. They differ for an agent on a Unix socket. */
function agentOf(settings: Settings): { address: string; base: string; socketPath?: string } {
  const scheme = settings.string("scheme") ?? (settings.bool("CONSUL_HTTP_SSL", "CONSUL_HTTP_SSL") ? "https" : "http");
  const address = withScheme(settings.string("address", "CONSUL_HTTP_ADDR") ?? "127.0.0.1:8500", scheme);
  const socket = /^unix:\/\/(.+)/.exec(address)?.[1];
  if (socket) return { address, base: "http://localhost", socketPath: settings.resolve(socket) };
  if (!URL.canParse(address) || !/^https?:/.test(address)) {
    settings.invalid("address", "must be a host and port, for HTTP or HTTPS, or unix:// and the path of a socket");
  }
  // A reverse proxy may serve the agent under a path.
  const { origin, pathname } = new URL(address);
  const base = origin + pathname.replace(/\/$/, "");
  return { address: base, base };
}

function contentOf(file: string | undefined): string | undefined {
  return file && readFileSync(file, "utf8");
}

function tlsOf(settings: Settings): Tls {
  const folder = settings.variable("CONSUL_CAPATH");
  const inFolder = folder && certificatesAt(settings.resolve(folder)).join("\n");
  return {
    ca: contentOf(settings.file("ca_file", "CONSUL_CACERT")) ?? inFolder,
    cert: contentOf(settings.file("cert_file", "CONSUL_CLIENT_CERT")),
    key: contentOf(settings.file("key_file", "CONSUL_CLIENT_KEY")),
    servername: settings.variable("CONSUL_TLS_SERVER_NAME"),
    rejectUnauthorized: settings.bool("CONSUL_HTTP_SSL_VERIFY", "CONSUL_HTTP_SSL_VERIFY") ?? true,
  };
}

function headersOf(settings: Settings): HttpRequest["headers"] {
  const tokenFile = settings.variable("CONSUL_HTTP_TOKEN_FILE");
  const token =
    settings.string("access_token") ||
    contentOf(tokenFile && settings.resolve(tokenFile))?.trim() ||
    settings.variable("CONSUL_HTTP_TOKEN");
  const [user, ...password] = settings.string("http_auth", "CONSUL_HTTP_AUTH")?.split(":") ?? [];
  return { "x-consul-token": token, authorization: user && basicAuthorization(user, password.join(":")) };
}

function scopeOf(settings: Settings): Query {
  const dc = settings.string("datacenter");
  const [ns, partition] = [settings.variable("CONSUL_NAMESPACE"), settings.variable("CONSUL_PARTITION")];
  return { ...(dc && { dc }), ...(ns && { ns }), ...(partition && { partition }) };
}

/** The parts of Consul's HTTP API that the backend uses. */
export class ConsulApi {
  readonly address: string;
  /** The datacenter, namespace and partition. */
  readonly scope: Query;
  private readonly base: string;
  private readonly client: HttpClient;
  private readonly headers: HttpRequest["headers"];
  private readonly credentialSource: string | undefined;

  constructor(settings: Settings) {
    const { address, base, socketPath } = agentOf(settings);
    this.address = address;
    this.base = base;
    this.scope = scopeOf(settings);
    this.headers = headersOf(settings);
    this.credentialSource =
      settings.sourceOf("access_token", "CONSUL_HTTP_TOKEN_FILE", "CONSUL_HTTP_TOKEN") ??
      settings.sourceOf("http_auth", "CONSUL_HTTP_AUTH");
    this.client = new HttpClient(settings.surroundings, { ...tlsOf(settings), socketPath });
  }

  /** Any status but 200 and `tolerated` is an error. */
  private async send(
    method: string,
    route: string,
    query: Query,
    body?: string | Uint8Array,
    tolerated = 200,
  ): Promise<HttpAnswer> {
    const url = new URL(`${this.base}/v1/${route.split("/").map(encodeURIComponent).join("/")}`);
    url.search = new URLSearchParams({ ...this.scope, ...query }).toString();
    const answer = await this.client.send(url, {
      method,
      headers: this.headers,
      body,
      credentialSource: this.credentialSource,
    });
    if (answer.status !== 200 && answer.status !== tolerated) throw unexpected(answer);
    return answer;
  }

  async get(key: string): Promise<ConsulEntry | undefined> {
    const answer = await this.send("GET", `kv/${key}`, { consistent: "" }, undefined, 404);
    if (answer.status === 404) return undefined;
    const [entry] = JSON.parse(answer.body.toString());
    return { value: Buffer.from(entry.Value ?? "", "base64"), index: entry.ModifyIndex, session: entry.Session };
  }

  async keys(prefix: string): Promise<string[]> {
    const answer = await this.send("GET", `kv/${prefix}`, { keys: "", separator: "/", consistent: "" }, undefined, 404);
    return answer.status === 404 ? [] : JSON.parse(answer.body.toString());
  }

  /** False if a condition in the query does not hold. */
  async put(key: string, value: string | Uint8Array, query: Query = {}): Promise<boolean> {
    return (await this.send("PUT", `kv/${key}`, query, value)).body.toString().trim() === "true";
  }

  async delete(key: string, query: Query = {}): Promise<void> {
    await this.send("DELETE", `kv/${key}`, query);
  }

  /** The index of the last operation's key, or undefined if the transaction was rolled back. */
  async transact(operations: readonly object[]): Promise<number | undefined> {
    const answer = await this.send("PUT", "txn", {}, JSON.stringify(operations.map((KV) => ({ KV }))), 409);
    if (answer.status === 409 && answer.body.includes("Permission denied"))
      throw new Denied("its token may not write there");
    return answer.status === 409 ? undefined : JSON.parse(answer.body.toString()).Results.at(-1).KV.ModifyIndex;
  }

  async createSession(options: object): Promise<string> {
    return JSON.parse((await this.send("PUT", "session/create", {}, JSON.stringify(options))).body.toString()).ID;
  }

  async actOnSession(action: "renew" | "destroy", id: string): Promise<void> {
    await this.send("PUT", `session/${action}/${id}`, {});
  }

  close(): Promise<void> {
    return this.client.close();
  }
}
