import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { createServer, type Server } from "node:https";
import type { AddressInfo } from "node:net";
import os from "node:os";
import path from "node:path";
import type { TestContext } from "node:test";
import { strToU8, zipSync } from "fflate";
import { createMessage, generateKey, type PrivateKey, sign } from "openpgp";
import { PLATFORM, providerDirectory } from "./providers.ts";
import { type Files, type Sandbox, sandbox } from "./sandbox.ts";

export type Handler = (request: IncomingMessage, response: ServerResponse) => void;

export const sha256 = (data: string | Uint8Array): string => createHash("sha256").update(data).digest("hex");

/** Stored without compression, which is quick. Every file is executable. */
export function zipOf(files: Files): Uint8Array {
  const entries = Object.entries(files).map(([name, data]) => [name, typeof data === "string" ? strToU8(data) : data]);
  return zipSync(Object.fromEntries(entries), { level: 0, os: 3, attrs: 0o100755 << 16 });
}

export async function realProviderZip(type: string): Promise<Uint8Array> {
  const folder = await providerDirectory(type);
  return zipOf(Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(path.join(folder, name))])));
}

/** A package that installs but cannot run. */
export function standInZip(type: string, text: string): Uint8Array {
  return zipOf({ [`terraform-provider-${type}`]: text, LICENSE: "terms" });
}

export async function signingKey(options: { date?: Date; keyExpirationTime?: number } = {}): Promise<PrivateKey> {
  const settings = { type: "ecc", curve: "nistP256", userIDs: { name: "Test" }, format: "object" } as const;
  return (await generateKey({ ...settings, ...options })).privateKey;
}

export async function signatureOf(text: string, key: PrivateKey): Promise<Uint8Array> {
  const message = await createMessage({ binary: strToU8(text) });
  return sign({ message, signingKeys: key, detached: true, format: "binary", date: key.getCreationTime() });
}

function selfSigned(): { key: string; cert: string } {
  const folder = mkdtempSync(path.join(os.tmpdir(), "tufa-tls-"));
  const names = "subjectAltName=IP:127.0.0.1,DNS:registry.example.test";
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -keyout key -out cert";
  execFileSync("openssl", [...request.split(" "), "-subj", "/CN=test", "-addext", names], {
    cwd: folder,
    stdio: "pipe",
  });
  const [key = "", cert = ""] = ["key", "cert"].map((name) => readFileSync(path.join(folder, name), "utf8"));
  rmSync(folder, { recursive: true });
  return { key, cert };
}

export const TLS = selfSigned();

/** An HTTPS server on loopback that speaks the provider and module registry protocols. Tests may replace any route. */
export class Registry {
  readonly routes = new Map<string, Handler>();
  readonly requests: { path: string; url: string; authorization?: string }[] = [];
  private readonly server: Server;
  private readonly versions = new Map<string, string[]>();

  static async start(test: Pick<TestContext, "after">): Promise<Registry> {
    const registry = new Registry(await signingKey());
    await once(registry.server.listen(0, "127.0.0.1"), "listening");
    test.after(() => registry.server.close().closeAllConnections());
    return registry;
  }

  private constructor(public key: PrivateKey) {
    this.server = createServer(TLS, (request, response) => {
      const { url = "", headers } = request;
      const route = url.replace(/\?.*/, "");
      this.requests.push({ path: route, url, authorization: headers.authorization });
      const handler = this.routes.get(route);
      if (handler) handler(request, response);
      else response.writeHead(404).end();
    });
    this.serveJson("/.well-known/terraform.json", { "providers.v1": "/providers/", "modules.v1": "/modules/" });
  }

  get port(): number {
    return (this.server.address() as AddressInfo).port;
  }

  get host(): string {
    return `127.0.0.1:${this.port}`;
  }

  count(route: string): number {
    return this.requests.filter((request) => request.path === route).length;
  }

  serve(route: string, body: string | Uint8Array, headers: Record<string, string> = {}, status = 200): void {
    this.routes.set(route, (_, response) => {
      response.writeHead(status, { "content-length": Buffer.byteLength(body), ...headers }).end(body);
    });
  }

  serveJson(route: string, json: unknown): void {
    this.serve(route, JSON.stringify(json), { "content-type": "application/json" });
  }

