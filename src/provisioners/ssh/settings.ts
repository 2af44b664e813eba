import { existsSync } from "node:fs";
import { fail } from "../../diagnostics/diagnostic.ts";
import { parseDuration } from "../../values/duration.ts";
import type { Value } from "../../values/value.ts";
import { Arguments } from "../arguments.ts";
import type { ProvisionRequest } from "../provisioner.ts";

export interface SshHost {
  readonly host: string;
  readonly port: number;
}

/** One SSH server and how to log in to it. */
export interface Login extends SshHost {
  readonly user: string;
  readonly password?: string;
  readonly privateKey?: string;
  readonly certificate?: string;
  readonly hostKey?: string;
}

export interface HttpProxy extends SshHost {
  readonly secure: boolean;
  readonly credentials?: string;
}

export interface Agent {
  /** A socket, a named pipe, or "pageant". */
  readonly address: string;
  /** The comment or file of the key to offer first. */
  readonly identity?: string;
}

export interface ConnectionSettings {
  readonly target: Login;
  readonly bastion?: Login;
  readonly proxy?: HttpProxy;
  readonly agent?: Agent;
  /** In milliseconds. */
  readonly timeout: number;
  readonly windows: boolean;
  readonly scriptPath: string;
}

const WINDOWS_AGENT_PIPE = String.raw`\\.\pipe\openssh-ssh-agent`;

export function invalidConnection(detail: string): never {
  return fail("Invalid connection", detail);
}

export function agentAddress(
  env: ProvisionRequest["env"],
  platform: NodeJS.Platform = process.platform,
  exists: (file: string) => boolean = existsSync,
): string | undefined {
  if (platform !== "win32") return env.SSH_AUTH_SOCK || undefined;
  // Shells such as Git Bash set SSH_AUTH_SOCK to an emulated socket, which Windows programs cannot open.
  if (env.SSH_AUTH_SOCK?.startsWith("\\\\")) return env.SSH_AUTH_SOCK;
  return exists(WINDOWS_AGENT_PIPE) ? WINDOWS_AGENT_PIPE : "pageant";
}

function readPort(args: Arguments, name: string, fallback: number): number {
  const port = args.integer(name) ?? 0;
  if (!(port >= 0 && port <= 65535)) invalidConnection(`"${name}" must be a whole number from 1 to 65535.`);
  return port || fallback;
}

/** A bastion takes what it does not set from the target, apart from its host key. */
function readLogin(args: Arguments, prefix: string, defaults: Omit<Login, "host">): Login {
  const text = (name: string): string | undefined => args.string(prefix + name) || undefined;
  const login = {
    host: text("host")?.replace(/^\[(.*)\]$/, "$1") ?? invalidConnection('"host" must not be empty.'),
    port: readPort(args, `${prefix}port`, defaults.port),
    user: text("user") ?? defaults.user,
    password: text("password") ?? defaults.password,
    privateKey: text("private_key") ?? defaults.privateKey,
    certificate: text("certificate") ?? (text("private_key") ? undefined : defaults.certificate),
    hostKey: text("host_key"),
  };
  if (login.certificate && !login.privateKey) invalidConnection(`"${prefix}certificate" needs its private key too.`);
  return login;
}

function readProxy(args: Arguments): HttpProxy | undefined {
  const host = args.string("proxy_host");
  if (!host) return undefined;
  const scheme = args.string("proxy_scheme") || "http";
  if (scheme !== "http" && scheme !== "https") invalidConnection('"proxy_scheme" must be "http" or "https".');
  const user = args.string("proxy_user_name");
  return {
    host,
    port: readPort(args, "proxy_port", scheme === "https" ? 443 : 80),
    secure: scheme === "https",
    credentials: user ? `${user}:${args.string("proxy_user_password") ?? ""}` : undefined,
  };
}

function readAgent(args: Arguments, env: ProvisionRequest["env"]): Agent | undefined {
  if (!(args.boolean("agent") ?? Boolean(env.SSH_AUTH_SOCK))) return undefined;
  const address = agentAddress(env) ?? invalidConnection("The SSH agent is asked for, but SSH_AUTH_SOCK is not set.");
  return { address, identity: args.string("agent_identity") || undefined };
}

export function readSettings(connection: Value | undefined, env: ProvisionRequest["env"]): ConnectionSettings {
  if (!connection || connection.kind === "null") {
    fail("Missing connection", "This provisioner needs a connection block, in itself or in its resource.");
  }
  const args = new Arguments(connection);
  const type = args.string("type") || "ssh";
  if (type === "winrm") {
    const remedy = 'Run OpenSSH on the Windows host, and set type = "ssh" and target_platform = "windows".';
    fail("Unsupported connection type", `Tufa does not speak WinRM. ${remedy}`);
  }
  if (type !== "ssh") fail("Unsupported connection type", `The only type is "ssh", not "${type}".`);
  const platform = args.string("target_platform") || "unix";
  if (platform !== "unix" && platform !== "windows")
    invalidConnection('"target_platform" must be "unix" or "windows".');

  const windows = platform === "windows";
  const target = readLogin(args, "", { user: "root", port: 22 });
  const defaultScript = windows ? "C:/windows/temp/terraform_%RAND%.cmd" : "/tmp/terraform_%RAND%.sh";
  return {
    target,
    bastion: args.string("bastion_host") ? readLogin(args, "bastion_", target) : undefined,
    proxy: readProxy(args),
    agent: readAgent(args, env),
    // Existing configurations say timeout = "300" and the like, and the reference gives those the default.
    timeout: parseDuration(args.string("timeout") ?? "") ?? 300_000,
    windows,
    scriptPath: args.string("script_path") || defaultScript,
  };
}
