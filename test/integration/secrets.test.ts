// No text for people shows a value that is sensitive anywhere in the run.
import assert from "node:assert/strict";
import { test } from "node:test";
import { APPLY, KEY, open } from "../support/secrets.ts";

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
  assert.match(
    await hides([...APPLY, "-json", '-var=key=walnut "key"']),
    /"copy":\{"sensitive":true,"type":"dynamic"\}/,
  );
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
  const { box, hides } = await open(
    t,
    {
      "up/main.tf": `${KEY}output "key" {\n value = var.key\n sensitive = true\n}\noutput "zone" { value = "public" }`,
      "main.tf": `
      data "terraform_remote_state" "up" {
        backend = "local"
        config  = { path = "up/terraform.tfstate" }
      }
      resource "terraform_data" "a" { input = data.terraform_remote_state.up.outputs }
      resource "terraform_data" "other" { input = { "by\${data.terraform_remote_state.up.outputs.key}" = 1 } }
      output "copy" { value = data.terraform_remote_state.up.outputs.key }`,
    },
    "walnutkey",
  );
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

test("an instance key that holds a copy is shown as an alias, which every command takes in its place", async (t) => {
  const { hides, shows } = await open(
    t,
    {
      "main.tf": `${KEY}
        resource "terraform_data" "hold" { input = var.key }
        module "user" {
          source   = "./user"
          for_each = toset(["\${terraform_data.hold.output}<\\"", "public"])
        }
        resource "terraform_data" "use" { for_each = toset([terraform_data.hold.output]) }
        output "ids" { value = { for key, each in terraform_data.use : key => each.id } }`,
      "user/main.tf": 'resource "terraform_data" "a" {}',
    },
    "walnutkey",
  );
  await hides(["init"]);
  await hides([...APPLY, "-target=terraform_data.hold"]);
  await hides(["plan", "-out=saved", "-json"]);
  for (const view of [[], ["-summary", "-json"], ["-html"], ["-markdown"]]) await hides(["show", ...view, "saved"]);
  await hides(["graph", "-plan=saved"]);
  assert.match(await shows(["show", "-json", "saved"]), /"index":"walnutkey"/);
  await hides(["apply", "-json", "saved"], { env: { TF_LOG: "debug" } });
  assert.match(await shows(["state", "list", "-show-sensitive"]), /use\["walnutkey"\]/);

  const listed = await hides(["state", "list"]);
  const [use] = /^terraform_data\.use\["sensitive-\w+"\]$/m.exec(listed);
  const [user] = /^module\.user\["sensitive-\w+"\]/m.exec(listed);
  assert.match(await hides(["state", "show", use]), /resource "terraform_data" "use"/);
  assert.match(await hides(["plan", `-replace=${use}`]), /1 to add, 0 to change, 1 to destroy/);
  assert.match(await hides(["destroy", "-auto-approve", `-target=${user}`]), /1 destroyed/);
  assert.match(await hides(["plan", `-exclude=${user}`], { status: 1 }), /stands for no key/);
  assert.match(await hides(["taint", use]), /marked as tainted/);
  await hides(["state", "mv", "-state-out=other", use, use]);
  assert.equal(await hides(["state", "list", "-state=other"]), `${use}\n`);
  assert.match(await hides(["state", "rm", "-state=other", "-json", use]), /removed 1 resource/);
});

test("a key that a program has read is hidden likewise", async (t) => {
  const { box, hides } = await open(t, {
    "key.txt": 'walnut "key"',
    "main.tufa.ts": `import { defineModule, read } from "tufa";
      export default defineModule({
        providers: { local: { source: "hashicorp/local" } },
        variables: { key: { type: "string", sensitive: true } },
        async run({ providers: { local } }) {
          const key = await read(local.data("local_file", "key", { filename: "key.txt" }).content);
          local.resource("local_file", "use", { filename: "used", content: "" }, { key });
        },
      });`,
  });
  await box.tufa(["init"]);
  assert.match(await hides(APPLY), /local_file\.use\["sensitive-\w+"\]: Creation complete/);
});

test("a key stays as it is if nonsensitive gave it, or if it only happens to equal a secret", async (t) => {
  const { box, shows } = await open(
    t,
    {
      "main.tf": `${KEY}
        resource "terraform_data" "hold" { input = var.key }
        resource "terraform_data" "stage" { for_each = toset(["production"]) }
        resource "terraform_data" "chained" { for_each = terraform_data.stage }
        resource "terraform_data" "asked" { for_each = nonsensitive(toset([sensitive("walnut")])) }`,
    },
    "production",
  );
  await box.tufa(APPLY);
  assert.match(
    await shows(["state", "list"]),
    /asked\["walnut"\]\n.*chained\["production"\]\n.*\n.*stage\["production"\]/,
  );
});

