// A plain value may be printed before its source has made it sensitive, or by a run that never gets that far.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { installPlugin, pulumiSandbox, writeProgram } from "../support/pulumi.ts";
import { APPLY, open } from "../support/secrets.ts";

const TRACE = { env: { TF_LOG: "trace" } };
const ANSWER = { "answer.json": '{"token": "walnut-42", "host": "host-7"}' };
const unwrapped = (text) => text.replace(/[\s│]+/g, " ");

const program = (body) => `import { defineModule, read, sensitive } from "tufa";
  export default defineModule({
    providers: { external: { source: "hashicorp/external" }, local: { source: "hashicorp/local" } },
    async run({ providers: { external, local }, env }) {
      const shell = (name, command) => external.data("external", name, { program: ["sh", "-c", command] });
      ${body}
    },
  });`;

test("the log hides what a program reads and then makes sensitive, and keeps the rest of what it reads", async (t) => {
  const { box, hides } = await open(t, {
    ...ANSWER,
    "main.tufa.ts": program(`
      const { token } = await read(shell("a", "cat answer.json # " + env.TF_VAR_key).result);
      await read(shell("b", "sleep 0.3; echo {}").id);
      return { token: sensitive(token), key: sensitive(env.TF_VAR_key) };`),
  });
  await box.tufa(["init"]);
  assert.match(await hides(["plan"], TRACE), /Executed external program.*\(sensitive value\).*host-7/);
});

test("an error hides what a program has read, if the run ends before the program can say what that is", async (t) => {
  const { box, hides } = await open(t, {
    ...ANSWER,
    "main.tufa.ts": program(`
      const token = await read(shell("a", "cat answer.json").result.token);
      await read(shell("b", "echo host-7 refused " + token + " >&2; false").id);
      return { token: sensitive(token) };`),
  });
  await box.tufa(["init"]);
  for (const args of [["plan"], ["plan", "-json"]])
    assert.match(unwrapped(await hides(args, { ...TRACE, status: 1 })), /host-7 refused \(possibly sensitive\)/);
  assert.match((await box.tufa(["plan", "-show-sensitive"], { status: 1 })).stderr, /walnut-42/);
  box.write({ "answer.json": '{"token": "walnutAndMoreWords"}' });
  await hides(["plan"], { status: 1 });
});

test("an error hides a program's plain value that is also in a sensitive argument which is never reached", async (t) => {
  const declared = `
    const first = shell("a", "echo refused " + env.TF_VAR_key + " >&2; false");
    local.resource("local_sensitive_file", "a", { filename: first.id, content: env.TF_VAR_key });`;
  const { box, hides } = await open(t, { "main.tufa.ts": program(declared) }, "walnut");
  await box.tufa(["init"]);
  assert.match(unwrapped(await hides(["plan"], { status: 1 })), /refused \(possibly sensitive\)/);
  box.write({ "main.tufa.ts": program(`${declared} throw new Error("bad " + env.TF_VAR_key);`) });
  assert.match(await hides(["plan"], { status: 1 }), /bad \(possibly sensitive\)/);
  box.write({
    "main.tufa.ts": program('sensitive({ key: env.TF_VAR_key }); throw new Error("bad " + env.TF_VAR_key);'),
  });
  assert.match(await hides(["plan"], { status: 1 }), /bad \(possibly sensitive\)/);
});

test("so do errors and the log in HCL, for a plain variable and what a local makes of it", async (t) => {
  const config = (command) => `
    variable "key" {}
    locals { key = "\${var.key}-42" }
    data "external" "a" { program = ["sh", "-c", "${command}", local.key] }
    resource "local_sensitive_file" "a" {
      filename = data.external.a.id
      content  = local.key
    }`;
  const { box, hides } = await open(t, { "main.tf": config("echo refused $0 >&2; false") }, "walnut");
  await box.tufa(["init"]);
  assert.match(unwrapped(await hides(["plan"], { ...TRACE, status: 1 })), /refused \(possibly sensitive\)/);
  box.write({ "main.tf": config("echo {}") });
  assert.match(await hides(["plan"], TRACE), /Executing external program/);
});

test("the log waits to see whether a function such as join makes a plain value a secret", async (t) => {
  const { box, hides } = await open(t, {
    "main.tf": `
      variable "key" {}
      data "external" "a" { program = ["sh", "-c", "sleep 0.2; echo {}", var.key] }
      resource "local_sensitive_file" "a" {
        filename = data.external.a.id
        content  = join("", [var.key])
      }`,
  });
  await box.tufa(["init"]);
  assert.match(await hides(["plan"], TRACE), /Executing external program.*\(sensitive value\)/);
});

test("a value that is only a piece of a secret stays readable, in a saved plan's apply and in the console too", async (t) => {
  const { box } = await open(t, {
    "t.txt": "${region} ${key}",
    "main.tf": `
      variable "key" { sensitive = true }
      variable "regions" { default = ["eu-west-1"] }
      locals { region = var.regions[0] }
      resource "local_sensitive_file" "a" {
        filename = "a.txt"
        content  = join(",", [for each in [local.region] : templatefile("t.txt", { region = each, key = var.key })])
      }
      resource "terraform_data" "a" {
        provisioner "local-exec" { command = "echo to \${local.region}; false" }
      }`,
  });
  await box.tufa(["init"]);
  await box.tufa(["plan", "-out=saved"]);
  const applied = await box.tufa(["apply", "saved"], { status: 1 });
  assert.match(applied.stdout, /\): to eu-west-1/);
  assert.match(unwrapped(applied.stderr), /to eu-west-1/);
  const { stderr } = await box.tufa(["console"], { input: "tonumber(local.region)\n", status: 1 });
  assert.match(stderr, /local.region is "eu-west-1"/);
});

