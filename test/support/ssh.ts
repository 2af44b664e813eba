import { existsSync, mkdirSync } from "node:fs";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import type { Running } from "./process.ts";
import { condaPrefix, findOnPath, hasMicromamba, MissingProgram } from "./programs.ts";
import type { Sandbox } from "./sandbox.ts";

export const USER = os.userInfo().username;

/** The system's OpenSSH where it has a server, else conda-forge's. */
export async function openSsh(name: string): Promise<string> {
  const installed = findOnPath(name, "/usr/sbin");
  if (installed) return installed;
  if (!hasMicromamba) throw new MissingProgram(name);
  const prefix = await condaPrefix("openssh=10");
  return ["bin", "sbin"].map((folder) => path.join(prefix, folder, name)).find(existsSync) ?? name;
}

export async function listen(server: net.Server, port = 0): Promise<number> {
  await new Promise<void>((resolve) => server.listen(port, "127.0.0.1", resolve));
  return (server.address() as net.AddressInfo).port;
}

export async function freePort(): Promise<number> {
  const server = net.createServer();
  const port = await listen(server);
  await new Promise((resolve) => server.close(resolve));
  return port;
}

export async function keygen(box: Sandbox, ...args: string[]): Promise<void> {
  await box.run(await openSsh("ssh-keygen"), ["-q", ...args]);
}

export function newKey(box: Sandbox, name: string, type = "ed25519"): Promise<void> {
  return keygen(box, "-t", type, ...(type === "rsa" ? ["-b", "2048"] : []), "-N", "", "-C", name, "-f", name);
}

/** A real sshd on loopback that trusts the sandbox's `authorized_keys` and `authority.pub`, and nothing else. */
export async function startSshd(box: Sandbox, port: number, hostKey: string, ...more: string[]): Promise<Running> {
  // Debian's sshd insists on this empty folder when it runs as root.
  if (process.getuid?.() === 0) mkdirSync("/run/sshd", { recursive: true });
  const settings = [
    `ListenAddress 127.0.0.1:${port}`,
    `HostKey ${box.path(hostKey)}`,
    `AuthorizedKeysFile ${box.path("authorized_keys")}`,
    `TrustedUserCAKeys ${box.path("authority.pub")}`,
    `SetEnv HOME=${box.env.HOME}`,
    "Subsystem sftp internal-sftp",
    "PasswordAuthentication no",
    "KbdInteractiveAuthentication no",
    "StrictModes no",
    "PidFile none",
    ...more,
  ];
  box.write({ [`sshd-${port}.conf`]: settings.join("\n") });
  const server = box.start(await openSsh("sshd"), ["-D", "-e", "-f", box.path(`sshd-${port}.conf`)]);
  await server.waitFor(/Server listening/);
  return server;
}

/** A real ssh-agent that holds these keys. Returns its socket. */
export async function startAgent(box: Sandbox, keys: readonly string[]): Promise<string> {
  const socket = path.join(box.root, "agent.sock");
  await box.start(await openSsh("ssh-agent"), ["-D", "-a", socket]).waitFor(/Agent pid/);
  await box.run(await openSsh("ssh-add"), keys, { env: { SSH_AUTH_SOCK: socket } });
  return socket;
}
