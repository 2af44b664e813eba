import { basicAuthorization } from "../../net/authorization.ts";
import type { Tls } from "../../net/connections.ts";
import { type HttpAnswer, HttpClient, type HttpRequest, unexpected, withScheme } from "../../net/http-client.ts";
import { jsonIn, jsonRequest } from "../../net/json.ts";
import { withVariables } from "../../support/environment.ts";
import { runProgram } from "../../support/run-program.ts";
import { listMember, member, stringMember, tryParseJson } from "../../support/untrusted-json.ts";
import { type Expiring, readText, renewing } from "../credentials.ts";
import type { Settings, Surroundings } from "../settings.ts";
import type { ClusterAccess, CredentialPlugin } from "./access.ts";
import { accessOf } from "./settings.ts";

const TOKEN_FILE_VALID_MS = 120_000;
/** A listing of secrets would otherwise hold every state. */
const ONLY_METADATA = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";
const GROUPS = { secrets: "api/v1", leases: "apis/coordination.k8s.io/v1" };

type Kind = keyof typeof GROUPS;
export type Labels = Readonly<Record<string, string>>;
type Strings = Readonly<Record<string, string | undefined>>;

/** What is used of a secret or a lease. Whatever else it has is written back as it came. */
export interface KubernetesObject {
  readonly metadata: { readonly name: string; readonly labels?: Strings; readonly annotations?: Strings };
  readonly data?: Strings;
  readonly spec?: { readonly holderIdentity?: string };
}

interface Session {
  readonly client: HttpClient;
  readonly authorization?: string;
}

/** One namespace of a cluster. */
export class Cluster {
  private readonly clients: HttpClient[] = [];
  private readonly session = renewing(() => this.signIn());

  static async open(settings: Settings, namespace: string): Promise<Cluster> {
    const access = await accessOf(settings);
    const host =
      access.server ?? settings.invalid("config_path", 'or "host" or "in_cluster_config" must name a cluster');
    const server = withScheme(host, "https").replace(/\/$/, "");
    if (!URL.canParse(server)) settings.invalid("host", "must be a host or a URL");
    return new Cluster(server, namespace, access, settings.surroundings);
  }

  private constructor(
    readonly server: string,
    readonly namespace: string,
    private readonly access: ClusterAccess,
    private readonly surroundings: Surroundings,
  ) {}

  async get(kind: Kind, name: string): Promise<KubernetesObject | undefined> {
    const answer = await this.send(kind, `/${name}`, { method: "GET" });
    return hasReason(answer, "NotFound") ? undefined : resourceIn(jsonIn(answer));
  }

  async list(kind: Kind, labels: Strings): Promise<KubernetesObject[]> {
    const labelSelector = Object.entries(labels).map((pair) => pair.join("="));
    const query = new URLSearchParams({ labelSelector: labelSelector.join(",") });
    const answer = await this.send(kind, `?${query}`, { method: "GET", headers: { accept: ONLY_METADATA } });
    return listMember(jsonIn(answer), "items").map(resourceIn);
  }

  /** False if there is one of that name. */
  async create(kind: Kind, resource: KubernetesObject): Promise<boolean> {
    return isAccepted(await this.send(kind, "", jsonRequest("POST", resource)));
  }

  /** False if it has changed since it was read. */
  async update(kind: Kind, resource: KubernetesObject): Promise<boolean> {
    return isAccepted(await this.send(kind, `/${resource.metadata.name}`, jsonRequest("PUT", resource)));
  }

  async delete(kind: Kind, name: string): Promise<void> {
    const answer = await this.send(kind, `/${name}`, { method: "DELETE" });
    if (answer.status >= 300 && !hasReason(answer, "NotFound")) throw refusal(answer);
  }

  async close(): Promise<void> {
    await Promise.all(this.clients.map((client) => client.close()));
  }

  private async send(kind: Kind, rest: string, request: HttpRequest): Promise<HttpAnswer> {
    const { client, authorization } = await this.session();
    const url = new URL(
      `${this.server}/${GROUPS[kind]}/namespaces/${encodeURIComponent(this.namespace)}/${kind}${rest}`,
    );
    const headers = { ...request.headers, authorization, "impersonate-user": this.access.impersonated };
    const answer = await client.send(url, { ...request, headers, credentialSource: this.access.source });
    if (answer.status === 401 || answer.status === 403) throw refusal(answer);
    return answer;
  }

  private async signIn(): Promise<Expiring<Session>> {
    const { token, tokenFile, username, password, plugin, tls } = this.access;
    const bearing = (text?: string, certificate?: Tls): Session =>
      this.newSession(text && `Bearer ${text.trim()}`, certificate);
    if (tokenFile) return { value: bearing(await readText(tokenFile)), expiresAt: Date.now() + TOKEN_FILE_VALID_MS };
    if (username && !token) return { value: this.newSession(basicAuthorization(username, password)) };
    if (token || tls?.cert || !plugin) return { value: bearing(token) };
    const status = await this.runPlugin(plugin);
    const [cert, key] = [stringMember(status, "clientCertificateData"), stringMember(status, "clientKeyData")];
    const expiresAt = Date.parse(stringMember(status, "expirationTimestamp") ?? "");
    return { value: bearing(stringMember(status, "token"), { cert, key }), expiresAt };
  }

  /** A connection keeps the certificate that it began with, so a new one needs a client of its own. */
  private newSession(authorization: string | undefined, certificate?: Tls): Session {
    const [first] = this.clients;
    if (first && !certificate?.cert) return { client: first, authorization };
    const { proxy, tls } = this.access;
    const proxies = proxy ? { HTTPS_PROXY: proxy, HTTP_PROXY: proxy, NO_PROXY: "", no_proxy: "" } : {};
    const env = { ...this.surroundings.env, ...proxies };
    const client = new HttpClient({ ...this.surroundings, env }, { ...tls, ...certificate });
    this.clients.push(client);
    return { client, authorization };
  }

  private async runPlugin({ apiVersion, command, env, cluster }: CredentialPlugin): Promise<unknown> {
    const info = JSON.stringify({ apiVersion, kind: "ExecCredential", spec: { interactive: false, cluster } });
    const variables = withVariables(this.surroundings.env, { ...env, KUBERNETES_EXEC_INFO: info });
    const output = await runProgram(command, { dir: this.surroundings.dir, env: variables });
    const status = member(tryParseJson(output), "status");
    if (!member(status, "token") && !member(status, "clientCertificateData")) {
      throw new Error(`${command[0]} printed no ExecCredential with a token or a certificate`);
    }
    return status;
  }
}

function isResource(json: unknown): json is KubernetesObject {
  return stringMember(member(json, "metadata"), "name") !== undefined;
}

function resourceIn(json: unknown): KubernetesObject {
  if (!isResource(json)) throw new Error("the server's answer is not a Kubernetes object");
  return json;
}

/** The status alone could come from any web server. */
function hasReason({ status, body }: HttpAnswer, reason: string): boolean {
  return status >= 400 && member(tryParseJson(body.toString()), "reason") === reason;
}

function isAccepted(answer: HttpAnswer): boolean {
  if (answer.status >= 300 && answer.status !== 409) throw refusal(answer);
  return answer.status !== 409;
}

/** With the server's own sentence, and not the JSON around it. */
function refusal(answer: HttpAnswer): Error {
  const message = stringMember(tryParseJson(answer.body.toString()), "message");
  return unexpected(message ? { ...answer, body: Buffer.from(message) } : answer);
}
