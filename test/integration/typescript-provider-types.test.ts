import assert from "node:assert/strict";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { sandbox } from "../support/sandbox.ts";

const inRepository = (name) => fileURLToPath(new URL(`../../${name}`, import.meta.url));

const RIGHT = {
  create: "create: ({ path }) => ({ path, size: 1 })",
  delete: "delete() {}",
  call: "call: ({ times }) => times.toFixed()",
};

const WRONG = {
  "unknown-input": { create: "create: ({ pathh }) => ({ path: pathh, size: 1 })" },
  "computed-input": { create: "create: ({ path, size }) => ({ path, size })" },
  "result-type": { create: 'create: async ({ path }) => ({ path, size: "1" })' },
  "result-lacks-computed": { create: "create: ({ path }) => ({ path })" },
  "optional-may-be-null": { create: "create: ({ path, tags }) => ({ path, size: tags.length })" },
  "nested-type": { create: "create: ({ path, rule }) => ({ path: rule[0].port, size: 1 })" },
  "config-type": { create: "create: ({ path }, { config }) => ({ path, size: config.zone })" },
  "write-only-in-state": { delete: "delete: ({ secret }) => secret" },
  "argument-type": { call: "call: ({ times }) => times.toUpperCase()" },
  "return-type": { call: "call: ({ times }) => times" },
};

const provider = (parts) => `import { defineProvider } from "tufa";
export default defineProvider({
  name: "x",
  config: { zone: { type: "string", required: true } },
  resources: {
    x_thing: {
      attributes: {
        path: { type: "string", required: true },
        size: { type: "number", computed: true },
        tags: { type: "list(string)" },
        secret: { type: "string", writeOnly: true },
        rule: { block: "set", attributes: { port: { type: "number", required: true } } },
      },
      ${parts.create},
      ${parts.delete},
    },
  },
  functions: { f: { parameters: { times: "number" }, returns: "string", ${parts.call} } },
});`;

test("tsc accepts right handlers and refuses each wrong one", async (t) => {
  const compilerOptions = {
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    module: "preserve",
    target: "es2023",
    allowImportingTsExtensions: true,
    types: ["node"],
    typeRoots: [inRepository("node_modules/@types")],
    paths: { tufa: [inRepository("src/providers/typescript/define.ts")] },
  };
  const include = [
    "*.ts",
    inRepository("examples/custom-provider"),
    inRepository("test/fixtures/providers/lab.provider.ts"),
  ];
  const box = await sandbox(t, {
    "tsconfig.json": JSON.stringify({ compilerOptions, include }),
    "right.ts": provider(RIGHT),
  });
  for (const [name, parts] of Object.entries(WRONG)) box.write({ [`${name}.ts`]: provider({ ...RIGHT, ...parts }) });
  const { stdout } = await box.run(inRepository("node_modules/.bin/tsc"), ["--pretty", "false"], { status: "any" });
  const refused = new Set(stdout.match(/^\S+(?=\.ts\(\d+,\d+\): error)/gm));
  assert.deepEqual([...refused].sort(), Object.keys(WRONG).sort(), stdout);
});
