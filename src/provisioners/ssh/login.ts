import type { Duplex } from "node:stream";
import ssh2, {
  type AnyAuthMethod,
  type BaseAgent,
  type Client,
  type ParsedKey,
  type ServerHostKeyAlgorithm,
} from "ssh2";
import { error, TufaError } from "../../diagnostics/diagnostic.ts";
import { presentCertificate, readCertificate } from "./certificate.ts";
import { fingerprint, readPrivateKey, readPublicLine } from "./keys.ts";
import { invalidConnection, type Login } from "./settings.ts";

/** Logs in over an open socket. A TufaError means that trying again is of no use. */
export type LogIn = (socket: Duplex) => Promise<Client>;

const KEY_TYPES = /^(ssh-(rsa|ed25519)|ecdsa-sha2-nistp(256|384|521))$/;

function readHostKey(text: string): { blob: Buffer; algorithms: ServerHostKeyAlgorithm[] } {
  const line = readPublicLine(text);
  if (!line || !KEY_TYPES.test(line.type)) {
    invalidConnection('The host key cannot be read. Give the line of a .pub file, such as "ssh-ed25519 AAAA...".');
  }
  const algorithms = line.type === "ssh-rsa" ? ["rsa-sha2-512", "rsa-sha2-256", "ssh-rsa"] : [line.type];
  return { blob: line.blob, algorithms: algorithms as ServerHostKeyAlgorithm[] };
}

function methodsOf({ user: username, password }: Login, key?: ParsedKey, agent?: BaseAgent): AnyAuthMethod[] {
  const methods: AnyAuthMethod[] = [{ type: "none", username }];
  if (key) methods.push({ type: "publickey", username, key });
  if (agent) methods.push({ type: "agent", username, agent });
  if (password === undefined) return methods;
  return [
    ...methods,
    { type: "password", username, password },
    {
      type: "keyboard-interactive",
      username,
      prompt: (_name, _instructions, _language, prompts, finish) => finish(prompts.map(() => password)),
    },
  ];
}

function wrongHostKey({ host, port }: Login, expected: Buffer, found: string): TufaError {
  const detail =
    `${host}:${port} presented ${found}, where the connection expects ${fingerprint(expected)}. Nothing was sent to it. ` +
    "The expected key must be the host's own: Tufa does not check host certificates against an authority.";
  return new TufaError([error("Wrong SSH host key", detail)]);
}

/** Reads the keys at once, so that a bad one is refused before anything is dialled. */
export function prepareLogin(login: Login, agent: BaseAgent | undefined): LogIn {
  const key = login.privateKey === undefined ? undefined : readPrivateKey(login.privateKey);
  const certificate = login.certificate === undefined ? undefined : readCertificate(login.certificate);
  const hostKey = login.hostKey === undefined ? undefined : readHostKey(login.hostKey);

  return (socket) =>
    new Promise((resolve, reject) => {
      const client = new ssh2.Client();
      client.on("ready", () => resolve(client));
      client.on("close", () => reject(new Error("the server closed the connection")));
      client.on("error", (cause) => {
        if (hostKey && /no matching host key/.test(cause.message)) {
          reject(wrongHostKey(login, hostKey.blob, "only keys of other types"));
        }
        // After a failure of the agent, ssh2 goes on to the other methods.
        if (cause.level !== "agent") reject(cause);
      });
      client.connect({
        sock: socket,
        username: login.user,
        agent,
        authHandler: methodsOf(login, key, agent),
        algorithms: hostKey && { serverHostKey: hostKey.algorithms },
        hostVerifier: (presented: Buffer) => {
          if (!hostKey || presented.equals(hostKey.blob)) return true;
          reject(wrongHostKey(login, hostKey.blob, fingerprint(presented)));
          return false;
        },
        readyTimeout: 0,
        keepaliveInterval: 2000,
        keepaliveCountMax: 60,
      });
      if (key && certificate) presentCertificate(client, key, certificate);
    });
}
