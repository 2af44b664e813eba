// Secrets stay hidden in a state that a crash or another tool has left.
import assert from "node:assert/strict";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { createServer } from "node:http";
import { test } from "node:test";
import { APPLY, KEY, open } from "../support/secrets.ts";

const UPSTREAM = `${KEY}output "key" {\n value = var.key\n sensitive = true\n}\noutput "zone" { value = "public" }`;
const REMOTE = `
  data "terraform_remote_state" "up" {
    backend = "local"
    config  = { path = "up/terraform.tfstate" }
  }
  locals { up = data.terraform_remote_state.up.outputs }
  resource "terraform_data" "use" { input = ["db://\${local.up.key}", upper(local.up.key), local.up.zone] }
  resource "terraform_data" "keyed" { for_each = toset([local.up.key]) }
  output "copy" { value = local.up.key }\n`;
const ALIASED = /^terraform_data\.keyed\["sensitive-\w+"\]$/m;

async function withUpstream(t, more = "") {
  const opened = await open(t, { "up/main.tf": UPSTREAM, "main.tf": REMOTE + more }, "walnut-one");
  await opened.hides(APPLY, { cwd: "up" });
  return opened;
}

test("after a crash, the journal and the snapshot each hide what they hold", async (t) => {
  // The provisioner waits for a snapshot with its own object in it, and kills Tufa.
  const { box, hides } = await withUpstream(
    t,
    `resource "terraform_data" "last" {
      input      = terraform_data.use.output
      depends_on = [terraform_data.keyed]
      provisioner "local-exec" { command = "until grep -q '\\"last\\"' terraform.tfstate; do sleep 0.1; done; kill -9 $PPID" }
    }`,
  );
  await hides(APPLY, { status: "any" });
  rmSync(box.path("up"), { recursive: true });
  box.write({ "main.tf": "", "snapshot.tfstate": box.read("terraform.tfstate") });
  rmSync(box.path("terraform.tfstate"));
  for (const args of [["show"], ["show", "snapshot.tfstate"], ["state", "show", "terraform_data.last"]]) {
    const printed = await hides(args);
    assert.match(printed, /"public"/);
    assert.doesNotMatch(printed, /WALNUT/);
  }
  assert.match(await hides(["state", "list"]), ALIASED);
});

