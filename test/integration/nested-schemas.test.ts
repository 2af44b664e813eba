// Runs Tufa and OpenTofu side by side on one served provider, for what the published test providers lack.
import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { gunzipSync } from "node:zlib";
import { sandbox } from "../support/sandbox.ts";

const LAB = fileURLToPath(new URL("../fixtures/providers/lab.provider.ts", import.meta.url));
const SECRET = "correct-horse";

const server = (name, body) => `resource "lab_server" "${name}" {\nname = "${name}"\n${body}\n}\n`;
const variable = 'variable "secret" {\ntype = string\nephemeral = true\n}\n';

const FIRST = server(
  "a",
  `password = var.secret
  extra = { list = tolist(["x"]) }
  login = { user = "root", key = "k1", pin = var.secret }
  disks = [{ gb = 10 }, { gb = 20 }]
  users = { ann = { admin = true, token = "t" }, bob = {} }
  mounts = [{ at = "/a" }, { at = "/b", mode = "ro" }]
  rule { port = 80 }
  rule { port = 443 }
  step { run = "boot" }
  image { name = "v1" }`,
);
const CHANGED = server(
  "a",
  `password = var.secret
  size = 2
  login = { user = "admin", key = "k2" }
  disks = [{ gb = 10 }, { gb = 30 }, { gb = 5 }]
  users = { ann = { token = "u" }, cy = {} }
  mounts = [{ at = "/a" }, { at = "/c" }]
  rule { port = 80 }
  rule { port = 8080 }
  step { run = "boot" }
  step { run = "warm" }
  image { name = "v1" }`,
);
const UNKNOWN = server(
  "b",
  `disks = [for disk in lab_server.a.disks : { gb = length(disk.device) }]
  users = lab_server.a.disks[0].device == "" ? null : { ann = {} }
  dynamic "rule" {
    for_each = toset(lab_server.a.disks[*].device)
    content { port = 1 }
  }`,
);
const IMPORT = 'import {\nto = lab_server.c\nid = "north-c"\n}\n';

/** Each step is a configuration, and the exit status of applying it. */
const STORIES = {
  "nested attributes and blocks are created, kept, changed, replaced and destroyed": [
    [FIRST, 0],
    [FIRST, 0],
    [CHANGED + UNKNOWN, 0],
    [server("a", 'image { name = "v2" }') + server("c", "") + IMPORT, 0],
    ["", 0],
  ],
  "a create, an update and a delete fail part of the way": [
    [server("a", 'fail = "after"\npassword = var.secret\nrule { port = 1 }') + server("b", 'fail = "before"'), 1],
    [server("a", "") + server("b", 'fail = "delete"'), 0],
    [server("a", 'fail = "update"\nsize = 3\npassword = var.secret'), 1],
  ],
};

function listing(text) {
  const body = /^ {2}# .*^Plan: .*?$/ms.exec(text)?.[0] ?? /^No changes\./m.exec(text)?.[0];
  // Inside a nested attribute that changes, OpenTofu lists a write-only one in some runs and not in others.
  return body?.replace(/^ +~ pin += \(write-only attribute\)\n/gm, "") ?? assert.fail(text);
}

async function observe(box, tool, env, status) {
  const run = (args, options = {}) => box[tool](args, { cwd: tool, env, ...options });
  const planned = await run(["plan", "-no-color", "-out=saved"]);
  const { resource_changes, resource_drift, planned_values } = JSON.parse(
    (await run(["show", "-json", "saved"])).stdout,
  );
  await run(["apply", "saved"], { status });
  const { resources } = JSON.parse(box.read(`${tool}/terraform.tfstate`));
  // OpenTofu writes these in no fixed order.
  for (const instance of resources.flatMap((resource) => resource.instances)) {
    instance.sensitive_attributes = instance.sensitive_attributes.map((path) => JSON.stringify(path)).sort();
  }
  return { resource_changes, resource_drift, planned_values, resources, listing: listing(planned.stdout) };
}

function assertNoSecret(box) {
  for (const name of readdirSync(box.path("tufa"), { recursive: true })) {
    if (!statSync(box.path(`tufa/${name}`)).isFile()) continue;
    const content = readFileSync(box.path(`tufa/${name}`));
    const text = name === "saved" ? gunzipSync(content).toString() : content.toString();
    // A saved plan holds its values in base64.
    const values = [...text.matchAll(/"data":"([^"]*)"/g)].map(([, data]) => Buffer.from(data, "base64").toString());
    for (const part of [text, ...values]) assert.ok(!part.includes(SECRET), `${name} holds a write-only value`);
  }
}

for (const [title, steps] of Object.entries(STORIES)) {
  test(`as in OpenTofu, ${title}`, async (t) => {
    const box = await sandbox(t);
    const [, reattach] = await box
      .start("tufa", ["providers", "serve", LAB])
      .waitFor(/^TF_REATTACH_PROVIDERS='(.*)'$/m);
    const env = { TF_REATTACH_PROVIDERS: reattach, TF_VAR_secret: SECRET, TF_LOG: "trace", TF_LOG_PATH: "log" };
    for (const [configuration, status] of steps) {
      box.write({ "tufa/main.tf": variable + configuration, "tofu/main.tf": variable + configuration });
      const expected = await observe(box, "tofu", env, status);
      assert.deepEqual(await observe(box, "tufa", env, status), expected);
      assertNoSecret(box);
    }
    assert.equal(box.read("lab.log").match(/create north-a password:13/g).length, 2);
  });
}
