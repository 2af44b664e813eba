import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { it } from "node:test";
import { sandbox } from "../support/sandbox.ts";

const LAB = readFileSync(new URL("../fixtures/providers/lab.provider.ts", import.meta.url));
const requireLab = (file) => `terraform {\nrequired_providers {\nlab = { source = "${file}" }\n}\n}\n`;
const assertion = (condition, message = "No.") =>
  `assert {\ncondition = ${condition}\nerror_message = "${message}"\n}\n`;
const eventsOf = (stdout) =>
  stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

const TEST = ["test", "-no-color"];
const HELD = {
  hold: "",
  "main.tf": `
    resource "terraform_data" "done" {
      provisioner "local-exec" {
        when    = destroy
        command = "touch destroyed"
      }
    }
    resource "terraform_data" "slow" {
      input = terraform_data.done.id
      provisioner "local-exec" { command = "touch started; while [ -e hold ]; do sleep 0.1; done" }
    }`,
  "a.tftest.hcl": 'run "first" {}\nrun "second" {}\n',
  "b.tftest.hcl": 'run "third" {}\n',
};

async function interrupted(box) {
  const running = box.start("tufa", TEST);
  await box.shell("until [ -e started ]; do sleep 0.1; done");
  running.child.kill("SIGINT");
  await running.waitFor(/Interrupt received/);
  return running;
}

it("ends the current run on an interrupt, skips the others and cleans up", async (t) => {
  const box = await sandbox(t, HELD);
  const running = await interrupted(box);
  await box.shell("rm hold");
  const { status, stdout } = await running.result;
  assert.match(stdout, /"first"\.\.\. pass\n.*"second"\.\.\. skip\n[\s\S]*1 passed, 0 failed, 2 skipped\./);
  assert.equal(status, 1);
  assert.ok(box.exists("destroyed") && !box.exists("errored_test.tfstate"));
});

it("names and saves what exists when a second interrupt stops it at once", async (t) => {
  const box = await sandbox(t, HELD);
  const running = await interrupted(box);
  running.child.kill("SIGINT");
  await running.waitFor(/errored_test\.tfstate\.\n {2}- terraform_data\.done\n {2}- terraform_data\.slow\n/);
  await box.shell("rm hold");
  assert.equal((await running.result).status, 1);
  assert.ok(!box.exists("destroyed"));
  await box.tufa(["destroy", "-auto-approve", "-state=errored_test.tfstate"]);
  assert.ok(box.exists("destroyed"));
});

it("keeps a state file for each clean-up that fails", async (t) => {
  const run = (name) => `run "make" {\nvariables { name = "${name}" }\n}\n`;
  const box = await sandbox(t, {
    "main.tf": `
      variable "name" {}
      resource "terraform_data" "kept" {
        input = var.name
        lifecycle { prevent_destroy = true }
      }`,
    "a.tftest.hcl": run("apple"),
    "b.tftest.hcl": run("banana"),
  });
  const { stderr } = await box.tufa(TEST, { status: 1 });
  assert.match(stderr, /b\.tftest\.hcl\/make were not destroyed.*errored_test\.2\.tfstate/);
  assert.match(box.read("errored_test.tfstate"), /apple/);
  assert.match(box.read("errored_test.2.tfstate"), /banana/);
});

it("configures providers from variables and earlier runs, and destroys a real object that was mocked later", async (t) => {
  const box = await sandbox(t, {
    "lab.provider.ts": LAB,
    "main.tf": `${requireLab("./lab.provider.ts")}provider "lab" { zone = "production" }\nresource "lab_server" "a" { name = "a" }`,
    "setup/main.tf": 'output "zone" { value = "south" }',
    "a.tftest.hcl": `
      variables { side = "east" }
      provider "lab" { zone = format("%s%s", run.setup.zone, var.side) }
      run "setup" {
        module { source = "./setup" }
      }
      run "real" {
        ${assertion('provider::lab::repeat(lab_server.a.id, 1) == "southeast-a"')}
      }
      run "overridden" {
        override_resource {
          target = lab_server.a
          values = { id = "pretend" }
        }
        ${assertion('lab_server.a.id == "pretend"')}
      }`,
  });
  await box.tufa(["init"]);
  await box.tufa(TEST);
  assert.match(box.read("lab.log"), /^create southeast-a .*\ndelete southeast-a\n$/);
});

