import { promisify } from "node:util";
import type { Client, SFTPWrapper } from "ssh2";
import { fail, messageOf, TufaError } from "../../diagnostics/diagnostic.ts";
import type { ProvisionRequest } from "../provisioner.ts";
import { type ConnectionSettings, readSettings } from "./settings.ts";

export interface SshSession {
  readonly settings: ConnectionSettings;
  readonly client: Client;
  /** Files travel over SFTP, where no shell ever sees their names. */
  readonly sftp: SFTPWrapper;
}

/**
 * Runs a remote provisioner. `prepare` does the local checks, before anything is dialled, and returns the remote work.
 * Whatever fails comes out as a TufaError.
 */
export async function provisionOverSsh(
  name: string,
  request: ProvisionRequest,
  prepare: () => Promise<(session: SshSession) => Promise<void>>,
): Promise<void> {
  try {
    const settings = readSettings(request.connection, request.env);
    const work = await prepare();
    const { connect } = await import("./connect.ts");
    const { client, lost, close } = await connect(settings, request);
    const run = async (): Promise<void> =>
      work({ settings, client, sftp: await promisify(client.sftp.bind(client))() });
    await Promise.race([lost, run()]).finally(close);
  } catch (cause) {
    if (cause instanceof TufaError) throw cause;
    fail(`${name} provisioner error`, `Provisioning stopped: ${messageOf(cause)}.`);
  }
}

/** Waits for one SFTP request. The server's own messages, such as "No such file", do not name the path. */
export function remotely(remotePath: string, start: (done: (cause?: Error | null) => void) => void): Promise<void> {
  return new Promise((resolve, reject) => {
    start((cause) =>
      cause ? reject(new Error(`cannot write ${remotePath} on the host: ${cause.message}`)) : resolve(),
    );
  });
}

/** SFTP starts in the user's home folder, and does not expand a tilde. */
export function sftpPath(text: string, { windows }: ConnectionSettings): string {
  const slashed = windows ? text.replaceAll("\\", "/").replace(/^(?=[A-Za-z]:)/, "/") : text;
  return slashed.replace(/^~(?=\/|$)/, ".");
}
