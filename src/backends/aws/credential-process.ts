import { Fields } from "../../state/fields.ts";
import { runProgram } from "../../support/run-program.ts";
import type { Settings } from "../settings.ts";

interface ProcessKeys {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string;
  readonly expiration?: Date;
}

/** Runs a profile's `credential_process`. The SDK's provider would run it in the process's folder and environment. */
export async function processKeys(settings: Settings, command: string): Promise<ProcessKeys> {
  const { dir, env } = settings.surroundings;
  const keys = Fields.parse(await runProgram([command], { dir, env, shell: true }), "the answer of credential_process");
  if (keys.count("Version") !== 1) keys.invalid("Version", "must be 1");
  const expiration = keys.optionalString("Expiration");
  return {
    accessKeyId: keys.string("AccessKeyId"),
    secretAccessKey: keys.string("SecretAccessKey"),
    sessionToken: keys.optionalString("SessionToken") || undefined,
    expiration: expiration ? new Date(expiration) : undefined,
  };
}