  /** Has `handler` answer the next `times` requests, after which the route works as before. */
  disturb(route: string, times: number, handler: Handler): void {
    const usual = this.routes.get(route);
    let left = times;
    this.routes.set(route, (request, response) => (left-- > 0 ? handler : usual)?.(request, response));
  }

  /** Publishes a signed release of `NAMESPACE/TYPE`, with a zip for each platform. `extra` alters the metadata. */
  async publishProvider(name: string, version: string, zips: Record<string, Uint8Array>, extra: object = {}) {
    const stem = `terraform-provider-${path.basename(name)}_${version}`;
    const sums = Object.entries(zips)
      .map(([platform, zip]) => `${sha256(zip)}  ${stem}_${platform}.zip\n`)
      .join("");
    const routes = { sums: `/files/${stem}_SHA256SUMS`, signature: `/files/${stem}_SHA256SUMS.sig` };
    this.serve(routes.sums, sums);
    this.serve(routes.signature, await signatureOf(sums, this.key));
    for (const [platform, zip] of Object.entries(zips)) {
      const [system, arch] = platform.split("_");
      this.serve(`/files/${stem}_${platform}.zip`, zip);
      this.serveJson(`/providers/${name}/${version}/download/${system}/${arch}`, {
        protocols: ["5.0"],
        os: system,
        arch,
        filename: `${stem}_${platform}.zip`,
        download_url: `/files/${stem}_${platform}.zip`,
        shasums_url: routes.sums,
        shasums_signature_url: routes.signature,
        shasum: sha256(zip),
        signing_keys: { gpg_public_keys: [{ ascii_armor: this.key.toPublic().armor() }] },
        ...extra,
      });
    }
    this.serveJson(`/providers/${name}/versions`, { versions: this.addVersion(name, version) });
    return { ...routes, sumsText: sums, zip: `/files/${stem}_${PLATFORM}.zip` };
  }

  /** Publishes a version of `NAMESPACE/NAME/SYSTEM` as a zip. */
  publishModule(name: string, version: string, files: Files): void {
    const archive = `/files/${name}-${version}.zip`;
    this.serve(archive, zipOf(files));
    this.serve(`/modules/${name}/${version}/download`, "", { "x-terraform-get": archive }, 204);
    this.serveJson(`/modules/${name}/versions`, { modules: [{ versions: this.addVersion(name, version) }] });
  }

  private addVersion(name: string, version: string): { version: string }[] {
    const versions = [...(this.versions.get(name) ?? []), version];
    this.versions.set(name, versions);
    return versions.map((each) => ({ version: each }));
  }
}

/** A registry, and a sandbox that trusts it. Providers come straight from it, and from no other host. */
export async function registrySandbox(test: Pick<TestContext, "after">): Promise<{ registry: Registry; box: Sandbox }> {
  const [registry, box] = await Promise.all([Registry.start(test), sandbox(test)]);
  const direct = `direct { include = ["${registry.host}/*/*", "registry.example.test/*/*"] }`;
  box.write({ "../ca.pem": TLS.cert, "../cli.tfrc": `provider_installation {\n  ${direct}\n}\n` });
  Object.assign(box.env, { SSL_CERT_FILE: box.path("../ca.pem"), TF_CLI_CONFIG_FILE: box.path("../cli.tfrc") });
  return { registry, box };
}

/** A `terraform` block that requires each source, with its version constraint if that is not empty. */
export function requiring(providers: Record<string, string>): string {
  const entries = Object.entries(providers).map(
    ([source, version]) =>
      `    ${path.basename(source)} = { source = "${source}"${version && `, version = "${version}"`} }\n`,
  );
  return `terraform {\n  required_providers {\n${entries.join("")}  }\n}\n`;
}

/** The lock file without its comments. */
export function lockText(box: Sandbox, folder = "."): string {
  return box.read(`${folder}/.terraform.lock.hcl`).replace(/^#.*\n/gm, "");
}

/** Every file and link under a folder of the sandbox. */
export function filesUnder(box: Sandbox, folder: string): string[] {
  if (!box.exists(folder)) return [];
  const entries = readdirSync(box.path(folder), { recursive: true, withFileTypes: true });
  return entries.filter((entry) => !entry.isDirectory()).map((entry) => entry.name);
}

/** Output on one line, whatever the width that it was wrapped to. */
export function unwrapped(text: string): string {
  return text.replace(/[\s│]+/g, " ");
}
