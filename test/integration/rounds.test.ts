import assert from "node:assert/strict";
import { test } from "node:test";
import { startKubernetes } from "../support/backends/servers.ts";
import { providerMirror } from "../support/providers.ts";
import { sandbox } from "../support/sandbox.ts";

const LEVELS = `
  resource "terraform_data" "seed" {}
  resource "terraform_data" "second" { for_each = toset([terraform_data.seed.id]) }
  resource "terraform_data" "third" { for_each = toset([for each in terraform_data.second : each.id]) }
  output "made" { value = length(terraform_data.third) }`;
const held = async (box) => (await box.tufa(["state", "list"])).stdout.trim().split("\n").length;

test("an apply asks for each round, and a no leaves a state that OpenTofu can go on from", async (t) => {
  const box = await sandbox(t, { "main.tf": LEVELS });
  const { stdout } = await box.tufa(["apply", "-allow-deferral"], { input: "yes\nyes\nno\n", status: 1 });
  assert.match(stdout, /Deferred to a later round:\n {2}terraform_data\.second waits for terraform_data\.seed\.id/);
  assert.equal(await held(box), 2);
  assert.match((await box.tofu(["plan", "-no-color"])).stdout, /1 to add, 0 to change, 0 to destroy/);
});

test("the totals cover all rounds, and -replace acts once", async (t) => {
  const box = await sandbox(t, { "main.tf": LEVELS });
  const apply = async (...flags) => (await box.tufa(["apply", "-auto-approve", "-allow-deferral", ...flags])).stdout;
  assert.match(await apply(), /Resources: 3 added, 0 changed, 0 destroyed.*made = 1/s);
  assert.match(await apply("-replace=terraform_data.seed"), /Resources: 3 added, 0 changed, 3 destroyed/);
});

test("a saved plan is one round, and says so", async (t) => {
  const box = await sandbox(t, { "main.tf": LEVELS });
  await box.tufa(["plan", "-allow-deferral", "-out=plan", "-detailed-exitcode"], { status: 2 });
  const { complete, deferred_changes: deferred } = JSON.parse((await box.tufa(["show", "-json", "plan"])).stdout);
  assert.equal(complete, false);
  assert.deepEqual(
    deferred.map(({ reason, resource_change: { address } }) => `${address} ${reason}`),
    ["terraform_data.second[*] instance_count_unknown", "terraform_data.third deferred_prereq"],
  );
  assert.match((await box.tufa(["apply", "plan"])).stdout, /Some changes were deferred/);
  assert.equal(await held(box), 1);
});

test("one command makes a cluster's address, a custom resource definition and an object of that kind", async (t) => {
  const cluster = await startKubernetes();
  t.after(() => cluster.stop());
  const box = await sandbox(t, {
    "main.tf": `
      resource "terraform_data" "cluster" { input = "https://127.0.0.1:${cluster.port}" }
      provider "kubernetes" {
        host     = terraform_data.cluster.output
        token    = terraform_data.cluster.id != "" ? "admin" : null
        insecure = terraform_data.cluster.id != ""
      }
      # With a part of its arguments known, the provider fails where it should defer.
      provider "kubernetes" {
        alias    = "partly_known"
        host     = terraform_data.cluster.output
        token    = "admin"
        insecure = true
      }
      resource "kubernetes_namespace_v1" "app" {
        provider = kubernetes.partly_known
        metadata { name = "app" }
      }
      resource "kubernetes_manifest" "kind" {
        manifest = {
          apiVersion = "apiextensions.k8s.io/v1"
          kind       = "CustomResourceDefinition"
          metadata   = { name = "widgets.example.test" }
          spec = {
            group    = "example.test"
            scope    = "Namespaced"
            names    = { plural = "widgets", kind = "Widget" }
            versions = [{ name = "v1", served = true, storage = true, schema = { openAPIV3Schema = { type = "object" } } }]
          }
        }
        wait {
          condition {
            type   = "Established"
            status = "True"
          }
        }
      }
      resource "kubernetes_manifest" "widget" {
        manifest   = { apiVersion = "example.test/v1", kind = "Widget", metadata = { name = "one", namespace = kubernetes_namespace_v1.app.id } }
        depends_on = [kubernetes_manifest.kind]
      }`,
  });
  box.env.TF_CLI_CONFIG_FILE = (await providerMirror(["hashicorp/kubernetes/3.1.0"])).cliConfig;
  await box.tufa(["init"]);
  const { stdout } = await box.tufa(["apply", "-auto-approve", "-allow-deferral"]);
  assert.match(
    stdout,
    /kubernetes_manifest\.kind waits for the unknown arguments of its provider, which come from terraform_data\.cluster/,
  );
  assert.match(stdout, /Resources: 4 added/);
  await box.tufa(["plan", "-detailed-exitcode"]);
});
