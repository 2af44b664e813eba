import { chmodSync } from "node:fs";
import type { TestContext } from "node:test";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import { type Files, type Sandbox, sandbox } from "./sandbox.ts";

/** Builds a program from `fixtures/providers/`, and gives a way to open sandboxes that have it as `acme/NAME`. */
export function pluginSandbox(fixture: string, name: string): (t: TestContext, files: Files) => Promise<Sandbox> {
  const [{ text: program }] = buildSync({
    entryPoints: [fileURLToPath(new URL(`../fixtures/providers/${fixture}`, import.meta.url))],
    banner: { js: `#!${process.execPath}` },
    bundle: true,
    platform: "node",
    write: false,
  }).outputFiles;
  const file = `plugin/terraform-provider-${name}`;
  return async (t, files) => {
    const box = await sandbox(t, { [file]: program, ...files });
    chmodSync(box.path(file), 0o755);
    box.write({
      "cli.tfrc": `provider_installation {\n dev_overrides { "acme/${name}" = "${box.path("plugin")}" }\n}`,
    });
    box.env.TF_CLI_CONFIG_FILE = box.path("cli.tfrc");
    return box;
  };
}
