// What pull-request commenters, test libraries and CI scripts read.
import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { test } from "node:test";
import { sandbox } from "../support/sandbox.ts";

const FILES = {
  "main.tf": `
    resource "local_file" "f" {
      filename = "f.txt"
      content  = "x"
    }
    resource "terraform_data" "user" { input = local_file.f.id }
    output "name" { value = "first" }`,
};

const messagesOf = (text: string) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

test("the listing has the phrases at which tfcmt, Atlantis and Terratest cut it, in either dialect", async (t) => {
  for (const product of ["OpenTofu", "Terraform"]) {
    const box = await sandbox(t, FILES);
    await box.tufa(["init"], { env: { TUFA_DIALECT: product.toLowerCase() } });
    const applied = await box.tufa(["apply", "-auto-approve"]);
    assert.match(applied.stdout, /^Apply complete! Resources: 2 added, 0 changed, 0 destroyed\.$/m);

    box.write({ "output.tf": 'output "more" { value = 1 }' });
    const onlyOutputs = (await box.tufa(["plan"])).stdout;
    assert.match(onlyOutputs, /^Changes to Outputs:$/m);
    assert.match(onlyOutputs, /You can apply this plan.+without changing any real infrastructure/s);

    await box.shell("rm f.txt");
    const lines = [
      "local_file.f: Refreshing state\\.\\.\\..*",
      `Note: Objects have changed outside of ${product}`,
      "Unless you have made equivalent changes to your configuration.*",
      `${product} will perform the following actions:`,
      " *# local_file.f will be created",
      "Plan: 1 to add, 1 to change, 0 to destroy\\.",
      "─────.*",
    ];
    assert.match((await box.tufa(["plan"])).stdout, new RegExp(lines.map((line) => `^${line}$`).join("[^]*"), "m"));
  }
});

const chain = (command: string) => `
  resource "terraform_data" "a" {}
  resource "terraform_data" "b" {
    input = terraform_data.a.id
    provisioner "local-exec" { command = "${command}" }
  }
  resource "terraform_data" "c" {
    count = 3
    input = terraform_data.b.id
  }`;

test("a failed apply ends with a tally, after its errors; a failed plan has none", async (t) => {
  const box = await sandbox(t, { "main.tf": chain("false") });
  const { stdout } = await box.shell("tufa apply -auto-approve 2>&1", { status: 1 });
  assert.match(stdout, /Error: .*\nApply incomplete! Steps: 1 done, 1 failed, 3 not started\.\n$/s);
  assert.equal(stdout.match(/^\W*Error: /gm).length, 1);

  box.write({ "bad.tf": 'output "o" { value = file("absent") }' });
  assert.doesNotMatch((await box.tufa(["apply", "-auto-approve"], { status: 1 })).stdout, /incomplete/);
});

test("an interrupted apply ends with a tally", async (t) => {
  const box = await sandbox(t, { "main.tf": chain("echo waiting; sleep 600") });
  const running = box.start("tufa", ["apply", "-auto-approve"]);
  await running.waitFor(/\(local-exec\): waiting/);
  running.child.kill("SIGINT");
  assert.match((await running.result).stdout, /Steps: 1 done, 1 failed, 3 not started\.\n$/);
});

test("-json-into writes what -json would to a private file, beside the usual text", async (t) => {
  const box = await sandbox(t, { ...FILES, "a.tftest.hcl": 'run "r" { command = plan }' });
  const shape = (text: string) =>
    text
      .replace(/"@timestamp":"[^"]*"/g, "")
      .split("\n")
      .sort();
  await box.tufa(["init"]);
  assert.match((await box.tufa(["apply", "-auto-approve", "-json-into=out"])).stdout, /Apply complete!/);
  assert.equal(messagesOf(box.read("out")).filter(({ type }) => type === "apply_complete").length, 2);
  assert.equal(statSync(box.path("out")).mode & 0o077, 0);

  const commands = ["init", "plan", "validate", "test", "output", "show", "state list", "workspace list"];
  for (const words of [...commands.map((each) => [each, ""]), ["state show", "local_file.f"], ["output", "name"]]) {
    const run = async (flag) => (await box.shell(`tufa ${words.join(` ${flag} `)}`)).stdout;
    assert.deepEqual(shape(await run("-json-into=out")), shape(await run("")), words[0]);
    assert.deepEqual(shape(box.read("out")), shape(await run("-json")), words[0]);
  }

  const failed = await box.tufa(["plan", "-json-into=out", "-var=absent=1"], { status: 1 });
  assert.match(failed.stderr, /absent/);
  assert.equal(messagesOf(box.read("out")).at(-1).type, "diagnostic");
  assert.match((await box.tufa(["plan", "-json", "-json-into=out"], { status: 1 })).stderr, /Conflicting flags/);
  assert.match((await box.tufa(["plan", "-json-into=no/such"], { status: 1 })).stderr, /Cannot write the file/);
});
