import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import path from "node:path";
import { rootCertificates } from "node:tls";
import type { Environment } from "../support/environment.ts";

const SYSTEM_BUNDLES = ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem"];

/** The content of a file, or of each file in a folder. Nothing where there is neither. */
export function certificatesAt(name: string): string[] {
  const isFolder = statSync(name, { throwIfNoEntry: false })?.isDirectory();
  return (isFolder ? readdirSync(name).map((entry) => path.join(name, entry)) : [name])
    .filter((file) => statSync(file, { throwIfNoEntry: false })?.isFile())
    .map((file) => readFileSync(file, "utf8"));
}

/** Node's own roots, and those that a Go program would trust: a company's authority is usually among the latter. */
export function trustedCertificates(env: Environment): string[] {
  const bundle = env.SSL_CERT_FILE || SYSTEM_BUNDLES.find((file) => existsSync(file));
  const places = [bundle, env.NODE_EXTRA_CA_CERTS, ...(env.SSL_CERT_DIR?.split(path.delimiter) ?? [])];
  return [...rootCertificates, ...places.flatMap((place) => (place ? certificatesAt(place) : []))];
}
