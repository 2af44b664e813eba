import { promisify } from "node:util";
import type { Client, SFTPWrapper } from "ssh2";
import { error, messageOf, TufaError } from "../../diagnostics/diagnostic.ts";
import { isMapping, isSequence, type Value } from "../../values/value.ts";
import type { ProvisionRequest } from "../provisioner.ts";
import { type ConnectionSettings, readSettings } from "./settings.ts";

export interface SshSession {
  readonly settings: ConnectionSettings;
  readonly client: Client;
  /** Files travel over SFTP, where no shell ever sees their names. */
  readonly sftp: SFTPWrapper;
}

function markedStrings(value: Value | undefined, inherited = 0): string[] {
  if (!value) return [];
  const marks = inherited | value.marks;
  if (isSequence(value)) return value.items.flatMap((item) => markedStrings(item, marks));
  if (isMapping(value)) return [...value.entries.values()].flatMap((item) => markedStrings(item, marks));
  return value.kind === "string" && marks !== 0 && value.value !== "" ? [value.value] : [];
}

/**
 * Runs a remote provisioner. `prepare` does the local checks, before anything is dialled, and returns the remote work.
 * Whatever fails comes out as a TufaError, without the sensitive arguments.
 */
export async function provisionOverSsh(
  name: string,
  request: ProvisionRequest,
  prepare: () => Promise<(session: SshSession) => Promise<void>>,
): Promise<void> {
  const secrets = [...markedStrings(request.config), ...markedStrings(request.connection)];
  const redact = (text: string): string =>
    secrets.reduce((rest, secret) => rest.replaceAll(secret, "(sensitive value)"), text);
  try {
    const settings = readSettings(request.connection, request.env);
    const work = await prepare();
    const { connect } = await import("./connect.ts");
    const { client, lost, close } = await connect(settings, {
      ...request,
      output: (line) => request.output(redact(line)),
    });
    const run = async (): Promise<void> =>
      work({ settings, client, sftp: await promisify(client.sftp.bind(client))() });
    await Promise.race([lost, run()]).finally(close);
  } catch (cause) {
    const generic = error(`${name} provisioner error`, `Provisioning stopped: ${messageOf(cause)}.`);
    const diagnostics = cause instanceof TufaError ? cause.diagnostics : [generic];
    throw new TufaError(diagnostics.map((diagnostic) => ({ ...diagnostic, detail: redact(diagnostic.detail) })));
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
