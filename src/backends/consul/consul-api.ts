import { readFile } from "node:fs/promises";
import { basicAuthorization } from "../network/authorization.ts";
import { type HttpAnswer, HttpClient, unexpected, withScheme } from "../network/http-client.ts";
import type { Settings } from "../settings.ts";

export interface ConsulEntry {
  readonly value: Buffer;
  /** Changes with each write. */
  readonly index: number;
  /** The session that has locked the key. */
  readonly session?: string;
}

type Query = Readonly<Record<string, string>>;

/** The parts of Consul's HTTP API that the backend uses. */
export class ConsulApi {
  readonly origin: string;
  readonly #client: HttpClient;
  readonly #headers: Readonly<Record<string, string | undefined>>;
  readonly #query: Query;

  static async connect(settings: Settings): Promise<ConsulApi> {
    const contentOf = async (file: string | undefined): Promise<string | undefined> => file && readFile(file, "utf8");
    const client = new HttpClient(settings.surroundings.env, {
      ca: await contentOf(settings.file("ca_file", "CONSUL_CACERT")),
      cert: await contentOf(settings.file("cert_file", "CONSUL_CLIENT_CERT")),
      key: await contentOf(settings.file("key_file", "CONSUL_CLIENT_KEY")),
      rejectUnauthorized: settings.bool("CONSUL_HTTP_SSL_VERIFY", "CONSUL_HTTP_SSL_VERIFY") ?? true,
    });
    const token =
      settings.string("access_token", "CONSUL_HTTP_TOKEN") ??
      (await contentOf(settings.variable("CONSUL_HTTP_TOKEN_FILE")));
    return new ConsulApi(settings, client, token?.trim());
  }

  private constructor(settings: Settings, client: HttpClient, token: string | undefined) {
    const scheme =
      settings.string("scheme") ?? (settings.bool("CONSUL_HTTP_SSL", "CONSUL_HTTP_SSL") ? "https" : "http");
    const address = withScheme(settings.string("address", "CONSUL_HTTP_ADDR") ?? "127.0.0.1:8500", scheme);
    if (!URL.canParse(address) || !/^https?:/.test(address))
      settings.invalid("address", "must be a host and port, for HTTP or HTTPS");
    const [user, ...password] = settings.string("http_auth", "CONSUL_HTTP_AUTH")?.split(":") ?? [];
    const [dc, ns] = [settings.string("datacenter"), settings.variable("CONSUL_NAMESPACE")];
    this.origin = new URL(address).origin;
    this.#client = client;
    this.#query = { ...(dc && { dc }), ...(ns && { ns }) };
    this.#headers = {
      "x-consul-token": token,
      authorization: user && basicAuthorization(user, password.join(":")),
    };
  }

  /** Any status but 200 and `tolerated` is an error. */
  async #send(
    method: string,
    route: string,
    query: Query,
    body?: string | Uint8Array,
    tolerated = 200,
  ): Promise<HttpAnswer> {
    const url = new URL(`/v1/${route.split("/").map(encodeURIComponent).join("/")}`, this.origin);
    url.search = new URLSearchParams({ ...this.#query, ...query }).toString();
    const answer = await this.#client.send(url, { method, headers: this.#headers, body });
    if (answer.status !== 200 && answer.status !== tolerated) throw unexpected(answer);
    return answer;
  }

  async get(key: string): Promise<ConsulEntry | undefined> {
    const answer = await this.#send("GET", `kv/${key}`, { consistent: "" }, undefined, 404);
    if (answer.status === 404) return undefined;
    const [entry] = JSON.parse(answer.body.toString());
    return { value: Buffer.from(entry.Value ?? "", "base64"), index: entry.ModifyIndex, session: entry.Session };
  }

  async keys(prefix: string): Promise<string[]> {
    const answer = await this.#send("GET", `kv/${prefix}`, { keys: "", separator: "/" }, undefined, 404);
    return answer.status === 404 ? [] : JSON.parse(answer.body.toString());
  }

  /** False if a condition in the query does not hold. */
  async put(key: string, value: string | Uint8Array, query: Query = {}): Promise<boolean> {
    return (await this.#send("PUT", `kv/${key}`, query, value)).body.toString().trim() === "true";
  }

  async delete(key: string, query: Query = {}): Promise<void> {
    await this.#send("DELETE", `kv/${key}`, query);
  }

  /** The index of the last operation's key, or undefined if the transaction was rolled back. */
  async transact(operations: readonly object[]): Promise<number | undefined> {
    const answer = await this.#send("PUT", "txn", {}, JSON.stringify(operations.map((KV) => ({ KV }))), 409);
    return answer.status === 409 ? undefined : JSON.parse(answer.body.toString()).Results.at(-1).KV.ModifyIndex;
  }

  async createSession(options: object): Promise<string> {
    return JSON.parse((await this.#send("PUT", "session/create", {}, JSON.stringify(options))).body.toString()).ID;
  }

  async actOnSession(action: "renew" | "destroy", id: string): Promise<void> {
    await this.#send("PUT", `session/${action}/${id}`, {});
  }

  close(): Promise<void> {
    return this.#client.close();
  }
}
