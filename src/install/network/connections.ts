import { existsSync } from "node:fs";
import path from "node:path";
import { createSecureContext, rootCertificates } from "node:tls";
import { Agent, type Dispatcher, ProxyAgent } from "undici";
import type { Environment } from "../../providers/environment.ts";
import { isDirectory, namesIn, readOptionalText } from "../files.ts";
import { proxyFor } from "./proxy.ts";

const SYSTEM_BUNDLES = ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem"];

/** Keeps connections open between requests, directly and through each proxy. */
export class Connections {
  private readonly dispatchers = new Map<string, Dispatcher>();

  constructor(private readonly env: Environment) {}

  to(url: URL): Dispatcher {
    const proxy = proxyFor(url, this.env);
    const dispatcher = this.dispatchers.get(proxy?.href ?? "") ?? this.open(proxy);
    this.dispatchers.set(proxy?.href ?? "", dispatcher);
    return dispatcher;
  }

  async close(): Promise<void> {
    await Promise.all([...this.dispatchers.values()].map((dispatcher) => dispatcher.destroy()));
  }

  private open(proxy: URL | undefined): Dispatcher {
    const tls = { secureContext: createSecureContext({ ca: trustedCertificates(this.env) }) };
    return proxy ? new ProxyAgent({ uri: proxy.href, requestTls: tls, proxyTls: tls }) : new Agent({ connect: tls });
  }
}

/** Node's own roots, and those that a Go program would trust: a company's authority is usually among the latter. */
function trustedCertificates(env: Environment): string[] {
  const inFolders = (env.SSL_CERT_DIR ?? "")
    .split(path.delimiter)
    .flatMap((dir) => namesIn(dir).map((name) => path.join(dir, name)));
  const bundle = env.SSL_CERT_FILE || SYSTEM_BUNDLES.find((file) => existsSync(file));
  const files = [bundle, env.NODE_EXTRA_CA_CERTS, ...inFolders];
  return [
    ...rootCertificates,
    ...files.flatMap((file) => (file && !isDirectory(file) && readOptionalText(file)) || []),
  ];
}
