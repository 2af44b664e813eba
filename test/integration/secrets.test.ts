// No text for people shows a value that is sensitive anywhere in the run. Every secret here has "walnut" in it.
import assert from "node:assert/strict";
import { test } from "node:test";
import { sandbox } from "../support/sandbox.ts";

const APPLY = ["apply", "-auto-approve"];
const KEY = 'variable "key" { sensitive = true }\n';

async function open(t, files, key = 'walnut "key"') {
  const box = await sandbox(t, files);
  box.env.TF_VAR_key = key;
  const hides = async (args, options = {}) => {
    const { stdout, stderr } = await box.tufa(args, options);
    assert.doesNotMatch(stdout + stderr, /walnut/, `tufa ${args.join(" ")}`);
    return stdout + stderr;
  };
  const shows = async (args) => (await box.tufa(args)).stdout;
  return { box, hides, shows };
}

test("copies of a secret are hidden in every view, and stay as they are for programs and for those who ask", async (t) => {
  const { box, hides, shows } = await open(t, {
    "main.tf": `${KEY}
      resource "terraform_data" "hold" { input = var.key }
      resource "terraform_data" "use" {
        input = { whole = terraform_data.hold.output, json = jsonencode([terraform_data.hold.output]), zone = "public" }
        triggers_replace = "postgres://app:\${terraform_data.hold.output}@db"
        provisioner "local-exec" {
          when    = destroy
          command = "echo '\${self.output.whole}' | tee revoked"
        }
      }
      output "copy" { value = terraform_data.hold.output }`,
  });
  await hides(APPLY, { env: { TF_LOG: "trace" } });
  delete box.env.TF_VAR_key;
  for (const args of [["show"], ["state", "show", "terraform_data.use"]]) assert.match(await hides(args), /"public"/);
  await hides(["output"]);
  await hides(["console"], { input: "terraform_data.use.output\n" });
  for (const args of [
    ["output", "-raw", "copy"],
    ["output", "copy"],
    ["show", "-show-sensitive"],
    ["state", "pull"],
  ]) {
    assert.match(await shows(args), /walnut/);
  }

  const listing = await hides(["plan", "-replace=terraform_data.use", "-out=saved", '-var=key=walnut "key"']);
  assert.doesNotMatch(listing, /marked as sensitive/);
  for (const view of [[], ["-summary"], ["-summary", "-json"], ["-html"], ["-markdown"]])
    await hides(["show", ...view, "saved"]);
  const { change } = JSON.parse(await shows(["show", "-json", "saved"])).resource_changes.find(
    ({ name }) => name === "use",
  );
  assert.deepEqual([change.after.input.whole, change.after_sensitive], ['walnut "key"', { input: {}, output: {} }]);
  await hides(["apply", "saved"]);
  assert.equal(box.read("revoked"), 'walnut "key"\n');

  assert.match(await hides(["plan", "-var=key=walnut-2"]), /~ triggers_replace = \(sensitive value\)/);
});

test("another state's sensitive output is hidden, by later commands too, in state that OpenTofu reads", async (t) => {
  const { box, hides } = await open(t, {
    "up/main.tf": `${KEY}output "key" {\n value = var.key\n sensitive = true\n}\noutput "zone" { value = "public" }`,
    "main.tf": `
      data "terraform_remote_state" "up" {
        backend = "local"
        config  = { path = "up/terraform.tfstate" }
      }
      resource "terraform_data" "a" { input = data.terraform_remote_state.up.outputs }
      resource "terraform_data" "other" {}`,
  });
  await hides(APPLY, { cwd: "up" });
  assert.match(await hides(["plan", "-out=saved"]), /"public"/);
  await hides(["show", "saved"]);
  await hides(["apply", "saved"]);
  await hides([...APPLY, "-target=terraform_data.other"]);
  await hides(["show"]);
  await box.tofu(["plan", "-detailed-exitcode"]);
  await hides(["destroy", "-auto-approve"]);
  assert.doesNotMatch(box.read("terraform.tfstate"), /tufa_secret_hints/);
});

test("a secret stays hidden when its object moves to another type, which drops its mark", async (t) => {
  const { box, hides } = await open(t, {
    "main.tf": `${KEY}resource "null_resource" "a" { triggers = { key = var.key } }`,
  });
  await box.tufa(["init"]);
  await hides(APPLY);
  const moved = "moved {\n from = null_resource.a\n to = terraform_data.a\n}";
  box.write({ "main.tf": `${moved}\nresource "terraform_data" "a" { triggers_replace = { key = "public" } }` });
  await hides(["plan", "-out=saved"]);
  assert.match(await hides(["show", "saved"]), /~ key = \(sensitive value\)/);
});

