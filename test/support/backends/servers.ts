import { execFile } from "node:child_process";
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

const run = promisify(execFile);
const POSTGRES = "postgresql=18.6";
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

/** Runs a program with a port and a folder of its own, until its output matches `ready`. */
async function serve(ready: RegExp, start: (port: number, dir: string) => Promise<Running>): Promise<Server> {
  const dir = mkdtempSync(path.join(os.tmpdir(), "tufa-server-"));
  const port = await freePort();
  const running = await start(port, dir);
  await running.waitFor(ready);
  return { port, stop: () => running.stop().then(() => rmSync(dir, { recursive: true, force: true, maxRetries: 5 })) };
}

export async function startMoto(): Promise<Server> {
  const moto = await pinnedProgram("moto_server", "moto=5.1.22", "flask", "flask-cors");
  const env = { ...BARE_ENVIRONMENT, AWS_EC2_METADATA_DISABLED: "true" };
  return serve(/Running on/, async (port) => new Running(moto, ["-H", "127.0.0.1", "-p", String(port)], { env }));
}

export async function startConsul(): Promise<Server> {
  const consul = await pinnedProgram("consul", "consul=1.7.3");
  return serve(/Synced node info/, async (port, dir) => {
    const ports = { http: port, server: await freePort(), serf_lan: await freePort(), serf_wan: -1, dns: -1, grpc: -1 };
    const addresses = { bind_addr: "127.0.0.1", client_addr: "127.0.0.1", advertise_addr: "127.0.0.1" };
    const config = { ...addresses, ports, node_name: "test", disable_update_check: true, connect: { enabled: false } };
    writeFileSync(path.join(dir, "config.json"), JSON.stringify(config));
    return new Running(consul, ["agent", "-dev", "-config-file", "config.json"], { cwd: dir, env: BARE_ENVIRONMENT });
  });
}

export function startAzurite(): Promise<Server> {
  const azurite = createRequire(import.meta.url).resolve("azurite/dist/src/blob/main.js");
  const options = ["--disableTelemetry", "--inMemoryPersistence", "--skipApiVersionCheck", "--silent"];
  return serve(/successfully listens/, async (port, dir) => {
    const address = ["--blobHost", "127.0.0.1", "--blobPort", String(port)];
    return new Running(process.execPath, [azurite, ...address, ...options], { cwd: dir, env: BARE_ENVIRONMENT });
  });
}

/** Its superuser is `tufa`, with no password. */
export function startPostgres(): Promise<Server> {
  const isRoot = process.getuid?.() === 0;
  return serve(/ready to accept connections/, async (port, dir) => {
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
    const settings = ["listen_addresses=127.0.0.1", `port=${port}`, "unix_socket_directories=", "fsync=off"];
    // With mmap, killing it leaves no files in /dev/shm.
    settings.push("shared_buffers=16MB", "dynamic_shared_memory_type=mmap");
    return new Running(
      path.join(bin, "postgres"),
      ["-D", data, ...settings.flatMap((setting) => ["-c", setting])],
      options,
    );
  });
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

/** An HTTPS server with a certificate of its own, which is in the file that it names. */
export async function startHttps(handle: http.RequestListener): Promise<Server & { certificate: string }> {
  const dir = mkdtempSync(path.join(os.tmpdir(), "tufa-tls-"));
  const [key, certificate] = [path.join(dir, "key.pem"), path.join(dir, "certificate.pem")];
  const subject = ["-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1"];
  await run("openssl", [
    "req",
    "-x509",
    "-newkey",
    "rsa:2048",
    "-nodes",
    "-keyout",
    key,
    "-out",
    certificate,
    ...subject,
  ]);
  const server = await listening(
    https.createServer({ key: readFileSync(key), cert: readFileSync(certificate) }, handle),
  );
  return { ...server, certificate, stop: () => server.stop().then(() => rmSync(dir, { recursive: true })) };
}
