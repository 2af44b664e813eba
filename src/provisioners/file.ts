import { readdir, stat } from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import type { SFTPWrapper } from "ssh2";
import { fail } from "../diagnostics/diagnostic.ts";
import { stringType } from "../values/type.ts";
import { Arguments, exactlyOneOf } from "./arguments.ts";
import type { Provisioner, ProvisionRequest } from "./provisioner.ts";
import { argumentsSchema } from "./schemas.ts";
import { provisionOverSsh, remotely, type SshSession, sftpPath } from "./ssh/session.ts";

const INVALID = "Invalid file provisioner";

const validate = exactlyOneOf(INVALID, ["source", "content"]);

function isRemoteFolder(sftp: SFTPWrapper, remotePath: string): Promise<boolean> {
  return new Promise((resolve) => sftp.stat(remotePath, (cause, stats) => resolve(!cause && stats.isDirectory())));
}

/** Follows symbolic links. */
async function upload(sftp: SFTPWrapper, local: string, remote: string): Promise<void> {
  if (!(await stat(local)).isDirectory()) return remotely(remote, (done) => sftp.fastPut(local, remote, done));
  if (!(await isRemoteFolder(sftp, remote)))
    await remotely(remote, (done) => sftp.mkdir(remote, { mode: 0o755 }, done));
  for (const name of await readdir(local)) await upload(sftp, path.join(local, name), path.posix.join(remote, name));
}

async function prepare({ config, dir, env }: ProvisionRequest): Promise<(session: SshSession) => Promise<void>> {
  for (const { detail } of validate(config)) fail(INVALID, detail);
  const args = new Arguments(config);
  const destination = args.string("destination") || fail(INVALID, '"destination" must not be empty.');
  const content = args.string("content");
  if (content !== undefined) {
    return async ({ sftp, settings }) => {
      const remote = sftpPath(destination, settings);
      if (remote.endsWith("/") || (await isRemoteFolder(sftp, remote))) {
        fail(INVALID, `The destination ${destination} is a folder. With "content", it must name a file.`);
      }
      return remotely(remote, (done) => sftp.writeFile(remote, content, { mode: 0o644 }, done));
    };
  }

  const source = args.string("source") || fail(INVALID, '"source" must not be empty.');
  const expanded = source.replace(/^~(?=[/\\]|$)/, () => env.HOME ?? os.homedir());
  const local = path.resolve(dir, expanded);
  const isFolder = (await stat(local)).isDirectory();
  const contentsOnly = isFolder && /(^|\/)\.?$/.test(source);
  return async ({ sftp, settings }) => {
    const remote = sftpPath(destination, settings);
    const goesInside = !contentsOnly && (await isRemoteFolder(sftp, remote));
    if (!isFolder && !goesInside && remote.endsWith("/")) {
      fail(INVALID, `The host has no folder ${destination}. Create it first, with remote-exec.`);
    }
    await upload(sftp, local, goesInside ? path.posix.join(remote, path.basename(local)) : remote);
  };
}

export default {
  schema: argumentsSchema({ source: stringType, content: stringType, destination: stringType }, "destination"),
  validate,
  run: (request) => provisionOverSsh("file", request, () => prepare(request)),
} satisfies Provisioner;
