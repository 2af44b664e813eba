import { type ExecFileOptions, execFile } from "node:child_process";
import { chmodSync, chownSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { createRequire } from "node:module";
import os from "node:os";
import path from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { Running } from "../process.ts";
import { condaInstall, hasMicromamba, pinnedProgram } from "../programs.ts";
import { freePort, listen } from "../ssh.ts";

/** A server on loopback. */
export interface Server {
  readonly port: number;
  stop(): Promise<void>;
}

export interface Program extends Server {
  /** Shuts it down, and starts it again on the same port and folder. */
  restart(): Promise<void>;
}

/** The files of a self-signed certificate for 127.0.0.1 and server.test, which serves for a client too. */
export interface Identity {
  readonly certificate: string;
  readonly key: string;
}

const run = promisify(execFile);
const POSTGRES = "postgresql=18.6";
const SERVER_TIME_LIMIT = 900_000;
const NOBODY = 65534;
const BARE_ENVIRONMENT = { PATH: process.env.PATH, LC_ALL: "C" };

/** Resolves to the action's result, once it stops failing. */
export async function eventually<T>(action: () => Promise<T>, seconds = 60): Promise<T> {
  const deadline = Date.now() + seconds * 1000;
  for (;;) {
    try {
      return await action();
    } catch (cause) {
      if (Date.now() > deadline) throw cause;
      await sleep(200);
    }
  }
}

function serverFolder(): string {
  return mkdtempSync(path.join(os.tmpdir(), "tufa-server-"));
}

async function identityIn(dir: string, options: ExecFileOptions = {}): Promise<Identity> {
  const [key, certificate] = [path.join(dir, "key.pem"), path.join(dir, "certificate.pem")];
  const request = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test".split(" ");
  const names = ["-addext", "subjectAltName=IP:127.0.0.1,DNS:server.test"];
  await run("openssl", [...request, ...names, "-keyout", key, "-out", certificate], options);
  return { key, certificate };
}

/** Runs a program with a port of its own, until its output matches `ready`. Stopping it removes the folder. */
async function serve(ready: RegExp, dir: string, start: (port: number) => Running): Promise<Program> {
  const port = await freePort();
  let running = start(port);
  await running.waitFor(ready);
  running.liftTimeLimit();
  return {
    port,
    stop: () => running.stop().then(() => rmSync(dir, { recursive: true, force: true, maxRetries: 5 })),
    async restart() {
      running.child.kill("SIGINT");
      await running.result;
      running = start(port);
      await running.waitFor(ready);
      running.liftTimeLimit();
    },
  };
}

export async function startMoto(): Promise<Server> {
  const moto = await pinnedProgram("moto_server", "moto=5.1.22", "flask", "flask-cors");
  const env = { ...BARE_ENVIRONMENT, AWS_EC2_METADATA_DISABLED: "true" };
  return serve(
    /Running on/,
    serverFolder(),
    (port) => new Running(moto, ["-H", "127.0.0.1", "-p", String(port)], { env }),
  );
}

/** On `securePort` it speaks HTTPS, and asks for a client certificate. */
export async function startConsul(): Promise<Server & Identity & { securePort: number }> {
  const consul = await pinnedProgram("consul", "consul=1.7.3");
  const dir = serverFolder();
  const { key, certificate } = await identityIn(dir);
  const tls = { ca_file: certificate, cert_file: certificate, key_file: key, verify_incoming_https: true };
  const addresses = { bind_addr: "127.0.0.1", client_addr: "127.0.0.1", advertise_addr: "127.0.0.1" };
  const quiet = { node_name: "test", disable_update_check: true, connect: { enabled: false } };
  const ports = { https: await freePort(), server: await freePort(), serf_lan: await freePort() };
  const server = await serve(/Synced node info/, dir, (http) => {
    const config = { ...tls, ...addresses, ...quiet, ports: { ...ports, http, serf_wan: -1, dns: -1, grpc: -1 } };
    writeFileSync(path.join(dir, "config.json"), JSON.stringify(config));
    return new Running(consul, ["agent", "-dev", "-config-file", "config.json"], { cwd: dir, env: BARE_ENVIRONMENT });
  });
  return { ...server, key, certificate, securePort: ports.https };
}

/** Its root token is "root". */
export async function startVault(): Promise<Server> {
  const vault = await pinnedProgram("vault", "vault=2.0.1");
  const options = ["server", "-dev", "-dev-root-token-id=root", "-dev-no-store-token"];
  const dir = serverFolder();
  return serve(/Root Token: root/, dir, (port) => {
    const env = { ...BARE_ENVIRONMENT, HOME: dir };
    return new Running(vault, [...options, `-dev-listen-address=127.0.0.1:${port}`], { cwd: dir, env });
  });
}

/**
 * A Kubernetes API server and its etcd. The token "admin" may do anything, and "guest" what a test grants it.
 * Its own certificate serves a client too, as the user "test".
 */
export async function startKubernetes(): Promise<Server & Identity> {
  const etcd = await pinnedProgram("etcd", "etcd=3.4.16");
  const apiServer = await pinnedProgram("kube-apiserver", "kubernetes-server=1.34.3");
  const dir = serverFolder();
  const { key, certificate } = await identityIn(dir);
  writeFileSync(path.join(dir, "tokens.csv"), 'admin,admin,1,"system:masters"\nguest,guest,2\n');
  const start = (program: string, flags: object) => {
    const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
    return new Running(program, args, { cwd: dir, env: BARE_ENVIRONMENT }, SERVER_TIME_LIMIT);
  };
  const peers = `http://127.0.0.1:${await freePort()}`;
  const storage = await serve(/serving insecure client requests/, dir, (port) =>
    start(etcd, {
      "listen-client-urls": `http://127.0.0.1:${port}`,
      "advertise-client-urls": `http://127.0.0.1:${port}`,
      "listen-peer-urls": peers,
      "initial-advertise-peer-urls": peers,
      "initial-cluster": `default=${peers}`,
    }),
  );
  const api = await serve(/all system priority classes are created/, dir, (port) =>
    start(apiServer, {
      "etcd-servers": `http://127.0.0.1:${storage.port}`,
      "bind-address": "127.0.0.1",
      "advertise-address": "127.0.0.1",
      "secure-port": port,
      "endpoint-reconciler-type": "none",
      "tls-cert-file": certificate,
      "tls-private-key-file": key,
      "client-ca-file": certificate,
      "token-auth-file": "tokens.csv",
      "authorization-mode": "RBAC",
      "service-account-issuer": "test",
      "service-account-key-file": certificate,
      "service-account-signing-key-file": key,
    }),
  ).catch((cause) => storage.stop().then(() => Promise.reject(cause)));
  return { port: api.port, key, certificate, stop: () => api.stop().then(storage.stop) };
}

export function startAzurite(): Promise<Server> {
  const azurite = createRequire(import.meta.url).resolve("azurite/dist/src/blob/main.js");
  const options = ["--disableTelemetry", "--inMemoryPersistence", "--skipApiVersionCheck", "--silent"];
  const dir = serverFolder();
  return serve(/successfully listens/, dir, (port) => {
    const address = ["--blobHost", "127.0.0.1", "--blobPort", String(port)];
    return new Running(process.execPath, [azurite, ...address, ...options], { cwd: dir, env: BARE_ENVIRONMENT });
  });
}

/** Its superuser is `tufa`, with no password. It takes connections with and without TLS. */
export async function startPostgres(): Promise<Program & Identity> {
  const isRoot = process.getuid?.() === 0;
  const dir = serverFolder();
  const data = path.join(dir, "data");
  mkdirSync(data);
  if (isRoot) {
    chmodSync(dir, 0o755);
    chownSync(data, NOBODY, NOBODY);
  }
  // PostgreSQL refuses to run as root, and another user cannot reach root's cache, so root installs it afresh.
  const ownCopy = isRoot && hasMicromamba ? path.join(dir, "programs") : undefined;
  if (ownCopy) await condaInstall(ownCopy, POSTGRES);
  const bin = ownCopy ? path.join(ownCopy, "bin") : path.dirname(await pinnedProgram("postgres", POSTGRES));
  const options = { cwd: dir, env: BARE_ENVIRONMENT, ...(isRoot && { uid: NOBODY, gid: NOBODY }) };
  await run(path.join(bin, "initdb"), ["-D", data, "-U", "tufa", "-A", "trust", "-E", "UTF8", "--no-sync"], options);
  const identity = await identityIn(data, options);
  const settings = [
    ...["listen_addresses=127.0.0.1", "unix_socket_directories=", "fsync=off"],
    ...["ssl=on", `ssl_cert_file=${identity.certificate}`, `ssl_key_file=${identity.key}`],
    // With mmap, killing it leaves no files in /dev/shm.
    ...["shared_buffers=16MB", "dynamic_shared_memory_type=mmap"],
  ].flatMap((setting) => ["-c", setting]);
  const server = await serve(/ready to accept connections/, dir, (port) => {
    return new Running(path.join(bin, "postgres"), ["-D", data, "-p", String(port), ...settings], options);
  });
  return { ...server, ...identity };
}

async function listening(server: http.Server): Promise<Server> {
  return {
    port: await listen(server),
    async stop() {
      server.closeAllConnections();
      server.close();
    },
  };
}

/** The server side of the http backend: a state and a lock at each path. */
export function startStateServer(onRequest?: (request: http.IncomingMessage) => number | undefined): Promise<Server> {
  const [states, locks] = [new Map<string, string>(), new Map<string, string>()];
  function answer(method: string | undefined, { pathname, searchParams }: URL, body: string): [number, string?] {
    const held = locks.get(pathname);
    if (method === "GET") return states.has(pathname) ? [200, states.get(pathname)] : [404];
    const id = method === "UNLOCK" ? JSON.parse(body).ID : searchParams.get("ID");
    if (held && JSON.parse(held).ID !== id) return [423, held];
    if (method === "UNLOCK") locks.delete(pathname);
    else (method === "LOCK" ? locks : states).set(pathname, body);
    return [200];
  }
  return listening(
    http.createServer(async (request, response) => {
      const body = await text(request).catch(() => undefined);
      if (body === undefined) return;
      const imposed = onRequest?.(request);
      const [status, content] = imposed
        ? [imposed]
        : answer(request.method, new URL(request.url ?? "", "http://127.0.0.1"), body);
      response.writeHead(status).end(content);
    }),
  );
}

/** With `mutual`, it insists that clients show its own certificate. */
export async function startHttps(handle: http.RequestListener, { mutual = false } = {}): Promise<Server & Identity> {
  const dir = serverFolder();
  const identity = await identityIn(dir);
  const [key, cert] = [readFileSync(identity.key), readFileSync(identity.certificate)];
  const server = await listening(https.createServer({ key, cert, ca: cert, requestCert: mutual }, handle));
  return { ...server, ...identity, stop: () => server.stop().then(() => rmSync(dir, { recursive: true })) };
}

/** Passes a request on to a loopback port, and its answer back. */
export function forward(
  request: http.IncomingMessage,
  response: http.ServerResponse,
  port: number,
  path = request.url,
) {
  const { method, headers } = request;
  const onward = http.request({ host: "127.0.0.1", port, path, method, headers }, (answer) =>
    answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers)),
  );
  request.pipe(onward);
}
