import assert from "node:assert/strict";
import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { after, before, test } from "node:test";
import { fileURLToPath } from "node:url";
import { type Server, startMoto } from "../support/backends/servers.ts";
import { providerMirror } from "../support/providers.ts";
import { sandbox } from "../support/sandbox.ts";

const inRepository = (name) => fileURLToPath(new URL(`../../${name}`, import.meta.url));

let moto: Server;
before(async () => {
  moto = await startMoto();
});
after(() => moto.stop());

/** A copy of the example, in which AWS is moto. */
async function example(t, name) {
  const box = await sandbox(t);
  const filter = (file) => !/\.terraform|\.tfstate|\.tfplan|tsconfig|tufa-env/.test(file);
  cpSync(inRepository(`examples/${name}`), box.dir, { recursive: true, filter });
  mkdirSync(box.path("node_modules"));
  symlinkSync(inRepository("."), box.path("node_modules/tufa"));
  Object.assign(box.env, {
    TF_CLI_CONFIG_FILE: (await providerMirror(["hashicorp/aws/6.46.0"])).cliConfig,
    AWS_ENDPOINT_URL: `http://127.0.0.1:${moto.port}`,
    AWS_ACCESS_KEY_ID: "test",
    AWS_SECRET_ACCESS_KEY: "test",
    AWS_REGION: "us-east-1",
  });
  return box;
}

test("the service passes its own tests and tsc, and is applied, trimmed and destroyed", async (t) => {
  const box = await example(t, "service");
  assert.match((await box.run(process.execPath, ["--test"])).stdout, /pass 2/);
  await box.tufa(["test"]);
  await box.run(process.execPath, [inRepository("node_modules/@typescript/native/bin/tsc")]);

  const apply = async (...flags) => (await box.tufa(["apply", "-auto-approve", "-no-color", ...flags])).stdout;
  assert.match(await apply(), /7 added.*"resize" = "arn:aws:sns:us-east-1:\d+:thumbnails-default-resize"/s);
  assert.match(await apply('-var=jobs=["resize"]'), /0 added, 0 changed, 3 destroyed/);
  assert.match(await apply("-destroy"), /4 destroyed/);
});

test("the platform plans for two tenants at once, applies in other processes, and keeps them apart", async (t) => {
  const box = await example(t, "tenants");
  box.env.STATE_BUCKET = "states";
  assert.ok((await fetch(`${box.env.AWS_ENDPOINT_URL}/states`, { method: "PUT" })).ok);
  const platform = async (words, status = 0) => {
    const { stdout, stderr } = await box.run(process.execPath, ["platform.mjs", ...words.split(" ")], { status });
    return stdout + stderr;
  };
  const created = "create aws_cloudwatch_log_group.logs\ncreate aws_sns_topic.events\n";
  assert.deepEqual(await Promise.all([platform("plan ann 7"), platform("plan bob")]), [created, created]);
  const [ann, bob] = await Promise.all([platform("apply ann"), platform("apply bob")]);
  assert.match(ann + bob, /^ann publishes to arn:\S+:tenant-ann\nbob publishes to arn:\S+:tenant-bob\n$/);
  assert.match(await platform("apply ann", 1), /Plan again/);
  assert.match(await platform("destroy anne", 1), /no such tenant/);
  assert.equal(await platform("destroy ann"), "2 destroyed\n");
  assert.equal(await platform("plan bob"), "");
});
