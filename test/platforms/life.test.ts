import assert from "node:assert/strict";
import { test } from "node:test";
import { underQemu, underWine } from "../support/platforms.ts";
import { sandbox } from "../support/sandbox.ts";

const PROVIDER = `
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { defineProvider } from "tufa";

export default defineProvider({
  name: "marks",
  resources: {
    marks_file: {
      attributes: { name: { type: "string", required: true } },
      create({ name }) {
        if (existsSync(name + ".fatal")) process.kill(process.pid, "SIGKILL");
        writeFileSync(name, process.platform + " " + process.arch, { flag: "wx" });
        return { name };
      },
      delete: ({ name }) => rmSync(name),
    },
  },
});`;

const MAIN = `
terraform {
  required_providers {
    marks = { source = "./marks.provider.ts" }
  }
}
module "names" { source = "./shared names" }
resource "marks_file" "first" { name = module.names.first }`;

const NAMES = `
resource "terraform_data" "name" {
  input = "först"
  provisioner "local-exec" { command = "echo ran> provisioned" }
}
output "first" { value = terraform_data.name.output }`;

const MORE = `
resource "marks_file" "second" { name = "second" }
resource "marks_file" "third" { name = "\${marks_file.second.name}-next" }`;

for (const [platform, emulate] of [
  ["win32 x64", underWine],
  ["linux arm64", underQemu],
]) {
  test(`${platform}: init, apply, a kill, recovery and destroy`, async (t) => {
    const box = await sandbox(t, { "marks.provider.ts": PROVIDER, "main.tf": MAIN, "shared names/main.tf": NAMES });
    const command = await emulate(box);
    const tufa = async (...args) => {
      const { status, output } = await command(...args);
      assert.equal(status, 0, output);
      return output;
    };

    await tufa("init");
    assert.match(await tufa("apply", "-auto-approve"), /2 added/);
    assert.deepEqual([box.read("först"), box.read("provisioned").trim()], [platform, "ran"]);

    box.write({ "more.tf": MORE, "second-next.fatal": "" });
    const killed = await command("apply", "-auto-approve");
    assert.notEqual(killed.status, 0);
    assert.ok(box.exists("second") && box.exists(".terraform.tfstate.journal"), killed.output);

    await box.shell("rm second-next.fatal");
    assert.match(await tufa("apply", "-auto-approve"), /marks_file\.third[\s\S]*1 added, 0 changed, 0 destroyed/);
    assert.match(await tufa("destroy", "-auto-approve"), /4 destroyed/);
    assert.deepEqual(
      ["först", "second", "second-next"].filter((name) => box.exists(name)),
      [],
    );
    assert.deepEqual(JSON.parse(box.read("terraform.tfstate")).resources, []);
  });
}
