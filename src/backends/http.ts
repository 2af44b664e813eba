import { authorizationIn, basicAuthorization } from "../net/authorization.ts";
import type { Tls } from "../net/connections.ts";
import { type HttpAnswer, HttpClient, md5, unexpected } from "../net/http-client.ts";
import type { RetryPolicy } from "../net/retry.ts";
import type { BackendType, StateStore } from "./backend.ts";
import { LockHeld, type LockInfo, parseLockInfo, type StateLock } from "./lock.ts";
import { type Settings, settingsSchema } from "./settings.ts";

export const backendType: BackendType = {
  schema: settingsSchema({
    strings: [
      ...["address", "update_method", "lock_address", "lock_method", "unlock_address", "unlock_method"],
      ...["username", "password", "client_ca_certificate_pem", "client_certificate_pem", "client_private_key_pem"],
    ],
    bools: ["skip_cert_verification"],
    numbers: ["retry_max", "retry_wait_min", "retry_wait_max"],
    stringMaps: ["headers"],
  }),

  async open(settings) {
    const client = new HttpClient(settings.surroundings, tlsOf(settings));
    const store = new HttpStore(settings, client);
    return { retry: retryPolicyOf(settings), store: async () => store, close: () => client.close() };
  },
};

/** Nearly every argument can also be given in the environment. */
function named(name: string): [argument: string, variable: string] {
  return [name, `TF_HTTP_${name.toUpperCase()}`];
}

function tlsOf(settings: Settings): Tls {
  const cert = settings.string(...named("client_certificate_pem"));
  const key = settings.string(...named("client_private_key_pem"));
  if (Boolean(cert) !== Boolean(key))
    settings.invalid("client_certificate_pem", 'goes together with "client_private_key_pem"');
  const ca = settings.string(...named("client_ca_certificate_pem"));
  return { ca, cert, key, rejectUnauthorized: !settings.bool("skip_cert_verification") };
}

function retryPolicyOf(settings: Settings): RetryPolicy {
  const retries = settings.count(...named("retry_max")) ?? 2;
  const firstPauseMs = (settings.count(...named("retry_wait_min")) ?? 1) * 1000;
  const longestPauseMs = (settings.count(...named("retry_wait_max")) ?? 30) * 1000;
  // Whoever asks for more retries than usual is given the time for them.
  return { retries, firstPauseMs, longestPauseMs, ...(retries > 2 && { patienceMs: retries * longestPauseMs }) };
}

function credentialSourceOf(settings: Settings, url: URL): string | undefined {
  const inHeaders = settings.pairs("headers").length > 0 ? 'the argument "headers"' : undefined;
  return settings.sourceOf(...named("username")) ?? (url.username ? "the address" : inHeaders);
}

function urlOf(settings: Settings, name: string): URL {
  const text = settings.required(...named(name));
  return URL.canParse(text) && /^https?:/i.test(text)
    ? new URL(text)
    : settings.invalid(name, "must be an HTTP or HTTPS URL");
}

function headersOf(settings: Settings): Record<string, string> {
  const username = settings.string(...named("username"));
  const reserved = ["content-type", "content-md5", ...(username ? ["authorization"] : [])];
  const headers = settings.pairs("headers").map(([name, value]): [string, string] => {
    if (reserved.includes(name.toLowerCase()))
      settings.invalid("headers", `cannot set ${name}, which the backend sets`);
    if (!/^[\w-]+$/.test(name) || !/^[\t -~]+$/.test(value)) {
      settings.invalid("headers", `has an invalid name or value for ${JSON.stringify(name)}: both must be plain ASCII`);
    }
    return [name.toLowerCase(), value];
  });
  if (username) headers.push(["authorization", basicAuthorization(username, settings.string(...named("password")))]);
  return Object.fromEntries(headers);
}

class HttpStore implements StateStore {
  readonly location: string;
  readonly qualifier: string;
  readonly lock: StateLock | undefined;
  private readonly address: URL;
  private readonly headers: Record<string, string>;
  private held: LockInfo | undefined;

  constructor(
    private readonly settings: Settings,
    private readonly client: HttpClient,
  ) {
    this.address = urlOf(settings, "address");
    this.headers = headersOf(settings);
    this.location = this.address.origin + this.address.pathname;
    this.qualifier = this.address.search;
    const [lockAt, unlockAt] = ["lock_address", "unlock_address"].map((name) =>
      settings.string(...named(name)) ? urlOf(settings, name) : undefined,
    );
    this.lock = lockAt && {
      acquire: (info) => this.acquire(lockAt, info),
      release: async () => unlockAt && this.unlock(unlockAt, { ...this.held }),
      breakOpen: (ID) => this.unlock(unlockAt ?? urlOf(settings, "unlock_address"), { ID }),
    };
  }

  async read(): Promise<Uint8Array | undefined> {
    const answer = await this.send("GET", this.address);
    if (answer.status === 204 || answer.status === 404) return undefined;
    if (answer.status !== 200) throw unexpected(answer);
    return answer.body;
  }

  async write(data: Uint8Array): Promise<void> {
    const url = new URL(this.address);
    if (this.held) url.searchParams.set("ID", this.held.ID);
    const answer = await this.send(this.method("update_method", "POST"), url, data);
    if (![200, 201, 204].includes(answer.status)) throw unexpected(answer);
  }

  private async acquire(url: URL, info: LockInfo): Promise<void> {
    const answer = await this.send(this.method("lock_method", "LOCK"), url, JSON.stringify(info));
    if (answer.status === 409 || answer.status === 423) {
      const holder = parseLockInfo(answer.body.toString());
      // A repeated request finds the lock that the first one took.
      if (holder.ID !== info.ID) throw new LockHeld(holder);
    } else if (answer.status !== 200) throw unexpected(answer);
    this.held = info;
  }

  private async unlock(url: URL, info: Partial<LockInfo>): Promise<void> {
    const answer = await this.send(this.method("unlock_method", "UNLOCK"), url, JSON.stringify(info));
    if (answer.status !== 200) throw unexpected(answer);
    this.held = undefined;
  }

  private method(name: string, usual: string): string {
    return this.settings.string(...named(name)) ?? usual;
  }

  private send(method: string, url: URL, body?: string | Uint8Array): Promise<HttpAnswer> {
    const headers = {
      authorization: authorizationIn(url),
      ...this.headers,
      ...(body && { "content-type": "application/json", "content-md5": md5(body, "base64") }),
    };
    const credentialSource = credentialSourceOf(this.settings, url);
    return this.client.send(url, { method, headers, body, credentialSource, followsRedirects: true });
  }
}