const HANDOVER = {
  ...ANSWER,
  "program/main.tufa.ts": `import { defineModule, sensitive } from "tufa";
    export default defineModule({
      variables: { key: { type: "string", deferred: true }, host: { type: "string", deferred: true } },
      run: ({ vars }) => ({ key: sensitive(vars.key) }),
    });`,
};
const handing = (more) => `
  data "external" "host" {
    program = ["sh", "-c", "sed s/wal/pea/ answer.json"]
  }
  resource "terraform_data" "first" {}
  data "external" "token" {
    program    = ["sh", "-c", "sed s/host-7/other/ answer.json"]
    depends_on = [terraform_data.first]
  }
  data "external" "last" {
    program = ["sh", "-c", "${more}", data.external.host.result.host, data.external.token.result.token]
  }
  module "program" {
    source     = "./program"
    key        = data.external.token.result.token
    host       = data.external.host.result.host
    depends_on = [data.external.last]
  }`;

test("an apply's log and errors hide a new value on its way to a program, and keep one that the plan knew", async (t) => {
  const { box, hides } = await open(t, { ...HANDOVER, "main.tf": handing("echo $0 refused $1 >&2; false") });
  await box.tufa(["init"]);
  assert.match(unwrapped(await hides(APPLY, { ...TRACE, status: 1 })), /host-7 refused \(possibly sensitive\)/);
  box.write({ "terraform.tfstate": "", "main.tf": handing("echo {}") });
  assert.match(await hides(APPLY, TRACE), /Executed external program.*\(possibly sensitive\)/);
});

async function stack(t, body) {
  const box = await pulumiSandbox(t);
  installPlugin(box);
  writeProgram(box, `const minted = thing("a", { mints: true, token: undefined });\n${body}`);
  const apply = async (status, ...flags) => {
    const env = { PULUMI_CONFIG_PASSPHRASE: "open sesame", TF_LOG: "debug" };
    const { stdout, stderr } = await box.tufa([...APPLY, "-no-color", ...flags], { env, status });
    assert.doesNotMatch(stdout + stderr, /walnut/);
    return unwrapped(stdout + stderr);
  };
  return { box, apply };
}

const PRINTING = `
  const own = "walnut-" + require("node:crypto").randomUUID();
  console.log("own", own);
  pulumi.all([minted.token, minted.id]).apply(([token, id]) => {
    console.log("got", token, "for", id);
    return pulumi.log.warn("careful with " + token);
  });
  exports.own = pulumi.secret(own);
  exports.token = pulumi.secret(minted.token);`;

test("what a Pulumi program and its plugins print hides a value that pulumi.secret marks later", async (t) => {
  for (const flags of [[], ["-json"]]) {
    const printed = await (await stack(t, PRINTING)).apply(0, ...flags);
    for (const words of ["own", "minted", "response:", "got", "careful with"])
      assert.ok(printed.includes(`${words} (sensitive value)`), `${words}\n${printed}`);
    assert.match(printed, /for a-[\da-f]{6}/);
  }
});

test("a Pulumi run that fails hides what its plugins have made, and keeps what was given or stored", async (t) => {
  const failing = `
    exports.id = thing("b", { refuses: pulumi.interpolate\`\${minted.token} of \${minted.id} on host-7\` }).id;
    exports.token = pulumi.secret(minted.token);`;
  const { apply } = await stack(t, failing);
  const printed = await apply(1);
  assert.match(printed, /minted \(possibly sensitive\)/);
  assert.match(printed, /cannot use \(possibly sensitive\) of a-[\da-f]{6} on host-7/);
  assert.match(await apply(1, "-refresh=false"), /cannot use \(sensitive value\) of a-[\da-f]{6} on host-7/);
});

test("what has waited for a Pulumi program is still printed when a second interrupt stops the command", async (t) => {
  for (const flags of [[], ["-json"]]) {
    const box = await pulumiSandbox(t);
    writeProgram(
      box,
      `if (!pulumi.runtime.isDryRun()) {
        process.on("SIGINT", () => {});
        setInterval(() => {}, 1000);
        console.log("last words");
        pulumi.log.warn("last warning").then(() => require("node:fs").writeFileSync("said", ""));
      }
      exports.name = "shop";`,
    );
    const running = box.start("tufa", [...APPLY, ...flags]);
    while (!box.exists("said") && running.child.exitCode === null) await setTimeout(20);
    running.child.kill("SIGINT");
    await running.waitFor(/Interrupt received/);
    running.child.kill("SIGINT");
    const { stdout, stderr } = await running.result;
    assert.match(stderr, /Stopping at once/);
    for (const words of [/last words/, /last warning/]) assert.match(stdout, words);
  }
});
