import { existsSync, readdirSync, readFileSync, type Stats, statSync } from "node:fs";
import path from "node:path";
import { createSecureContext, rootCertificates } from "node:tls";
import { Agent, type Dispatcher, ProxyAgent } from "undici";
import type { Environment } from "../../providers/environment.ts";
import { proxyFor } from "./proxy.ts";

const SYSTEM_BUNDLES = ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem"];

export interface Tls {
  /** Trusted in place of the usual authorities. */
  readonly ca?: string;
  readonly cert?: string;
  readonly key?: string;
  readonly rejectUnauthorized?: boolean;
}

/** Keeps connections open between requests, directly and through each proxy. */
export class Connections {
  private readonly dispatchers = new Map<string, Dispatcher>();

  constructor(
    private readonly env: Environment,
    private readonly tls: Tls = {},
  ) {}

  to(url: URL): Dispatcher {
    const proxy = proxyFor(url, this.env);
    const secure = url.protocol === "https:" || proxy?.protocol === "https:";
    const route = `${secure} ${proxy?.href}`;
    const dispatcher = this.dispatchers.get(route) ?? this.open(proxy, secure);
    this.dispatchers.set(route, dispatcher);
    return dispatcher;
  }

  async close(): Promise<void> {
    await Promise.all([...this.dispatchers.values()].map((dispatcher) => dispatcher.destroy()));
  }

  private open(proxy: URL | undefined, secure: boolean): Dispatcher {
    const { ca, cert, key, rejectUnauthorized = true } = this.tls;
    // Loading the authorities takes longer than many a request does.
    const secureContext = secure
      ? createSecureContext({ ca: ca ?? trustedCertificates(this.env), cert, key })
      : undefined;
    const tls = { secureContext, rejectUnauthorized };
    return proxy ? new ProxyAgent({ uri: proxy.href, requestTls: tls, proxyTls: tls }) : new Agent({ connect: tls });
  }
}

/** Node's own roots, and those that a Go program would trust: a company's authority is usually among the latter. */
function trustedCertificates(env: Environment): string[] {
  const statusOf = (name: string): Stats | undefined => statSync(name, { throwIfNoEntry: false });
  const inFolders = (env.SSL_CERT_DIR ?? "")
    .split(path.delimiter)
    .filter((dir) => statusOf(dir)?.isDirectory())
    .flatMap((dir) => readdirSync(dir).map((name) => path.join(dir, name)));
  const bundle = env.SSL_CERT_FILE || SYSTEM_BUNDLES.find((file) => existsSync(file));
  const files = [bundle ?? "", env.NODE_EXTRA_CA_CERTS ?? "", ...inFolders].filter((file) => statusOf(file)?.isFile());
  return [...rootCertificates, ...files.map((file) => readFileSync(file, "utf8"))];
}
