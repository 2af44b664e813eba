import { spawn } from "node:child_process";
import type { Environment } from "../../support/environment.ts";
import { login } from "../../workspace/install/login.ts";
import { defineCommand } from "../command.ts";
import { inputFlag } from "../shared-flags.ts";

const OPENERS: Partial<Record<NodeJS.Platform, string[]>> = {
  darwin: ["open"],
  win32: ["rundll32", "url.dll,FileProtocolHandler"],
};

/** A failure does not matter, since the address is printed too. */
function openBrowser(url: URL, env: Environment): void {
  const chosen = env.BROWSER && process.platform !== "win32" ? [env.BROWSER] : undefined;
  const [program = "xdg-open", ...args] = chosen ?? OPENERS[process.platform] ?? [];
  const opener = spawn(program, [...args, url.href], { env, stdio: "ignore", detached: true });
  opener.on("error", () => undefined).unref();
}

export default defineCommand({
  summary: "Get a token for a host, and save it.",
  description: "The host is app.terraform.io unless given. OpenTofu and Terraform use the same saved tokens.",
  arguments: ["[HOSTNAME]"],
  flags: inputFlag,
  async run({ args: [hostname], context, terminal }) {
    const place = await login(context, hostname, (url) => {
      terminal.print(`Open this page, unless your browser does so by itself:\n\n  ${url.href}\n`);
      openBrowser(url, context.env);
    });
    terminal.print(`Success! The token is saved in ${place}.`);
  },
});
