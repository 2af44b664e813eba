import { randomInt } from "node:crypto";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import path from "node:path";
import { createInterface } from "node:readline";
import { quote } from "shlex";
import type { ClientChannel, ExecOptions } from "ssh2";
import { fail } from "../diagnostics/diagnostic.ts";
import { listType, stringType } from "../values/type.ts";
import { Arguments, exactlyOneOf } from "./arguments.ts";
import type { Provisioner, ProvisionRequest } from "./provisioner.ts";
import { argumentsSchema } from "./schemas.ts";
import { provisionOverSsh, remotely, type SshSession, sftpPath } from "./ssh/session.ts";

const INVALID = "Invalid remote-exec provisioner";

interface Script {
  readonly label: string;
  readonly content: Buffer;
}

const validate = exactlyOneOf(INVALID, ["inline", "script", "scripts"]);

async function readScripts({ config, dir }: ProvisionRequest): Promise<Script[]> {
  for (const { detail } of validate(config)) fail(INVALID, detail);
  const args = new Arguments(config);
  const filled = (text: string | undefined): string => text || fail(INVALID, "A command or script is null or empty.");
  if (args.has("inline")) {
    const lines = args.strings("inline").map(filled);
    return [{ label: "The inline script", content: Buffer.from(`${lines.join("\n")}\n`) }];
  }
  const files = (args.has("script") ? [args.string("script")] : args.strings("scripts")).map(filled);
  const read = async (file: string): Promise<Script> => ({
    label: `The script ${file}`,
    content: await readFile(path.resolve(dir, file)),
  });
  return Promise.all(files.map(read));
}

async function start({ client, settings }: SshSession, remotePath: string): Promise<ClientChannel> {
  const exec = (command: string, options: ExecOptions): Promise<ClientChannel> =>
    new Promise((resolve, reject) => {
      client.exec(command, options, (cause, channel) => (cause ? reject(cause) : resolve(channel)));
    });
  if (settings.windows) return exec(`"${remotePath.replace(/^\//, "")}"`, {});

  const command = quote(path.posix.isAbsolute(remotePath) ? remotePath : `./${remotePath}`);
  // sudo and other programs want a terminal.
  const pty = { term: "xterm", cols: 80, rows: 40 };
  const forwarding: ExecOptions & { agentForward: boolean } = { pty, agentForward: settings.agent !== undefined };
  return exec(command, forwarding).catch((cause: Error) => {
    if (!/agent forwarding/.test(cause.message)) throw cause;
    return exec(command, { pty });
  });
}

function failureOf({ label, content }: Script, status: unknown, signal: unknown, windows: boolean): string {
  if (signal) return `${label} was ended by ${signal}.`;
  if (typeof status !== "number") return `${label} gave no exit status: the connection was dropped.`;
  const savedOnWindows = !windows && (content.includes("\r\n") || content.includes("\uFEFF"));
  const hint = savedOnWindows ? " It has Windows line endings or a byte order mark, which a Unix shell misreads." : "";
  return `${label} failed with exit status ${status}.${hint}`;
}

async function runScript(session: SshSession, script: Script, output: (line: string) => void): Promise<void> {
  const { sftp, settings } = session;
  const remotePath = sftpPath(settings.scriptPath.replaceAll("%RAND%", String(randomInt(2 ** 31))), settings);
  const needsInterpreter = !settings.windows && script.content.toString("latin1", 0, 2) !== "#!";
  const content = Buffer.concat([Buffer.from(needsInterpreter ? "#!/bin/sh\n" : ""), script.content]);
  await remotely(remotePath, (done) => sftp.writeFile(remotePath, content, { mode: 0o700 }, done));
  // The file may have been there already, with another mode.
  if (!settings.windows) await remotely(remotePath, (done) => sftp.chmod(remotePath, 0o700, done));

  const channel = await start(session, remotePath);
  // There is nothing to read, and a script without a terminal would wait for it.
  channel.end();
  for (const input of [channel, channel.stderr]) {
    createInterface({ input, crlfDelay: Number.POSITIVE_INFINITY }).on("line", output);
  }
  const [status, signal] = await once(channel, "close");
  // It may hold secrets. Whether it can be removed says nothing about whether it ran.
  if (typeof status === "number" || signal) await new Promise((done) => sftp.unlink(remotePath, done));
  if (status !== 0) fail("remote-exec provisioner error", failureOf(script, status, signal, settings.windows));
}

export default {
  schema: argumentsSchema({ inline: listType(stringType), script: stringType, scripts: listType(stringType) }),
  validate,
  run: (request) =>
    provisionOverSsh("remote-exec", request, async () => {
      const scripts = await readScripts(request);
      return async (session) => {
        for (const script of scripts) await runScript(session, script, request.output);
      };
    }),
} satisfies Provisioner;
