// A value that only becomes sensitive further on in the configuration is hidden from the start.
import assert from "node:assert/strict";
import { test } from "node:test";
import { sandbox } from "../support/sandbox.ts";
import { APPLY, open } from "../support/secrets.ts";

const hidden = (name, value) => `output "${name}" {\n value = ${value}\n sensitive = true\n}\n`;
const SINK = 'variable "key" { sensitive = true }';
const SOURCE = 'resource "terraform_data" "made" {}\nresource "terraform_data" "plain" {}\n';
const OUTPUTS = 'output "id" { value = terraform_data.made.id }\noutput "plain" { value = terraform_data.plain.id }';

/** The ids of the objects called "plain" are printed, and no other is. */
function assertIds(box, printed) {
  const { resources } = JSON.parse(box.read("terraform.tfstate"));
  const sources = resources.filter(({ type }) => type !== "local_sensitive_file");
  assert.ok(sources.length > 1);
  for (const { module, name, instances } of sources) {
    for (const { attributes } of instances)
      assert.equal(printed.includes(attributes.id), name.startsWith("plain"), `${module} ${name}\n${printed}`);
  }
}

async function run(box, args, options = {}) {
  const { stdout, stderr } = await box.tufa(args, options);
  return stdout + stderr;
}

const FLOWS = {
  "sink/main.tf": SINK,
  "source/main.tf": SOURCE + OUTPUTS,
  "main.tf": `
    resource "terraform_data" "direct" {
      provisioner "local-exec" { command = "echo \${self.id}" }
    }
    ${hidden("direct", "terraform_data.direct.id")}
    resource "terraform_data" "rewritten" {}
    ${hidden("rewritten", "lower(terraform_data.rewritten.id)")}
    resource "terraform_data" "whole" {}
    ${hidden("whole", "terraform_data.whole")}
    resource "terraform_data" "called" {}
    locals { called = "Bearer \${sensitive(terraform_data.called.id)}" }
    resource "terraform_data" "passed" { for_each = toset(["a", "b"]) }
    module "sink" {
      source   = "./sink"
      for_each = terraform_data.passed
      key      = each.value.id
    }
    resource "terraform_data" "argument" { count = 1 }
    resource "local_sensitive_file" "a" {
      filename = terraform_data.plain_name.id
      content  = join("", terraform_data.argument[*].id)
    }
    resource "terraform_data" "plain_name" {}
    resource "terraform_data" "looped" { count = 2 }
    resource "terraform_data" "plain_beside" {}
    locals { both = merge({ ids = [for each in terraform_data.looped : each.id] }, { other = terraform_data.plain_beside.id }) }
    ${hidden("looped", 'try(lookup(local.both, "ids"), null)')}
    module "source" {
      source = "./source"
      count  = 1
    }
    ${hidden("module", "one(module.source[*].id)")}
    resource "terraform_data" "copied" {}
    resource "terraform_data" "plain_copy" { input = terraform_data.copied.id }
    ${hidden("copy", "terraform_data.plain_copy.output")}
    resource "terraform_data" "plain_host" {}
    ${hidden("url", '"https://${terraform_data.plain_host.id}/"')}`,
};

test("an id that reaches something sensitive is not printed as it is made, and other ids are", async (t) => {
  const box = await sandbox(t, FLOWS);
  await box.tufa(["init"]);
  assertIds(box, await run(box, APPLY));
  await box.tufa(["destroy", "-auto-approve"]);
  await box.tufa(["plan", "-out=saved"]);
  assertIds(box, await run(box, ["apply", "-json", "saved"]));
});

