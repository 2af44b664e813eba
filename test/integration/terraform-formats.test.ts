// What other programs read from a run: each document is compared with the one that the folder's own tool writes.
import assert from "node:assert/strict";
import { type TestContext, test } from "node:test";
import { isDeepStrictEqual } from "node:util";
import { terraformProgram, tofuProgram } from "../support/programs.ts";
import { providerMirror } from "../support/providers.ts";
import { type Files, sandbox } from "../support/sandbox.ts";

/** A folder that terraform has initialized, and a way to run terraform in it. */
async function terraformsFolder(t: TestContext, files: Files) {
  const [box, program] = await Promise.all([sandbox(t, files), terraformProgram()]);
  const terraform = (args: string[]) => box.run(program, args);
  await terraform(["init"]);
  return { box, terraform };
}

const withOutput = (value: string) => `resource "null_resource" "a" {}\noutput "o" { value = "${value}" }\n`;

test("a state that Tufa writes differs from Terraform's only in what has changed", async (t) => {
  const { box, terraform } = await terraformsFolder(t, { "main.tf": withOutput("first") });
  await terraform(["apply", "-auto-approve"]);
  const current = box.read("terraform.tfstate");
  const beforeIdentities = current.replace("1.15.5", "1.9.8").replace(/,\s+"identity_schema_version": 0/, "");
  const withoutSerial = (text: string) => text.replace(/"serial": \d+/, "");
  assert.match(current, /"identity_schema_version": 0/);

  for (const theirs of [current, beforeIdentities]) {
    box.write({ "main.tf": withOutput("second"), "terraform.tfstate": theirs });
    await box.tufa(["apply", "-auto-approve"]);
    const ours = box.read("terraform.tfstate");
    assert.equal(withoutSerial(ours), withoutSerial(theirs).replace("first", "second"));
    assert.equal((await box.tufa(["state", "pull"])).stdout, ours);
  }
});

test("a new state has the version and the fields of the folder's tool", async (t) => {
  for (const [TUFA_DIALECT, version, identityVersion] of [
    ["terraform", "1.15.5", 0],
    ["opentofu", "1.11.5", undefined],
  ]) {
    const box = await sandbox(t, { "main.tf": 'resource "terraform_data" "a" {}' });
    await box.tufa(["apply", "-auto-approve"], { env: { TUFA_DIALECT } });
    const state = JSON.parse(box.read("terraform.tfstate"));
    assert.equal(state.terraform_version, version);
    assert.equal(state.resources[0].instances[0].identity_schema_version, identityVersion);
  }
});

const BUSY = {
  "main.tf": `
    ephemeral "random_password" "unused" { length = 4 }
    action "local_command" "greet" {
      config { command = "true" }
    }
    resource "terraform_data" "a" {
      lifecycle {
        action_trigger {
          events  = [after_create]
          actions = [action.local_command.greet]
        }
      }
    }
    removed {
      from = terraform_data.old
      lifecycle { destroy = false }
    }`,
  "terraform.tfstate": JSON.stringify({
    version: 4,
    terraform_version: "1.15.5",
    serial: 1,
    lineage: "x",
    resources: [
      {
        mode: "managed",
        type: "terraform_data",
        name: "old",
        provider: 'provider["terraform.io/builtin/terraform"]',
        instances: [{ schema_version: 0, attributes: { id: "1" } }],
      },
    ],
  }),
};

const eventsOf = ({ stdout }) =>
  stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

/** What a program can rely on in each event: all but prose, times and ids. Each tool warns and logs in its own way. */
function outline(events) {
  const varying = ["@message", "@timestamp", "elapsed_seconds", "id_value", "message", "tufa"];
  return events
    .filter(({ type }) => !["diagnostic", "log"].includes(type) && !type.startsWith("refresh_"))
    .map((event) => JSON.parse(JSON.stringify(event, (name, value) => (varying.includes(name) ? undefined : value))))
    .sort((a, b) => sortKey(a).localeCompare(sortKey(b)));
}

const sortKey = ({ type, hook, change }) => [type, hook?.action, change?.action].join();

test("the events and the JSON of a run are Terraform's", async (t) => {
  const { box, terraform } = await terraformsFolder(t, BUSY);
  const observe = async (run) => {
    box.write(BUSY);
    const version = JSON.parse((await run(["version", "-json"])).stdout).terraform_version;
    const planned = eventsOf(await run(["plan", "-json", "-out=saved"]));
    const { timestamp, ...plan } = JSON.parse((await run(["show", "-json", "saved"])).stdout);
    const applied = eventsOf(await run(["apply", "-json", "saved"]));
    const totals = [...planned, ...applied].filter(({ type }) => type === "change_summary");
    const applying = applied.filter(({ type }) => !type.startsWith("planned_"));
    return { version, plan, events: [planned, applying].map(outline), totals: totals.map((each) => each["@message"]) };
  };
  assert.deepEqual(await observe((args) => box.tufa(args)), await observe(terraform));
});

test("the events of init and test are Terraform's", async (t) => {
  const { box, terraform } = await terraformsFolder(t, {
    "main.tf": withOutput("x"),
    "a.tftest.hcl": 'run "first" {}\nrun "second" { command = plan }\n',
  });
  const [ours, theirs] = [await box.tufa(["init", "-json"]), await terraform(["init", "-json"])].map(eventsOf);
  const codes = (events) => events.filter(({ type }) => type === "init_output").map(({ message_code }) => message_code);
  assert.ok(codes(ours).includes("output_init_success_message"));
  assert.deepEqual(
    codes(ours).filter((code) => !codes(theirs).includes(code)),
    [],
  );

  const tested = [await box.tufa(["test", "-json"]), await terraform(["test", "-json"])];
  const isTimely = ({ test_run }) => !["running", "teardown"].includes(test_run?.progress);
  assert.deepEqual(...tested.map((result) => outline(eventsOf(result).filter(isTimely))));
});

test("providers schema gives actions, lists and identities where the folder's tool does", async (t) => {
  const { cliConfig } = await providerMirror(["hashicorp/aws/6.46.0"]);
  // The local provider has an action, which tofu leaves out.
  for (const [program, provider] of [
    [await terraformProgram(), "aws"],
    [await tofuProgram(), "local"],
  ]) {
    const box = await sandbox(t, { "main.tf": `provider "${provider}" {}` });
    box.env.TF_CLI_CONFIG_FILE = cliConfig;
    await box.run(program, ["init"]);
    const describe = async (tool: string) => JSON.parse((await box.run(tool, ["providers", "schema", "-json"])).stdout);
    // A failed deepEqual would spend minutes on a diff of 15 MB.
    assert.ok(isDeepStrictEqual(await describe("tufa"), await describe(program)), program);
  }
});
