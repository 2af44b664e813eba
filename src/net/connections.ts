import { createSecureContext } from "node:tls";
import { Agent, type Dispatcher, ProxyAgent } from "undici";
import type { Environment } from "../support/environment.ts";
import { cached } from "../support/memoize.ts";
import { trustedCertificates } from "./certificates.ts";
import { proxyFor } from "./proxy.ts";
import { userAgentOf } from "./user-agent.ts";

export interface Tls {
  /** Trusted in place of the usual authorities. */
  readonly ca?: string;
  readonly cert?: string;
  readonly key?: string;
  /** The name to expect in the certificate, if not the host's. */
  readonly servername?: string;
  readonly rejectUnauthorized?: boolean;
}

export interface ConnectionOptions extends Tls {
  /** A Unix socket to dial in place of the host. */
  readonly socketPath?: string;
}

/** Keeps connections open between requests, directly and through each proxy. */
export class Connections {
  private readonly dispatchers = new Map<string, Dispatcher>();

  constructor(
    private readonly env: Environment,
    private readonly options: ConnectionOptions = {},
  ) {}

  to(url: URL): Dispatcher {
    const proxy = proxyFor(url, this.env);
    const secure = url.protocol === "https:" || proxy?.protocol === "https:";
    const route = `${secure} ${proxy?.href}`;
    return cached(this.dispatchers, route, () => this.open(proxy, secure));
  }

  async close(): Promise<void> {
    await Promise.all([...this.dispatchers.values()].map((dispatcher) => dispatcher.destroy()));
  }

  private open(proxy: URL | undefined, secure: boolean): Dispatcher {
    const { ca, cert, key, servername, rejectUnauthorized = true, socketPath } = this.options;
    // Loading the authorities takes longer than many a request does.
    const secureContext = secure
      ? createSecureContext({ ca: ca ?? trustedCertificates(this.env), cert, key })
      : undefined;
    const proxyTls = { secureContext, rejectUnauthorized };
    const requestTls = { ...proxyTls, ...(servername && { servername }) };
    // Plain HTTP is forwarded, since proxies commonly refuse CONNECT to any port but 443.
    return proxy
      ? new ProxyAgent({
          uri: proxy.href,
          requestTls,
          proxyTls,
          proxyTunnel: false,
          headers: { "user-agent": userAgentOf(this.env) },
        })
      : new Agent({ connect: { ...requestTls, socketPath } });
  }
}