test("a secret key is hidden in the list of unfinished operations, also once an apply has failed to settle it", async (t) => {
  const { box, hides } = await open(t, {
    "main.tf": `${KEY}
      resource "terraform_data" "hold" { input = var.key }
      resource "time_sleep" "slow" {
        for_each        = toset([terraform_data.hold.output])
        create_duration = "10m"
      }`,
  });
  await box.tufa(["init"]);
  await hides([...APPLY, "-target=terraform_data.hold"]);
  const running = box.start("tufa", APPLY);
  await running.waitFor(/Creating/);
  await running.stop();
  const unfinished = /creating time_sleep\.slow\[\\?"sensitive-/;
  assert.match(await hides(["state", "list", "-json"]), unfinished);
  await hides([...APPLY, "-target=terraform_data.hold"]);
  assert.match(await hides(["output"]), unfinished);
  assert.match((await box.tufa(["state", "pull"])).stderr, unfinished);
});

test("after another tool's apply, the configuration says what to hide", async (t) => {
  const { box, hides } = await withUpstream(t);
  await box.tofu(APPLY);
  delete box.env.TF_VAR_key;
  for (const args of [["show"], ["state", "show", "terraform_data.use"], ["plan", "-destroy"]]) {
    const printed = await hides(args);
    assert.match(printed, /"public"/);
    assert.doesNotMatch(printed, /WALNUT/);
  }
  await hides(["output"]);
  await hides(["console"], { input: "terraform_data.use.output\n" });
  const [alias] = ALIASED.exec(await hides(["state", "list"]));
  assert.match(await hides(["plan", `-replace=${alias}`]), /1 to add, 0 to change, 1 to destroy/);
  assert.match(await hides(["state", "rm", "-dry-run", "terraform_data.keyed"]), /sensitive-/);

  await box.tofu([...APPLY, "-var=key=walnut-two"], { cwd: "up" });
  await hides(["show"]);
  assert.doesNotMatch(await hides(["plan", "-out=saved"]), /WALNUT/);
  assert.doesNotMatch(await hides(["apply", "saved"]), /WALNUT/);
});

test("what nonsensitive asks for is shown after another tool's apply, as is a key that no resource gave", async (t) => {
  const { box, shows } = await open(
    t,
    {
      "main.tf": `${KEY}
        resource "terraform_data" "hold" { input = [var.key, sensitive("hazel-nut")] }
        resource "terraform_data" "stage" {
          for_each = toset(["production"])
          input    = terraform_data.hold.id
        }
        output "asked" { value = nonsensitive(terraform_data.hold.input[1]) }`,
    },
    "production",
  );
  await box.tofu(APPLY);
  delete box.env.TF_VAR_key;
  assert.match(await shows(["output"]), /asked = "hazel-nut"/);
  assert.match(await shows(["state", "list"]), /stage\["production"\]/);
});

test("a state without marks goes by variables, schemas and expressions, and by what is left of a broken folder", async (t) => {
  const { box, hides } = await open(
    t,
    {
      "key.tf": KEY,
      "main.tf": `
        resource "random_password" "made" { length = 12 }
        resource "terraform_data" "use" { input = [var.key, random_password.made.result] }
        output "copy" { value = terraform_data.use.output }`,
    },
    "walnut-one",
  );
  await box.tufa(["init"]);
  await box.tufa(APPLY);
  const { tufa_secret_hints, ...state } = JSON.parse(box.read("terraform.tfstate"));
  for (const { instances } of state.resources) instances[0].sensitive_attributes = [];
  box.write({ "terraform.tfstate": JSON.stringify({ ...state, terraform_version: "1.5.7" }) });
  const hidden = /copy = \[\s+\(sensitive value\),\s+\(sensitive value\),/;
  assert.match(await hides(["output"], { env: { TF_VAR_key: undefined } }), hidden);
  const piped = await box.shell(`unset TF_VAR_key; mkfifo pipe; echo 'key = "x"' > pipe & tufa output -var-file=pipe`);
  assert.match(piped.stdout, hidden);

  box.write({ "main.tf": 'module "absent" { source = "./absent" }' });
  assert.match(await hides(["output"]), /^copy = /);
});

test("the copies of a secret's old value stay hidden when it changes", async (t) => {
  const { box, hides } = await open(
    t,
    {
      "main.tf": `${KEY}
        resource "terraform_data" "hold" { input = var.key }
        resource "terraform_data" "stale" {
          input = terraform_data.hold.output
          lifecycle { ignore_changes = [input] }
        }
        resource "terraform_data" "derived" { input = upper(terraform_data.hold.output) }`,
    },
    "walnut-one",
  );
  await box.tofu(APPLY);
  box.env.TF_VAR_key = "walnut-two";
  assert.doesNotMatch(await hides(APPLY), /WALNUT/);
  await hides(["show"]);
});

test("another state that cannot be read is asked for once, and is not asked for at all while there are hints", async (t) => {
  let requests = 0;
  let status = 200;
  const server = createServer((_request, response) => {
    requests++;
    response.writeHead(status).end('{"version":4,"serial":1,"outputs":{"zone":{"value":"public","type":"string"}}}');
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  const { box, hides } = await open(t, {
    "main.tf": `
      data "terraform_remote_state" "up" {
        backend = "http"
        config  = { address = "http://127.0.0.1:${server.address().port}/state" }
      }
      output "zone" { value = data.terraform_remote_state.up.outputs.zone }`,
  });
  await hides(APPLY);
  [requests, status] = [0, 503];
  assert.deepEqual([await hides(["output"]), requests], ['zone = "public"\n', 0]);
  const { tufa_secret_hints, ...state } = JSON.parse(box.read("terraform.tfstate"));
  box.write({ "terraform.tfstate": JSON.stringify(state) });
  assert.deepEqual([await hides(["output"]), requests], ['zone = "public"\n', 1]);
});

test("an old secret that ignore_changes keeps stays hidden", async (t) => {
  const { hides } = await open(t, {
    "main.tf": `${KEY}
      resource "terraform_data" "hold" { input = var.key }
      resource "terraform_data" "keep" {
        input = { key = terraform_data.hold.output, zone = "public" }
        lifecycle { ignore_changes = [input["key"]] }
      }`,
  });
  await hides(APPLY);
  for (const more of [[], [], ["-replace=terraform_data.hold"], ["-refresh-only"], []]) {
    await hides([...APPLY, "-var=key=walnut-2", ...more]);
    assert.match(await hides(["show"]), /"public"/);
  }
  await hides(["destroy", "-auto-approve", "-var=key=walnut-2"]);
});
