import path from "node:path";
import { messageOf } from "../diagnostics/diagnostic.ts";
import type { Environment } from "../support/environment.ts";
import { runProgram } from "../support/run-program.ts";
import type { CliConfig } from "./cli-config/cli-config.ts";
import { userPluginDirectories } from "./cli-config/locations.ts";
import { namesIn } from "./files.ts";
import { currentPlatform } from "./providers/layout.ts";

/** A program that keeps tokens. */
export interface CredentialsHelper {
  readonly name: string;
  run(verb: "get" | "store" | "forget", host: string, input?: string): Promise<string>;
}

/** The one that the CLI configuration names, if it is installed. */
export function credentialsHelperOf({ credentialsHelper }: CliConfig, env: Environment): CredentialsHelper | undefined {
  const program = credentialsHelper && findProgram(credentialsHelper.name, env);
  if (!program) return undefined;
  const { name, args } = credentialsHelper;
  return {
    name,
    run: (verb, host, input) =>
      runProgram([program, ...args, verb, new URL(`https://${host}`).host], { env, input }).catch((cause) => {
        throw new Error(`the credentials helper "${name}" failed: ${messageOf(cause)}`);
      }),
  };
}

function findProgram(name: string, env: Environment): string | undefined {
  return userPluginDirectories(env)
    .flatMap((dir) => [dir, path.join(dir, currentPlatform())])
    .flatMap((dir) => namesIn(dir).map((file) => path.join(dir, file)))
    .findLast((file) => path.basename(file).replace(/(?:_v.*|\.exe)$/, "") === `terraform-credentials-${name}`);
}
