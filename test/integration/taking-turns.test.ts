// A Terraform team in which one person has moved to Tufa: two checkouts, one lock file, one state in S3.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { CreateBucketCommand, GetObjectCommand, S3Client } from "@aws-sdk/client-s3";
import { startMoto } from "../support/backends/servers.ts";
import { terraformProgram } from "../support/programs.ts";
import { PLATFORM, providerDirectory } from "../support/providers.ts";
import { registrySandbox, requiring, zipOf } from "../support/registry.ts";

const PROVIDERS = { null: "3.3.0", random: "3.9.0" };

/** Written as the public registry's modules are: it names its providers without a host, and inherits them. */
const MODULE = {
  "versions.tf": `terraform {\n  required_version = ">= 1.5.7"\n}\n${requiring({ "hashicorp/random": ">= 3.0" })}`,
  "main.tf": `
    variable "create" { default = true }
    variable "settings" { type = object({ length = optional(number, 2), token = optional(string) }) }
    resource "random_pet" "this" {
      count  = var.create ? 1 : 0
      length = var.settings.length
      lifecycle { create_before_destroy = true }
    }
    resource "null_resource" "marker" {
      triggers = { name = try(random_pet.this[0].id, ""), has_settings = var.settings != null }
    }
    output "name" { value = try(random_pet.this[0].id, null) }`,
};

const call = (name: string, rest: string) =>
  `module "${name}" {\n source = "acme/name/random"\n version = "~> 1.0"\n ${rest}\n}\n`;
const SECRET = 'resource "random_password" "db" { length = 12 }\n';
const PAIR = call("site", 'for_each = toset(["a", "b"])\n settings = { token = random_password.db.result }');
const MOVED = 'moved {\n from = module.app\n to = module.site["a"]\n}\n';

const CHANGES = [
  ["terraform", SECRET + call("app", "settings = {}"), "3 added, 0 changed, 0 destroyed"],
  ["tufa", SECRET + PAIR + MOVED, "2 added, 1 changed, 0 destroyed"],
  ["terraform", SECRET + PAIR.replace("{ token", "{ length = 3, token"), "4 added, 0 changed, 4 destroyed"],
  ["tufa", `${SECRET + PAIR}output "names" { value = values(module.site)[*].name }`, "4 added, 0 changed, 4 destroyed"],
  ["tufa", `${SECRET}removed { from = module.site }`, "0 added, 0 changed, 4 destroyed"],
];

/** The fields that Tufa leaves for itself, and Terraform passes over. All the rest is as Terraform writes it. */
const OWN_NOTES = /,\n {2}"tufa_(secret_hints": \{[^}]*\}|ended_journal_id": "\w+")/g;

async function buildOf(type: string, builder: string): Promise<Uint8Array> {
  const folder = await providerDirectory(type);
  const files = readdirSync(folder).map((name) => [name, readFileSync(path.join(folder, name))]);
  return zipOf({ ...Object.fromEntries(files), "BUILT-BY": builder });
}

test("terraform and tufa take turns through five changes, and each finds nothing to do after the other", async (t) => {
  const [{ registry, box }, moto, terraform] = await Promise.all([registrySandbox(t), startMoto(), terraformProgram()]);
  t.after(() => moto.stop());
  const endpoint = `http://127.0.0.1:${moto.port}`;
  const credentials = { accessKeyId: "test", secretAccessKey: "test" };
  const s3 = new S3Client({ endpoint, region: "us-east-1", credentials, forcePathStyle: true });
  await s3.send(new CreateBucketCommand({ Bucket: "states" }));
  Object.assign(box.env, { AWS_ACCESS_KEY_ID: "test", AWS_SECRET_ACCESS_KEY: "test", AWS_ENDPOINT_URL: endpoint });

  // Terraform's builds are in a mirror that only terraform is given. Tufa finds OpenTofu's in a registry.
  registry.publishModule("acme/name/random", "1.2.0", MODULE);
  for (const [type, version] of Object.entries(PROVIDERS)) {
    const archive = `terraform-provider-${type}_${version}_${PLATFORM}.zip`;
    box.write({ [`../mirror/registry.terraform.io/hashicorp/${type}/${archive}`]: await buildOf(type, "terraform") });
    await registry.publishProvider(`hashicorp/${type}`, version, { [PLATFORM]: await buildOf(type, "opentofu") });
  }
  const services = (host: string, base: string) =>
    `host "${host}" {\n  services = {\n    "modules.v1" = "${base}/modules/"\n    "providers.v1" = "${base}/providers/"\n  }\n}\n`;
  const served = `https://${registry.host}`;
  const mirror = `provider_installation {\n  filesystem_mirror { path = "${box.path("../mirror")}" }\n}\n`;
  box.write({
    "../terraform.tfrc": services("registry.terraform.io", served) + mirror,
    "../tufa.tfrc": services("registry.opentofu.org", served) + services("registry.terraform.io", `${served}/unused`),
  });
  const run = (tool: string, ...args: string[]) => {
    const options = { cwd: tool, env: { TF_CLI_CONFIG_FILE: box.path(`../${tool}.tfrc`) } };
    return tool === "tufa" ? box.tufa(args, options) : box.run(terraform, args, options);
  };
  const settings = `terraform {
    required_version = "~> 1.15.0"
    backend "s3" {
      bucket         = "states"
      key            = "team.tfstate"
      region         = "us-east-1"
      use_path_style = true
      use_lockfile   = true
    }
  }
  ${requiring({ "hashicorp/null": "~> 3.3" })}`;
  const commit = (text: string) => box.write({ "terraform/main.tf": settings + text, "tufa/main.tf": settings + text });

  commit(CHANGES[0][1]);
  await run("terraform", "init");
  const lock = box.read("terraform/.terraform.lock.hcl");
  box.write({ "tufa/.terraform.lock.hcl": lock });
  for (const [tool, text, totals] of CHANGES) {
    commit(text);
    await Promise.all([run("terraform", "init"), run("tufa", "init")]);
    const { stdout } = await run(tool, "apply", "-auto-approve", "-no-color");
    assert.ok(stdout.includes(`Resources: ${totals}.`), stdout);
    await run(tool === "tufa" ? "terraform" : "tufa", "plan", "-detailed-exitcode");
    for (const checkout of ["terraform", "tufa"]) assert.equal(box.read(`${checkout}/.terraform.lock.hcl`), lock);
    const { Body } = await s3.send(new GetObjectCommand({ Bucket: "states", Key: "team.tfstate" }));
    const stored = (await Body.transformToString()).replace(OWN_NOTES, "");
    assert.doesNotMatch(stored, /opentofu|tufa/);
    assert.equal(stored, (await run("terraform", "state", "pull")).stdout.trimEnd().concat("\n"));
  }
  assert.ok(registry.requests.every((request) => !request.path.startsWith("/unused")));
});
