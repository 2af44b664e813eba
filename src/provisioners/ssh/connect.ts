import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import net from "node:net";
import type { Duplex } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import type { Client } from "ssh2";
import { fail, messageOf, TufaError } from "../../diagnostics/diagnostic.ts";
import type { ProvisionRequest } from "../provisioner.ts";
import { openAgent } from "./agent.ts";
import { prepareLogin } from "./login.ts";
import type { ConnectionSettings, HttpProxy, SshHost } from "./settings.ts";

export interface SshConnection {
  readonly client: Client;
  /** Rejects when the connection ends. ssh2 leaves some requests unanswered then, so race them against this. */
  readonly lost: Promise<never>;
  close(): void;
}

const ATTEMPT_LIMIT = 30_000;
const LONGEST_PAUSE = 5000;

const authority = ({ host, port }: SshHost): string => `${net.isIPv6(host) ? `[${host}]` : host}:${port}`;

async function tunnel(proxy: HttpProxy, endpoint: SshHost, signal: AbortSignal): Promise<net.Socket> {
  const headers: http.OutgoingHttpHeaders = { host: authority(endpoint) };
  if (proxy.credentials) headers["proxy-authorization"] = `Basic ${Buffer.from(proxy.credentials).toString("base64")}`;
  const options = { host: proxy.host, port: proxy.port, method: "CONNECT", path: authority(endpoint), headers, signal };
  const request = (proxy.secure ? https : http).request(options).end();
  const [response, socket, head] = (await once(request, "connect")) as [http.IncomingMessage, net.Socket, Buffer];
  if (response.statusCode !== 200) {
    socket.destroy();
    throw new Error(`the proxy answered ${response.statusCode}`);
  }
  socket.unshift(head);
  return socket;
}

async function dial(endpoint: SshHost, proxy: HttpProxy | undefined, signal: AbortSignal): Promise<net.Socket> {
  if (proxy) return tunnel(proxy, endpoint, signal);
  const socket = net.connect({ host: endpoint.host, port: endpoint.port, noDelay: true, signal });
  await once(socket, "connect");
  return socket;
}

/** One try at the whole route: proxy, bastion, host. */
async function prepareAttempt(settings: ConnectionSettings, dir: string) {
  const { target, bastion, proxy } = settings;
  const agent = settings.agent && (await openAgent(settings.agent, dir));
  const logInToTarget = prepareLogin(target, agent);
  const logInToBastion = bastion && prepareLogin(bastion, agent);

  const logIn = async (socket: Duplex): Promise<Client> => {
    if (!logInToBastion) return logInToTarget(socket);
    const hop = await logInToBastion(socket);
    return logInToTarget(await promisify(hop.forwardOut.bind(hop))("127.0.0.1", 0, target.host, target.port));
  };

  return async (limit: number, signal: AbortSignal): Promise<SshConnection> => {
    const ending = new AbortController();
    const end = (reason: string): void => ending.abort(new Error(reason));
    const interrupt = (): void => end("interrupted");
    const lost = once(ending.signal, "abort").then(() => {
      signal.removeEventListener("abort", interrupt);
      throw ending.signal.reason;
    });
    signal.addEventListener("abort", interrupt);
    const timer = setTimeout(end, limit, "no answer in time");
    try {
      const socket = await Promise.race([lost, dial(bastion ?? target, proxy, ending.signal)]);
      ending.signal.addEventListener("abort", () => socket.destroy());
      const client = await Promise.race([lost, logIn(socket)]);
      for (const link of [socket, client] as const) link.once("close", () => end("the connection was dropped"));
      return { client, lost, close: () => end("closed") };
    } catch (cause) {
      end("failed");
      throw cause;
    } finally {
      clearTimeout(timer);
    }
  };
}

/** Keeps trying until the timeout, refused logins included: a new machine gets its keys some time after it boots. */
export async function connect(
  settings: ConnectionSettings,
  { dir, signal, output }: ProvisionRequest,
): Promise<SshConnection> {
  const attempt = await prepareAttempt(settings, dir);
  const { target, bastion, timeout } = settings;
  const route = `${target.user}@${authority(target)}${bastion ? ` through ${authority(bastion)}` : ""}`;
  output(`Connecting to ${route} over SSH${target.hostKey ? "" : ", without checking its host key"}...`);

  const deadline = Date.now() + timeout;
  let told: string | undefined;
  for (let pause = 250; !signal.aborted; pause = Math.min(pause * 2, LONGEST_PAUSE)) {
    try {
      const connection = await attempt(Math.min(ATTEMPT_LIMIT, Math.max(deadline - Date.now(), 2000)), signal);
      output("Connected!");
      return connection;
    } catch (cause) {
      if (cause instanceof TufaError) throw cause;
      const left = deadline - Date.now();
      const reason = messageOf(cause);
      if (left <= 0) fail("SSH connection timed out", `Could not log in as ${route}. Last: ${reason}.`);
      // A wrong user or key would otherwise look like a slow boot until the timeout.
      if (reason !== told) output(`Not yet: ${reason}. Trying for ${Math.ceil(left / 1000)} seconds more...`);
      told = reason;
      await sleep(Math.min(pause, left), undefined, { signal }).catch(() => undefined);
    }
  }
  return fail("Interrupted", `Stopped connecting to ${route}.`);
}
