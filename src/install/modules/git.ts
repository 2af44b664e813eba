import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import path from "node:path";
import { redactOutput } from "../../net/redact.ts";
import type { Environment } from "../../support/environment.ts";
import type { Installation } from "../installation.ts";
import type { PackageAddress } from "./address.ts";

const OWN_PARAMETERS = ["ref", "depth", "sshkey"];
/** A git hook that runs Tufa sets these, and they would point git at the user's own repository. */
const REPOSITORY_VARIABLES = /^GIT_(?:DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|PREFIX)$/;
/** Git hands a scheme that it does not know to a helper: `codecommit://repo`, or `codecommit::eu-west-1://repo`. */
const TRANSPORT = /^[a-z][a-z0-9+.-]*(?:::[a-z0-9][a-z0-9+.-]*)?:\/\//i;
/** Git's own helpers that take a command or a file descriptor for an address. */
const RUNS_COMMANDS = /^(?:ext|fd):/i;
const MESSAGE_TAIL = 2000;

/** Clones with the user's own git, so that its credentials and settings apply. No shell is involved. */
export async function cloneRepository(
  { env, signal }: Installation,
  address: PackageAddress,
  target: string,
): Promise<void> {
  const { url, ref, depth } = readAddress(address);
  const keyFile = `${target}.key`;
  const key = address.parameters.get("sshkey");
  if (key) await writeFile(keyFile, Buffer.from(key.replaceAll(" ", "+"), "base64"), { mode: 0o600 });
  const gitEnv = gitEnvironment(env, key ? keyFile : undefined);
  const git = (cwd: string, args: readonly string[]): Promise<void> => runGit(args, { cwd, env: gitEnv, signal });

  const shallow = depth ? [`--depth=${depth}`] : [];
  const branch = depth && ref ? [`--branch=${ref}`] : [];
  await git(path.dirname(target), ["clone", "--quiet", ...shallow, ...branch, "--", url, target]).catch((cause) => {
    if (depth && /^[0-9a-f]{7,40}$/i.test(ref)) cause.message += '\nWith "depth", "ref" must be a branch or a tag';
    throw cause;
  });
  if (ref && !depth) await git(target, ["checkout", "--quiet", ref, "--"]);
  if (existsSync(path.join(target, ".gitmodules"))) {
    await git(target, ["submodule", "update", "--quiet", "--init", "--recursive", ...shallow]);
  }
}

function readAddress({ base, url, parameters }: PackageAddress): { url: string; ref: string; depth: number } {
  if (!TRANSPORT.test(base) || RUNS_COMMANDS.test(base)) {
    throw new Error("a git address must start with https://, ssh://, file:// or the scheme of a git remote helper");
  }
  const ref = parameters.get("ref") ?? "";
  if ([ref, url.hostname, url.username].some((part) => /^(?:-|%2d)/i.test(part))) {
    throw new Error('a git ref, host or user cannot start with "-"');
  }
  const depth = parameters.get("depth") ?? "0";
  if (!/^\d{1,9}$/.test(depth)) throw new Error('"depth" must be a whole number');
  const others = new URLSearchParams([...parameters].filter(([name]) => !OWN_PARAMETERS.includes(name))).toString();
  return { url: others ? `${base}?${others}` : base, ref, depth: Number(depth) };
}

function gitEnvironment(env: Environment, keyFile: string | undefined): Environment {
  const inherited = Object.fromEntries(Object.entries(env).filter(([name]) => !REPOSITORY_VARIABLES.test(name)));
  if (!keyFile) return inherited;
  // Git gives this command to a shell, so the path travels in a variable.
  const command = `${env.GIT_SSH_COMMAND || "ssh"} -i "$TUFA_SSH_KEY_FILE"`;
  return { ...inherited, GIT_SSH_COMMAND: command, TUFA_SSH_KEY_FILE: keyFile };
}

async function runGit(
  args: readonly string[],
  options: { cwd: string; env: Environment; signal: AbortSignal },
): Promise<void> {
  const child = spawn("git", args, { ...options, stdio: ["ignore", "ignore", "pipe"] });
  let output = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    output += text;
  });
  const [status] = await once(child, "close").catch((cause: unknown) => {
    options.signal.throwIfAborted();
    throw new Error("git could not be started. Install it, and put it on the PATH", { cause });
  });
  options.signal.throwIfAborted();
  if (status !== 0) throw new Error(`git ${args[0]} failed:\n${redactOutput(output).slice(-MESSAGE_TAIL).trim()}`);
}