test("a value is shown where nonsensitive asks for it, and once it has ceased to be sensitive", async (t) => {
  const { box, hides, shows } = await open(
    t,
    {
      "key.tf": KEY,
      "main.tf": 'resource "terraform_data" "a" { input = var.key }',
      "output.tf": 'output "asked" { value = nonsensitive(var.key) }',
    },
    "walnut-key",
  );
  assert.match(await shows(["plan", "-out=saved"]), /asked = "walnut-key"/);
  for (const args of [["show", "saved"], ["apply", "saved"], ["output"]])
    assert.match(await shows(args), /asked = "walnut-key"/);
  await hides(["state", "show", "terraform_data.a"]);

  box.write({ "key.tf": 'variable "key" {}', "output.tf": "" });
  await hides(["state", "show", "terraform_data.a"]);
  await box.tufa(APPLY);
  assert.match(await shows(["state", "show", "terraform_data.a"]), /input +=.*walnut-key/);
});

test("a short secret, or one that is a common word, leaves other text alone", async (t) => {
  const { box, shows } = await open(t, {
    "main.tf": `${KEY}
      resource "terraform_data" "secret" { input = var.key }
      resource "terraform_data" "plain" { input = ["1", "10.0.0.1", "address"] }`,
  });
  for (const key of ["1", "add", "dress", "resource"]) {
    box.env.TF_VAR_key = key;
    assert.match(
      await shows(["plan"]),
      /resource "terraform_data" "plain"[^}]*"1",[^}]*"10.0.0.1",[^}]*"address",[\s\S]*2 to add/,
    );
  }
});

test("what a provider calls sensitive is hidden as an import id, in a command's output and in an error", async (t) => {
  const { box, hides } = await open(
    t,
    {
      "main.tf": `
      variable "key" {}
      import {
        to = random_password.db
        id = var.key
      }
      resource "random_password" "db" { length = 10 }
      resource "terraform_data" "echo" {
        depends_on = [random_password.db]
        provisioner "local-exec" { command = "echo got $TF_VAR_key; exit 1" }
      }`,
    },
    "walnut-key",
  );
  await box.tufa(["init"]);
  assert.match(await hides(APPLY, { status: 1 }), /got \(sensitive value\)[\s\S]*Error:[\s\S]*got \(sensitive value\)/);
});

test("a provider's log is readable, and without the secrets that it is given", async (t) => {
  const { box, hides } = await open(t, {
    "main.tf": `${KEY}data "external" "a" { program = ["sh", "-c", "echo {}", var.key] }`,
  });
  await box.tufa(["init"]);
  const log = await hides(["plan"], { env: { TF_LOG: "trace" } });
  assert.match(log, /\[TRACE\] \S+external: Executing external program: .*program=.*\(sensitive value\)/);
  assert.doesNotMatch(log, /"@message"/);
});

test("no error in a variable or backend file quotes it", async (t) => {
  const faulty = [
    'key = { a = "walnut" b = "x" }',
    'key = "a" walnut',
    "key = walnut",
    'key = "walnut\\q"',
    'key = "%{walnut}"',
    'key = "walnut',
    'key = "walnut"\nkey = "walnut"',
    "key = <<END\nwalnut",
    '{ "key": walnut }',
    '{ "key": "walnut" "size": 1 }',
    Buffer.from('key = "walnut-\xe4"', "latin1"),
    Buffer.from('key = "walnut"', "utf16le"),
  ];
  const files = Object.fromEntries(faulty.map((content, index) => [`values-${index}`, content]));
  const { hides } = await open(t, {
    ...files,
    "main.tf": KEY,
    "a.tfvars": faulty[0],
    "backend/main.tf": 'terraform {\n backend "local" {}\n}',
  });
  const all = await hides(["plan", ...Object.keys(files).map((name) => `-var-file=${name}`)], { status: 1 });
  assert.match(all, /on values-0 line 1:\n +1: \(column 22;/);
  assert.doesNotMatch(all, /w\W+a\W+l|\\x00a/);
  await hides(["plan", "-var-file=values-2"], { status: 1 });
  await hides(["fmt", "a.tfvars"], { status: 2 });
  await hides(["init", "-backend-config=../values-0"], { cwd: "backend", status: 1 });
});
