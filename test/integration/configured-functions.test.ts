import assert from "node:assert/strict";
import { test } from "node:test";
import { openWorkspace } from "../../src/index.ts";
import { pluginSandbox } from "../support/plugin-sandbox.ts";

const open = pluginSandbox("scripting.ts", "script");
const REQUIRED = 'terraform {\n required_providers {\n  script = { source = "acme/script" }\n }\n}\n';

test("a function that comes with a provider's configuration is called on that configuration", async (t) => {
  const box = await open(t, {
    "main.tf": `${REQUIRED}
      resource "terraform_data" "word" { input = "Hej" }
      provider "script" { greeting = "Hello" }
      provider "script" {
        alias    = "late"
        greeting = terraform_data.word.output
      }
      module "child" { source = "./child" }
      resource "terraform_data" "late" { input = provider::script::late::greet("Bo") }
      output "all" { value = [module.child.text, terraform_data.late.output] }`,
    "child/main.tf": `${REQUIRED}output "text" { value = provider::script::greet("Al") }`,
  });
  await box.tufa(["get"]);
  assert.match((await box.tufa(["plan", "-out=saved"])).stdout, /input += \(known after apply\)[\s\S]*"Hello, Al"/);
  await box.tufa(["apply", "saved"]);
  assert.equal((await box.tufa(["output", "-json", "all"])).stdout, '["Hello, Al","Hej, Bo"]\n');
  assert.match(box.read("terraform.tfstate"), /"dependencies": \[\s+"terraform_data.word"\s+\]/);
  assert.equal((await box.tufa(["console"], { input: 'provider::script::greet("Cy")' })).stdout, '"Hello, Cy"\n');
  await box.tufa(["destroy", "-auto-approve"]);
});

test("a function that even the configured provider lacks, or that configures its own provider, is an error", async (t) => {
  const main = (greeting, name) => ({
    "main.tf": `${REQUIRED}provider "script" { greeting = ${greeting} }\nlocals { text = provider::script::${name}("Al") }`,
  });
  const box = await open(t, main('"Hello"', "absent"));
  await box.tufa(["validate"]);
  assert.match((await box.tufa(["plan"], { status: 1 })).stderr, /Call to unknown function/);
  box.write(main("local.text", "greet"));
  assert.match((await box.tufa(["plan"], { status: 1 })).stderr, /Cycle/);
});

const script = (body) => `import { defineModule } from "tufa";
export default defineModule({
  providers: { script: { source: "acme/script", config: { greeting: "Hello" } }, builtin: { source: "terraform.io/builtin/terraform" } },
  run({ providers: { script, builtin } }) { ${body} },
});`;

test("a program calls such a function on the handle's own configuration", async (t) => {
  const box = await open(t, {
    "main.tufa.ts": script(`const word = builtin.resource("terraform_data", "word", { input: "Hej" });
      const input = script.configure("late", { greeting: word.output }).call("greet", "Bo");
      return { all: [script.call("greet", "Al"), builtin.resource("terraform_data", "late", { input }).output] };`),
  });
  await box.tufa(["validate"]);
  assert.match((await box.tufa(["plan", "-out=saved"])).stdout, /input += \(known after apply\)[\s\S]*"Hello, Al"/);
  await box.tufa(["apply", "saved"]);
  assert.equal((await box.tufa(["output", "-json", "all"])).stdout, '["Hello, Al","Hej, Bo"]\n');
  assert.match(box.read("terraform.tfstate"), /"dependencies": \[\s+"terraform_data.word"\s+\]/);
  box.write({ "main.tufa.ts": script(`script.call("gret", "Al");`) });
  assert.match((await box.tufa(["plan"], { status: 1 })).stderr, /no function "gret". Did you mean "greet"/);
});

test("a mocked provider is not configured to look for a function", async (t) => {
  const box = await open(t, {
    "hcl/main.tf": `${REQUIRED}provider "script" { greeting = "Hi" }\noutput "a" { value = provider::script::greet("Al") }`,
    "main.tufa.ts": script(`return { a: script.call("greet", "Al") };`),
    "a.tftest.hcl": `mock_provider "script" {}\nrun "a" {}`,
  });
  assert.match((await box.tufa(["test"], { status: 1 })).stderr, /no function "greet"/);
  for (const dir of [box.dir, box.path("hcl")]) {
    const workspace = await openWorkspace({ dir, env: box.env });
    await assert.rejects(workspace.simulate(), /Call to unknown function/);
  }
});
