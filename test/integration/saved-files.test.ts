// Files as PowerShell and spreadsheets save them.
import assert from "node:assert/strict";
import { test } from "node:test";
import { unwrapped } from "../support/registry.ts";
import { sandbox } from "../support/sandbox.ts";

const utf16 = (text) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, "utf16le");

test("configuration, variable, backend and state files work in UTF-16", async (t) => {
  const box = await sandbox(t, {
    "main.tf": utf16('terraform {\n  backend "local" {}\n}\nvariable "city" {}\nvariable "size" {}\n'),
    "output.tf.json": utf16('{ "output": { "both": { "value": "${var.city} ${var.size}" } } }'),
    "terraform.tfvars": utf16('city = "Malmö"\n'),
    "big-endian.auto.tfvars.json": utf16('{ "size": 3 }').swap16(),
    "dev.tfbackend": utf16('path = "dev.tfstate"\n'),
  });
  await box.tufa(["init", "-backend-config=dev.tfbackend"]);
  await box.tufa(["apply", "-auto-approve"]);
  const pulled = utf16((await box.tufa(["state", "pull"])).stdout);
  box.write({ "dev.tfstate": pulled, "saved.json": pulled });
  assert.equal((await box.tufa(["output", "-raw", "both"])).stdout, "Malmö 3");

  await box.shell("rm dev.tfstate*");
  await box.tufa(["state", "push", "saved.json"]);
  assert.equal(JSON.parse(box.read("dev.tfstate")).outputs.both.value, "Malmö 3");
  await box.tufa(["fmt", "terraform.tfvars"]);
  assert.match(box.read("terraform.tfvars"), /^city = "Malmö"/);
});

test("CSV that would read as no rows, or as one column, is an error that names the cause", async (t) => {
  const cases = [
    ['csvdecode("name,port\\rweb,80\\r")', /carriage return/],
    ['csvdecode("name,port\\rweb,80\\n")', /carriage return/],
    ['csvdecode("name;port\\nweb;80")[0].name', /split by semicolons/],
    ['csvdecode("name\\tport\\nweb\\t80")[0]["port"]', /split by tabs/],
    ['csvdecode("\\ufeffname,port\\nweb,80")[0].name', /after a byte order mark/],
    ['lookup(csvdecode("name;port\\nweb;80")[0], "port")', /split by semicolons/],
    ['csvdecode("\\"name\\";\\"port\\"\\nweb;80")', /split by semicolons/],
  ];
  const outputs = cases.map(([expression], index) => `output "o${index}" { value = ${expression} }\n`);
  const quoted = 'output "fine" { value = csvdecode("a\\r\\n\\"x\\ry\\"\\r\\n")[0].a }';
  const box = await sandbox(t, { "main.tf": outputs.join("") + quoted });
  const errors = unwrapped((await box.tufa(["validate"], { status: 1 })).stderr)
    .split("Error:")
    .slice(1);
  assert.equal(errors.length, cases.length);
  for (const [index, [, cause]] of cases.entries())
    assert.match(
      errors.find((text) => text.includes(`"o${index}"`)),
      cause,
    );
});
