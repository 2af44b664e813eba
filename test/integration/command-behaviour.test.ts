import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { describe, it } from "node:test";
import { sandbox } from "../support/sandbox.ts";

const ONE_RESOURCE = { "main.tf": 'resource "terraform_data" "a" {}' };
const ESCAPE = "\x1b[";

describe("the command as a process", { concurrency: 2 }, () => {
  it("gives a version line that Terragrunt and Atlantis can read, and that names Tufa", async (t) => {
    const [line] = (await (await sandbox(t)).tufa(["-version"])).stdout.split("\n");
    assert.equal(/^(\S+)\s(v?\d+\.\d+\.\d+)/.exec(line)[2], "v1.11.5");
    assert.equal(/OpenTofu v(\S+)/.exec(line)[1], "1.11.5");
    assert.match(line, /Tufa v\d/);
  });

  it("writes long output whole, minds no closed pipe, and fails on a full disk", async (t) => {
    const box = await sandbox(t, { "main.tf": 'output "o" { value = format("%1000000s", "x") }' });
    await box.tufa(["apply", "-auto-approve"]);
    assert.equal((await box.tufa(["output", "-raw", "o"])).stdout.length, 1_000_000);
    assert.equal((await box.shell("tufa output | head -c 1")).stderr, "");
    if (box.exists("/dev/full"))
      assert.match((await box.shell("tufa output >/dev/full", { status: 1 })).stderr, /ENOSPC/);
  });

  it("shows a plan or a state that comes through a pipe", async (t) => {
    const box = await sandbox(t, ONE_RESOURCE);
    await box.tufa(["plan", "-out=tfplan"]);
    await box.tufa(["apply", "tfplan"]);
    assert.match((await box.shell("cat tfplan | tufa show /dev/stdin")).stdout, /Plan: 1 to add/);
    assert.match((await box.shell("cat terraform.tfstate | tufa show /dev/stdin")).stdout, /# terraform_data\.a:/);
    assert.match((await box.tufa(["show", "absent"], { status: 1 })).stderr, /Cannot read the file\s+absent: /);
  });

  it("colours only a terminal, and only if allowed", async (t) => {
    const box = await sandbox(t, ONE_RESOURCE);
    const isColoured = async (args, options) =>
      (await box.tufa(["validate", ...args], options)).stdout.includes(ESCAPE);
    const env = { TERM: "xterm" };
    assert.equal(await isColoured([], { env }), false);
    assert.equal(await isColoured([], { env, terminal: true }), true);
    assert.equal(await isColoured(["-no-color"], { env, terminal: true }), false);
    assert.equal(await isColoured([], { env: { ...env, NO_COLOR: "1" }, terminal: true }), false);
  });

  it("asks on a terminal, without echoing a secret", async (t) => {
    const box = await sandbox(t, {
      "main.tf": 'variable "pin" { sensitive = true }\nresource "terraform_data" "a" { input = var.pin }',
    });
    const apply = box.start("tufa", ["apply", "-no-color"], { terminal: true });
    await apply.waitFor(/var\.pin[\s\S]*Enter a value:/);
    apply.child.stdin.write("4821-secret\r");
    await apply.waitFor(
      /Do you want to perform these actions\?[\s\S]*Only 'yes' will be accepted to approve[\s\S]*Enter a value:/,
    );
    apply.child.stdin.write("yes\r");
    const { status, stdout } = await apply.result;
    assert.equal(status, 0);
    assert.doesNotMatch(stdout, /4821-secret/);
    assert.match(box.read("terraform.tfstate"), /"4821-secret"/);
  });

  it("takes several piped answers, and an approval even under -input=false", async (t) => {
    const box = await sandbox(t, {
      "main.tf": 'variable "a" {}\nvariable "b" {}\noutput "o" { value = "${var.a}${var.b}" }',
    });
    assert.match((await box.tufa(["apply"], { input: "1\r\n2\r\nyes\r\n" })).stdout, /o = "12"/);
    await box.tufa(["destroy", "-input=false", "-var=a=1", "-var=b=2"], { input: "yes\n" });
  });

  it("leaves a question on an interrupt, having changed nothing", async (t) => {
    const box = await sandbox(t, ONE_RESOURCE);
    const apply = box.start("tufa", ["apply"]);
    await apply.waitFor(/Enter a value:/);
    apply.child.kill("SIGINT");
    assert.equal((await apply.result).status, 1);
    assert.deepEqual(readdirSync(box.dir), ["main.tf"]);
  });

  it("keeps a resource as tainted when SIGTERM stops its provisioner", async (t) => {
    const main =
      'resource "terraform_data" "a" {\n provisioner "local-exec" { command = "echo $((6 * 7)); sleep 60" }\n}';
    const box = await sandbox(t, { "main.tf": main });
    const apply = box.start("tufa", ["apply", "-auto-approve"]);
    await apply.waitFor(/: 42/);
    apply.child.kill("SIGTERM");
    assert.equal((await apply.result).status, 1);
    assert.match((await box.tufa(["state", "pull"])).stdout, /"status": ?"tainted"/);
  });

  it("exits at once on a second interrupt", async (t) => {
    const box = await sandbox(t, ONE_RESOURCE);
    const apply = box.start("tufa", ["apply"]);
    await apply.waitFor(/Enter a value:/);
    // While it is stopped, both signals arrive before it can finish with the first.
    for (const signal of ["SIGSTOP", "SIGINT", "SIGTERM", "SIGCONT"]) apply.child.kill(signal);
    const { status, stderr } = await apply.result;
    assert.equal(status, 1);
    assert.match(stderr, /Stopping at once/);
  });

  it("offers line editing, history and recovery from errors in the console", async (t) => {
    const box = await sandbox(t);
    const session = box.start("tufa", ["console", "-no-color"], { terminal: true, env: { TERM: "xterm" } });
    const type = (keys, reply) => session.child.stdin.write(keys) && session.waitFor(reply);
    await session.waitFor(/> /);
    await type("6 * 7\r", /\n42\r/);
    await type("\x1b[A\x7f9\r", /\n54\r/);
    await type("nope\r", /Error: /);
    await type("max(1,\r", /0J\. /);
    await type("70 + 7)\r", /\n77\r/);
    session.child.stdin.write("exit\r");
    assert.equal((await session.result).status, 0);
  });

  it("logs steps to TF_LOG_PATH, and no value", async (t) => {
    const box = await sandbox(t, { "main.tf": 'variable "pin" {}\nresource "terraform_data" "a" { input = var.pin }' });
    const env = { TF_LOG: "trace", TF_LOG_PATH: "log" };
    assert.equal((await box.tufa(["apply", "-auto-approve", "-var=pin=4821-secret"], { env })).stderr, "");
    assert.match(box.read("log"), /\[DEBUG\] step-complete: create terraform_data\.a/);
    assert.doesNotMatch(box.read("log"), /4821-secret/);
  });

  it("installs shell completion once, and takes it away again", async (t) => {
    const box = await sandbox(t, { "../home/.bashrc": "# café\n" });
    for (const _ of [1, 2]) await box.tufa(["-install-autocomplete"]);
    assert.equal((await box.shell(". ~/.bashrc; complete -p tufa")).stdout, "complete -o default -C 'tufa' tufa\n");
    assert.equal((await box.tufa([], { env: { COMP_LINE: "tufa ta" } })).stdout, "taint\n");
    await box.tufa(["-uninstall-autocomplete"]);
    assert.equal(box.read("../home/.bashrc"), "# café\n");
  });

  it("says whether it is a plan or a state that it has no key for", async (t) => {
    const box = await sandbox(t, ONE_RESOURCE);
    const TF_ENCRYPTION = `
      key_provider "pbkdf2" "main" { passphrase = "a long enough passphrase" }
      method "aes_gcm" "main" { keys = key_provider.pbkdf2.main }
      state { method = method.aes_gcm.main }
      plan { method = method.aes_gcm.main }`;
    await box.tufa(["plan", "-out=tfplan"], { env: { TF_ENCRYPTION } });
    await box.tufa(["apply", "tfplan"], { env: { TF_ENCRYPTION } });
    assert.match((await box.tufa(["show", "-summary", "tfplan"], { status: 1 })).stderr, /Cannot decrypt the plan/);
    assert.match((await box.tufa(["show", "terraform.tfstate"], { status: 1 })).stderr, /Cannot decrypt the state/);
  });

  it("writes a JSON log that stays JSON when a provider adds to it", async (t) => {
    const box = await sandbox(t, { "main.tf": 'resource "random_pet" "a" {}' });
    await box.tufa(["init"]);
    await box.tufa(["plan"], { env: { TF_LOG: "json", TF_LOG_PATH: "log" } });
    const lines = box.read("log").trimEnd().split("\n");
    const messages = lines.map((line) => JSON.parse(line)["@message"]);
    assert.ok(messages.some((message) => message.includes("hashicorp/random: ")));
  });

  it("ignores a PWD that cannot be followed", async (t) => {
    const box = await sandbox(t, { "main.tf": "" });
    const { stdout } = await box.tufa(["console"], { input: "path.cwd", env: { PWD: box.path("main.tf/gone") } });
    assert.equal(stdout, `"${box.dir}"\n`);
  });

  it("draws a cycle in red on request, and still fails", async (t) => {
    const box = await sandbox(t, { "main.tf": "locals {\n  a = local.b\n  b = local.a\n  c = local.a\n}\n" });
    assert.equal((await box.tufa(["graph"], { status: 1 })).stdout, "");
    const { stdout, stderr } = await box.tufa(["graph", "-draw-cycles"], { status: 1 });
    assert.match(stderr, /Cycle: local\.a, local\.b/);
    const edges = [...stdout.matchAll(/local\.(\w)" -> .*local\.(\w)"(?: \[color = "(red)")?/g)];
    assert.deepEqual(
      edges.map((edge) => edge.slice(1).join(" ").trim()),
      ["a b red", "b a red", "c a"],
    );
  });

  it("keeps a backup of its own for each edit of the state, and none for a failed one", async (t) => {
    const box = await sandbox(t, ONE_RESOURCE);
    await box.tufa(["apply", "-auto-approve"]);
    await box.tufa(["state", "mv", "-state-out=./terraform.tfstate", "terraform_data.a", "terraform_data.b"]);
    await box.tufa(["state", "mv", "terraform_data.b", "null_resource.b"], { status: 1 });
    await box.tufa(["state", "rm", "terraform_data.b"]);
    const backups = readdirSync(box.dir).filter((name) => /\.\d+\.backup$/.test(name));
    assert.deepEqual(
      backups.sort().map((name) => JSON.parse(box.read(name)).resources[0].name),
      ["a", "b"],
    );
  });
});
