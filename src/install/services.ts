import { normalizeHostname } from "../addresses/hostname.ts";
import type { BackendHost } from "../backends/backend.ts";
import { resolveUrl } from "../net/http-client.ts";
import { HttpError } from "../net/outage.ts";
import type { Environment } from "../support/environment.ts";
import { onceEach } from "../support/memoize.ts";
import { stringMember, tryParseJson } from "../support/untrusted-json.ts";
import type { CliConfig } from "./cli-config/cli-config.ts";
import { credentialsHelperOf } from "./credentials-helper.ts";
import { type Document, type Downloader, jsonOf, unlessNotFound } from "./downloader.ts";

/** Stands for the host of the configuration's backend, so that one module can be used on several hosts. */
const BACKEND_HOST = "localterraform.com";
const SERVICE_NAMES = { "providers.v1": "provider registry", "modules.v1": "module registry" };

/** Registries and mirrors: finds their endpoints, and asks them with the credentials that the user has for them. */
export class Services {
  readonly token: (host: string) => Promise<string | undefined> = onceEach((host) => this.findToken(host));
  /** The host's discovery document, and the address that those in it are relative to. */
  readonly discover = onceEach((host) => this.fetchServices(host));

  constructor(
    private readonly http: Downloader,
    private readonly cli: CliConfig,
    private readonly env: Environment,
    private readonly backendHost: () => Promise<BackendHost | undefined>,
  ) {}

  /** Asks a host's registry. The steps are the path below the service's URL. */
  async ask(host: string, service: keyof typeof SERVICE_NAMES, steps: readonly string[]): Promise<Document> {
    const { url, services } = await this.discover(host);
    const location = stringMember(services, service);
    if (location === undefined) throw new Error(`the host ${host} does not offer a ${SERVICE_NAMES[service]}`);
    return this.get(host, below(resolveUrl(location, url), steps));
  }

  async serviceUrl(host: string, names: readonly string[]): Promise<URL | undefined> {
    const { url, services } = await this.discover(host);
    const location = names.map((name) => stringMember(services, name)).find(Boolean);
    return location ? below(resolveUrl(location, url), [""]) : undefined;
  }

  async get(host: string, url: URL): Promise<Document> {
    const authorization = await this.authorization(host);
    try {
      return await this.http.get({ url, authorization, credentialSource: this.credentialSource(host) });
    } catch (cause) {
      if (!(cause instanceof HttpError) || ![401, 403].includes(cause.statusCode)) throw cause;
      const remedy = authorization ? "It did not accept the token" : "It needs a token";
      throw new Error(
        `${cause.message}. ${remedy} for ${host}. Run \`tufa login ${host}\`, or put one in a TF_TOKEN_ variable or a credentials block of the CLI configuration`,
      );
    }
  }

  async authorization(host: string): Promise<string | undefined> {
    const token = await this.token(normalizeHostname(host) ?? host);
    return token && `Bearer ${token.trim()}`;
  }

  /** Where the host's token comes from, if it has one. */
  credentialSource(host: string): string {
    const token = this.cli.tokens.get(normalizeHostname(host) ?? host);
    if (token === undefined && host === BACKEND_HOST) return "the backend";
    if (token === undefined) return "the credentials helper";
    const variable = Object.keys(this.env).find((name) => name.startsWith("TF_TOKEN_") && this.env[name] === token);
    return variable ?? "the CLI configuration";
  }

  private async fetchServices(host: string): Promise<{ url: URL; services: unknown }> {
    const name = (await this.aliasedBy(host))?.name ?? host;
    const url = new URL(`https://${name}/.well-known/terraform.json`);
    const configured = this.cli.hostServices.get(name);
    if (configured) return { url, services: configured };
    const document = await this.get(host, url).catch(unlessNotFound);
    return { url: document?.url ?? url, services: document && jsonOf(document) };
  }

  private async aliasedBy(host: string): Promise<BackendHost | undefined> {
    if (host !== BACKEND_HOST || this.cli.hostServices.has(host)) return undefined;
    const backend = await this.backendHost();
    if (backend) return backend;
    throw new Error(
      `${host} stands for the host of a cloud block or a remote backend, and \`tufa init\` has set up neither`,
    );
  }

  private async findToken(host: string): Promise<string | undefined> {
    const aliased = await this.aliasedBy(host);
    if (aliased) return aliased.token ?? this.token(aliased.name);
    const helper = this.cli.tokens.has(host) ? undefined : credentialsHelperOf(this.cli, this.env);
    if (!helper) return this.cli.tokens.get(host);
    const answer = tryParseJson(await helper.run("get", host));
    if (answer === undefined) throw new Error(`the credentials helper "${helper.name}" did not answer with JSON`);
    return stringMember(answer, "token");
  }
}

/** The URL of a path inside `base`, which counts as a folder whether or not it ends in a slash. */
export function below(base: URL, steps: readonly string[]): URL {
  const url = new URL(base);
  url.pathname = [url.pathname.replace(/\/$/, ""), ...steps].join("/");
  return url;
}
