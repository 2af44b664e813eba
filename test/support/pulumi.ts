import { createHash } from "node:crypto";
import { once } from "node:events";
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import path from "node:path";
import type { TestContext } from "node:test";
import { fileURLToPath } from "node:url";
import { create } from "tar";
import { currentPlatform } from "../../src/install/providers/layout.ts";
import { type Files, type Sandbox, sandbox } from "./sandbox.ts";

const fromRoot = (name: string) => fileURLToPath(new URL(`../../${name}`, import.meta.url));

export const FIXTURES = fromRoot("test/fixtures/pulumi");
export const PLATFORM = currentPlatform().replace("_", "-");
export const PROJECT = "name: shop\nruntime:\n  name: nodejs\n  options:\n    typescript: false\n";
export const APPLY = ["apply", "-auto-approve", "-no-color"];

/** A sandbox that holds a project, with the real SDK installed. */
export async function pulumiSandbox(test: TestContext, files: Files = {}): Promise<Sandbox> {
  const box = await sandbox(test, { "Pulumi.yaml": PROJECT, "package.json": "{}", ...files });
  mkdirSync(box.path("node_modules/@pulumi"), { recursive: true });
  symlinkSync(fromRoot("node_modules/@pulumi/pulumi"), box.path("node_modules/@pulumi/pulumi"));
  return box;
}

/** Writes the program, in which `thing(name, inputs, options)` is a resource of the executable plugin. */
export function writeProgram(box: Sandbox, body: string): void {
  const prelude = `const pulumi = require("@pulumi/pulumi");
const thing = (name, inputs, options) => new pulumi.CustomResource(
  "cloud:index:Thing", name, { label: undefined, version: undefined, ...inputs }, options);
`;
  box.write({ "index.js": prelude + body });
}

function writePlugin(dir: string, version: string): void {
  cpSync(path.join(FIXTURES, "executable"), dir, { recursive: true });
  const script = `#!/bin/sh\nexec node "$(dirname "$0")/plugin.cjs" ${version} "$@"\n`;
  writeFileSync(path.join(dir, "pulumi-resource-cloud"), script, { mode: 0o755 });
}

/** Puts the executable plugin where Pulumi would have. */
export function installPlugin(box: Sandbox, version = "1.0.0"): void {
  writePlugin(path.join(box.root, `home/.pulumi/plugins/resource-cloud-v${version}`), version);
}

/** Serves the archive of one version of the executable plugin. */
export async function servePlugin(test: TestContext, box: Sandbox, version: string) {
  const [dir, file] = [path.join(box.root, "release"), path.join(box.root, "release.tar.gz")];
  writePlugin(dir, version);
  await create({ gzip: true, cwd: dir, file }, readdirSync(dir));
  let archive = readFileSync(file);
  const requests: string[] = [];
  const server = createServer((request, response) => {
    requests.push(request.url ?? "");
    if (request.url?.endsWith(`/pulumi-resource-cloud-v${version}-${PLATFORM}.tar.gz`)) response.end(archive);
    else response.writeHead(404).end();
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  test.after(() => server.close());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const alter = () => {
    archive = Buffer.concat([archive, Buffer.alloc(1)]);
  };
  return { url, requests, alter, checksum: createHash("sha256").update(archive).digest("hex") };
}

/** What the plugins have done to objects since this was last asked. */
export function takeCalls(box: Sandbox, pattern = /^(create|update|delete) /): string[] {
  const lines = box.exists("calls.log") ? box.read("calls.log").split("\n") : [];
  rmSync(box.path("calls.log"), { force: true });
  return lines.filter((line) => pattern.test(line));
}

export function storedOutputs(box: Sandbox, file = "terraform.tfstate"): Record<string, unknown> {
  const outputs: Record<string, { value: unknown }> = JSON.parse(box.read(file)).outputs;
  return Object.fromEntries(Object.entries(outputs).map(([name, { value }]) => [name, value]));
}