it("mocks nested blocks and write-only arguments, for a provider that only a helper module has", async (t) => {
  const box = await sandbox(t, {
    "lab.provider.ts": LAB,
    "main.tf": "",
    "helper/main.tf": `${requireLab("../lab.provider.ts")}
      resource "terraform_data" "port" { input = 443 }
      resource "lab_server" "a" {
        name     = "a"
        password = "hush"
        rule { port = 80 }
        rule { port = terraform_data.port.output }
      }`,
    "a.tftest.hcl": `
      mock_provider "lab" {
        mock_resource "lab_server" {
          defaults = { rule = { label = "mocked" } }
        }
      }
      run "mocked" {
        module { source = "./helper" }
        ${assertion('join(" ", lab_server.a.rule[*].label) == "mocked mocked" && lab_server.a.password == null')}
      }`,
  });
  await box.tufa(["init"]);
  await box.tufa(TEST);
  assert.ok(!box.exists("lab.log"));
});

it("shows plans and states when verbose, and no secret in a failure", async (t) => {
  const box = await sandbox(t, {
    "main.tf": `
      variable "secret" { sensitive = true }
      resource "terraform_data" "a" { triggers_replace = var.secret }
      output "secret" {
        value     = var.secret
        sensitive = true
      }`,
    "a.tftest.hcl": `
      run "planned" { command = plan }
      run "applied" {}
      run "failed" {
        ${assertion("var.secret != output.secret || run.applied.secret == 1", "It is ${var.secret}.")}
      }`,
  });
  const args = [...TEST, "-verbose", "-var=secret=hunter2"];
  const { stdout, stderr } = await box.tufa([...args, "-junit-xml=report.xml"], { status: 1 });
  assert.match(stdout, /"planned"[\s\S]*Plan: 1 to add[\s\S]*"applied"\.\.\. pass\n# terraform_data\.a:/);
  assert.doesNotMatch(stdout + stderr + box.read("report.xml"), /hunter2/);

  const events = eventsOf((await box.tufa([...args, "-json"], { status: 1 })).stdout);
  const first = (type) => events.find((event) => event.type === type);
  assert.equal(first("test_plan").test_plan.resource_changes[0].address, "terraform_data.a");
  assert.equal(first("test_state").test_state.values.root_module.resources[0].address, "terraform_data.a");
  assert.equal(first("diagnostic")["@testrun"], "failed");
});

it("says where the sides of a failed comparison differ, unless one holds a secret", async (t) => {
  const box = await sandbox(t, {
    "main.tf": 'output "o" { value = { name = "a", ports = tolist([1]), same = true } }',
    "a.tftest.hcl": `
      run "compared" {
        ${assertion('output.o == { name = "b", ports = [1], same = true, extra = 1 }')}
        ${assertion('output.o == { name = sensitive(upper("hush")) }')}
      }`,
  });
  const { stderr } = await box.tufa(TEST, { status: 1 });
  assert.deepEqual(stderr.match(/^ {2}.* on the right$/gm), [
    '  .name: "a" on the left, "b" on the right',
    "  .ports: a list of number with 1 element on the left, a tuple with 1 element on the right",
    "  .extra: nothing on the left, 1 on the right",
  ]);
  assert.doesNotMatch(stderr, /HUSH/);
});

it("overrides one instance of a module, whichever language calls it or it is written in", async (t) => {
  const program = (declarations, body) =>
    `import { defineModule } from "tufa";\nexport default defineModule({ ${declarations} run: ({ modules }) => (${body}) });`;
  const callers = {
    "main.tf": (source) => `module "m" {\nsource = "${source}"\ncount = 2\n}\noutput "ids" { value = module.m[*].id }`,
    "main.tufa.ts": (source) =>
      program(
        `modules: { m: { source: "${source}" } },`,
        '{ ids: [0, 1].map((key) => modules.m.call("m", {}, { key }).id) }',
      ),
  };
  for (const [name, caller] of Object.entries(callers)) {
    for (const source of ["./hcl", "./program"]) {
      const box = await sandbox(t, {
        [name]: caller(source),
        "hcl/main.tf": 'output "id" { value = "real" }',
        "program/main.tufa.ts": program("", '{ id: "real" }'),
        "a.tftest.hcl": `override_module {\ntarget = module.m[1]\noutputs = { id = "fake" }\n}
          run "a" {\n${assertion('join(" ", output.ids) == "real fake"')}}`,
      });
      await box.tufa(["init"]);
      assert.doesNotMatch((await box.tufa(["test"])).stdout, /Warning/);
    }
  }
});
