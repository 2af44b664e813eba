import assert from "node:assert/strict";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { formatPlace } from "../../src/diagnostics/range.ts";
import { TufaError } from "../../src/index.ts";
import { perform } from "../../src/library/perform.ts";
import { workspaceOver } from "../../src/library/workspace.ts";
import { temporaryFolder } from "./folder.ts";

const LEDGER = readFileSync(new URL("../fixtures/ledger.provider.ts", import.meta.url), "utf8");

/** The text of a main.tufa.ts. `body` starts on line 4, and has `item(name, args, options)` to declare a ledger item. */
export function program(body: string, declarations = "", up = ".") {
  const providers = declarations.includes("providers:")
    ? ""
    : `providers: { ledger: { source: "${up}/ledger.provider.ts" } },`;
  return `import { all, defineModule, interpolate, jsonencode, read, sensitive } from "tufa";
export default defineModule({ ${providers} ${declarations}
async run({ providers, providers: { ledger }, modules, vars, component, check, removed, functions, ...context }) { const item = (name, args, options) => ledger.resource("ledger_item", name, { name, ...args }, options);
${body}
} });`;
}

export const requireLedger = (up: string, more = "") =>
  `terraform {\n required_providers {\n ledger = { source = "${up}/ledger.provider.ts"${more} }\n }\n}\n`;

/** Its calls run here and from the sources, so it needs no build. */
export const workspaceInProcess = (options) => workspaceOver(perform, options);

/** An initialized workspace, in this process, whose folder has the ledger provider. */
export async function programBench(test, files: Record<string, string>, options = {}) {
  const dir = temporaryFolder(test, { "ledger.provider.ts": LEDGER, ...files });
  const workspace = workspaceInProcess({ dir, env: { HOME: dir }, ...options });
  test.after(() => workspace.close());
  await workspace.init();
  const read = (name) => readFileSync(path.join(dir, name), "utf8");
  return {
    dir,
    workspace,
    read,
    write: (name, text) => writeFileSync(path.join(dir, name), text),
    apply: async (request = {}) => workspace.apply(await workspace.plan(request), { onEvent: request.onEvent }),
    /** Each planned action but no-op, by address. */
    async actions(request = {}) {
      const changes = (await workspace.plan(request)).toJSON().resource_changes ?? [];
      const all = changes.map(({ address, change }) => [address, change.actions.join("+")]);
      return Object.fromEntries(all.filter(([, action]) => action !== "no-op"));
    },
    /** The provider's operations since the last call. */
    operations() {
      const lines = existsSync(path.join(dir, "ledger.log")) ? read("ledger.log").trimEnd().split("\n") : [];
      rmSync(path.join(dir, "ledger.log"), { force: true });
      return lines;
    },
    dependencies(name) {
      const resource = JSON.parse(read("terraform.tfstate")).resources.find((each) => each.name === name);
      return resource.instances[0].dependencies ?? [];
    },
  };
}

/** The first error of a failure, as `place: summary: detail`. */
export async function failureOf(work: Promise<unknown>) {
  const cause = await work.then(
    () => assert.fail("It did not fail."),
    (rejection) => rejection,
  );
  if (!(cause instanceof TufaError)) throw cause;
  const [{ range, summary, detail }] = cause.diagnostics;
  return `${range && formatPlace(range)}: ${summary}: ${detail}`;
}
