// Signs in through the Azure CLI. The SDK's own credential would run it in the process's environment.
import type { TokenCredential } from "@azure/identity";
import { Fields } from "../../state/fields.ts";
import { runProgram } from "../../support/run-program.ts";
import type { Settings } from "../settings.ts";

/** What means nothing to any shell, between double quotes. */
const PLAIN_ARGUMENT = /^[\p{L}\p{N}_.:/ -]+$/u;

/** Through a shell, because on Windows `az` is a batch file. */
export async function askCli(settings: Settings, args: readonly string[]): Promise<string> {
  const refused = args.find((argument) => !PLAIN_ARGUMENT.test(argument));
  if (refused !== undefined) throw new Error(`${JSON.stringify(refused)} cannot be passed to the Azure CLI`);
  const { dir, env } = settings.surroundings;
  const line = ["az", ...args.map((argument) => `"${argument}"`)].join(" ");
  // Windows would otherwise prefer an `az` in the configuration's folder.
  return runProgram([line], { dir, env: { ...env, NoDefaultCurrentDirectoryInExePath: "1" }, shell: true });
}

export function cliCredential(settings: Settings, subscription?: string, tenantId?: string): TokenCredential {
  return {
    async getToken(scopes, options) {
      const [scope = ""] = [scopes].flat();
      const tenant = tenantId ?? options?.tenantId;
      const ofTenant = tenant ? ["--tenant", tenant] : [];
      // The subscription may be in another tenant than the CLI's default. `az` refuses to be given both.
      const account = subscription ? ["--subscription", subscription] : ofTenant;
      const resource = scope.replace(/\/\.default$/, "");
      const args = ["account", "get-access-token", "--output", "json", "--resource", resource, ...account];
      const answer = Fields.parse(await askCli(settings, args), "the Azure CLI's answer");
      // Before version 2.54 it gives only the local time.
      const expiresOnTimestamp = answer.count("expires_on") * 1000 || Date.parse(answer.string("expiresOn"));
      return { token: answer.string("accessToken"), expiresOnTimestamp };
    },
  };
}