test("it is hidden in the first plan after an edit makes it sensitive, and in that instance only", async (t) => {
  const made = 'resource "terraform_data" "a" { count = 2 }\n';
  const box = await sandbox(t, { "main.tf": made });
  await box.tufa(APPLY);
  box.write({ "main.tf": made + hidden("a", "terraform_data.a[0].id") });
  const printed = await run(box, ["plan"]);
  assert.match(printed, /a\[0\]: Refreshing state\.\.\.\n/);
  assert.match(printed, /a\[1\]: Refreshing state\.\.\. \[id=/);
});

test("it is hidden in a data source's progress, and in its provider's log", async (t) => {
  const { box, hides } = await open(t, {
    "answer.json": '{"token": "walnut-token"}',
    "main.tf": `
      data "external" "a" { program = ["cat", "answer.json"] }
      ${hidden("token", "data.external.a.result.token")}
      data "local_file" "a" { filename = "answer.json" }
      ${hidden("id", "data.local_file.a.id")}`,
  });
  await box.tufa(["init"]);
  const printed = await hides(["plan"], { env: { TF_LOG: "trace" } });
  assert.match(printed, /Executed external program.*\(sensitive value\)/);
  assert.match(printed, /data\.local_file\.a: Read complete after \d+s\n/);
});

test("it is hidden in an import, and in the error of its own postcondition", async (t) => {
  const { hides } = await open(t, {
    "main.tf": `
      import {
        to = terraform_data.a
        id = "walnut-id"
      }
      resource "terraform_data" "a" {
        lifecycle {
          postcondition {
            condition     = self.id == ""
            error_message = "Not \${self.id}."
          }
        }
      }
      ${hidden("a", "terraform_data.a.id")}`,
  });
  assert.match(await hides(["plan"], { status: 1 }), /Not \(sensitive value\)/);
});

test("later commands hide it after an apply that failed or crashed before it became sensitive", async (t) => {
  for (const command of ["false", "kill -9 $PPID"]) {
    const box = await sandbox(t, {
      "main.tf": `${SOURCE}
        resource "terraform_data" "plain_last" {
          depends_on = [terraform_data.made, terraform_data.plain]
          provisioner "local-exec" { command = "${command}" }
        }
        ${hidden("both", "[terraform_data.made.id, terraform_data.plain_last.output]")}`,
    });
    await box.tufa(APPLY, { status: "any" });
    assert.match(await run(box, ["state", "show", "terraform_data.made"]), /id += \(sensitive value\)/);
    assert.match(await run(box, ["state", "show", "terraform_data.plain"]), /id += "/);
  }
});

test("a key that is sensitive in one encoding is not printed in another", async (t) => {
  const box = await sandbox(t, {
    "main.tf": `resource "random_id" "k" { byte_length = 16 }\n${hidden("k", "sensitive(random_id.k.hex)")}`,
  });
  await box.tufa(["init"]);
  const printed = (await run(box, APPLY)) + (await run(box, ["show"])) + (await run(box, ["destroy", "-auto-approve"]));
  const { attributes } = JSON.parse(box.read("terraform.tfstate.backup")).resources[0].instances[0];
  for (const name of ["id", "hex", "dec", "b64_std"]) assert.ok(!printed.includes(attributes[name]), name);
});

const PROGRAM = (sinks) => `import { all, defineModule, sensitive } from "tufa";
  export default defineModule({
    providers: { random: { source: "hashicorp/random" }, local: { source: "hashicorp/local" } },
    modules: { sink: { source: "./sink" }, source: { source: "./source" } },
    run({ providers: { random, local }, modules }) {
      const [direct, argument, passed, plain] = ["direct", "argument", "passed", "plain"].map((name) =>
        random.resource("random_id", name, { byte_length: 12 }),
      );
      const source = modules.source.call("source", {});
      if (!${sinks}) return {};
      local.resource("local_sensitive_file", "a", { filename: plain.hex, content: argument.id });
      modules.sink.call("sink", { key: passed.id });
      return { direct: sensitive(all({ direct, plain }).direct.id), made: sensitive(source.id) };
    },
  });`;

test("a program's ids are hidden likewise", async (t) => {
  const modules = { "sink/main.tf": SINK, "source/main.tf": SOURCE + OUTPUTS };
  const box = await sandbox(t, { ...modules, "main.tufa.ts": PROGRAM(true) });
  await box.tufa(["init"]);
  await box.tufa(["plan", "-out=saved"]);
  assertIds(box, await run(box, ["apply", "saved"]));
  await box.tufa(["destroy", "-auto-approve"]);
  box.write({ "main.tufa.ts": PROGRAM(false) });
  await box.tufa(APPLY);
  box.write({ "main.tufa.ts": PROGRAM(true) });
  assertIds(box, await run(box, ["plan"]));
});

test("so is the id that a program gives to HCL which makes it sensitive", async (t) => {
  const box = await sandbox(t, {
    "main.tf": `module "program" { source = "./program" }\n${hidden("id", "module.program.id")}`,
    "program/main.tufa.ts": `import { defineModule } from "tufa";
      export default defineModule({
        providers: { random: { source: "hashicorp/random" } },
        run({ providers: { random } }) {
          const make = (name) => random.resource("random_id", name, { byte_length: 12 }).id;
          return { id: make("made"), plain: make("plain") };
        },
      });`,
  });
  await box.tufa(["init"]);
  assertIds(box, await run(box, APPLY));
});

test("any function is taken to give back its arguments, unless it is known not to", async (t) => {
  const through = {
    formatted: 'format("%s", ID)',
    joined: 'join(",", [ID])',
    rendered: 'templatefile("t.txt", { id = ID })',
    chunked: "chunklist([ID], 1)",
    plain_piece: 'format("https://%s/", ID)',
    plain_digest: "sha256(ID)",
  };
  const blocks = Object.entries(through).map(
    ([name, value]) =>
      `resource "terraform_data" "${name}" {}\n${hidden(name, value.replace("ID", `terraform_data.${name}.id`))}`,
  );
  const box = await sandbox(t, { "t.txt": "${id}", "main.tf": blocks.join("") });
  assertIds(box, await run(box, APPLY));
});

const withIds = (body) => `import { defineModule, interpolate, read, sensitive } from "tufa";
  export default defineModule({
    providers: { random: { source: "hashicorp/random" } },
    modules: { sink: { source: "./sink" } },
    async run({ providers: { random }, modules, functions }) {
      const make = (name, more) => random.resource("random_id", name, { byte_length: 12, ...more });
      make("plain");
      ${body}
    },
  });`;
const UNDECLARED_SINK = { "sink/main.tf": `variable "key" {}\n${hidden("key", "var.key")}` };

test("an id that passes through a program's own code, or into a module's plain variable, is hidden", async (t) => {
  const program = withIds(`
    modules.sink.call("sink", { key: make("passed").id });
    return {
      applied: sensitive(make("applied").id.apply((id) => id)),
      called: sensitive(functions.trimspace(make("called").id)),
      written: sensitive(interpolate\`\${make("written").id}\`),
    };`);
  const box = await sandbox(t, { ...UNDECLARED_SINK, "main.tufa.ts": program });
  await box.tufa(["init"]);
  assertIds(box, await run(box, APPLY));
});

test("so is one that is refreshed for a read, before the program makes it sensitive", async (t) => {
  const made = 'const first = make("first"); const second = make("second", { prefix: first.hex });';
  const box = await sandbox(t, { ...UNDECLARED_SINK, "main.tufa.ts": withIds(made) });
  await box.tufa(["init"]);
  await box.tufa(APPLY);
  const sinks = "return { second: sensitive(await read(second.id)), first: sensitive(first.id) };";
  box.write({ "main.tufa.ts": withIds(made + sinks) });
  assertIds(box, await run(box, ["plan"]));
});

test("so is one that HCL gives to a program's plain variable, in its provisioner's output too", async (t) => {
  const box = await sandbox(t, {
    "main.tf": `
      resource "terraform_data" "made" {
        provisioner "local-exec" { command = "echo \${self.id}" }
      }
      resource "terraform_data" "plain" {}
      module "program" {
        source = "./program"
        key    = terraform_data.made.id
      }`,
    "program/main.tufa.ts": `import { defineModule, sensitive } from "tufa";
      export default defineModule({
        variables: { key: { type: "string", deferred: true } },
        run: ({ vars }) => ({ key: sensitive(vars.key) }),
      });`,
  });
  await box.tufa(["init"]);
  assertIds(box, await run(box, APPLY));
});