test("-show-sensitive shows a provisioner's output, unless an argument is ephemeral", async (t) => {
  const { shows } = await open(
    t,
    {
      "main.tf": `${KEY}variable "token" { ephemeral = true }
        resource "terraform_data" "a" {
          provisioner "local-exec" { command = "echo got \${var.key}" }
          provisioner "local-exec" { command = "echo got \${var.token}" }
        }`,
    },
    "walnut-key",
  );
  const printed = await shows([...APPLY, "-show-sensitive", "-var=token=hazel"]);
  assert.match(printed, /: got walnut-key\n[\s\S]*suppressed due to ephemeral/);
  assert.doesNotMatch(printed, /hazel/);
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

test("what functions make of a copy is hidden, and what they take from the text around it is not", async (t) => {
  const { hides } = await open(
    t,
    {
      "main.tf": `${KEY}
        resource "terraform_data" "hold" { input = var.key }
        locals { copy = terraform_data.hold.output }
        resource "terraform_data" "use" {
          input = [
            upper(local.copy), substr(local.copy, 0, 9), split("\\n", local.copy), replace(local.copy, "-", "_"),
            jsonencode(jsonencode([local.copy])), yamlencode({ key = local.copy }), regexall("w[a-z]+", local.copy),
            format("%.8s", local.copy), urlencode(local.copy), trimsuffix(local.copy, "e"), basename(local.copy),
          ]
        }
        output "pieces" { value = split("@", "postgres:\${local.copy}@public-host") }
        output "reversed" { value = strrev(local.copy) }`,
    },
    'walnut-"one" (1)\nthe/walnut-line',
  );
  for (const args of [APPLY, ["show"], ["output"], ["plan", "-destroy"]]) {
    const printed = await hides(args);
    assert.doesNotMatch(printed, /walnut|tunlaw/i);
    assert.match(printed, /"public-host"/);
  }
  assert.doesNotMatch(await hides(["console"], { input: "upper(substr(local.copy, 0, 7))\n" }), /WALNUT/);
});

test("a secret is not given away by a saved check's message, by output that is cut short, or by a stray argument", async (t) => {
  const { hides } = await open(
    t,
    {
      "main.tf": `${KEY}
        resource "terraform_data" "hold" { input = var.key }
        resource "terraform_data" "loud" {
          depends_on = [terraform_data.hold]
          provisioner "local-exec" { command = "echo $TF_VAR_key; printf '%8182s' x; exit 1" }
        }
        check "short" {
          assert {
            condition     = terraform_data.hold.output == ""
            error_message = "It ends in \${substr(terraform_data.hold.output, 4, -1)}."
          }
        }`,
    },
    "the-walnut",
  );
  await hides(APPLY, { status: 1 });
  await hides(["plan", "-out=saved"]);
  await hides(["show", "saved"]);
  await hides(["plan", "key=walnut"], { status: 1 });
});

test("a long key is hidden in live progress, which shortens addresses", async (t) => {
  const { box, hides } = await open(
    t,
    {
      "main.tf": `${KEY}
        resource "terraform_data" "hold" { input = var.key }
        resource "terraform_data" "slow" {
          for_each = toset([terraform_data.hold.output])
          provisioner "local-exec" { command = "until [ -e seen ]; do sleep 0.1; done" }
        }`,
    },
    "walnut".repeat(20),
  );
  await hides([...APPLY, "-target=terraform_data.hold"]);
  const running = box.start("tufa", APPLY, { terminal: true, env: { TERM: "xterm" } });
  await running.waitFor(/1 running/);
  box.write({ seen: "" });
  assert.doesNotMatch((await running.result).stdout, /walnut/);
});

test("a remote provisioner's error hides its sensitive arguments, and a tiny one blanks nothing", async (t) => {
  const { hides } = await open(t, {
    "main.tf": `${KEY}
      resource "terraform_data" "a" {
        connection {
          host     = "127.0.0.1"
          password = sensitive("o")
        }
        provisioner "remote-exec" { script = substr(var.key, 0, 8) }
      }`,
  });
  assert.match(await hides(APPLY, { status: 1 }), /open '.*\(sensitive value\)'/);
});
