// Finding and importing what exists already, with the real AWS provider and a local moto server.
import assert from "node:assert/strict";
import { test } from "node:test";
import { startMoto } from "../support/backends/servers.ts";
import { providerMirror } from "../support/providers.ts";
import { unwrapped } from "../support/registry.ts";
import { sandbox } from "../support/sandbox.ts";

test("query, import by identity and generated configuration", async (t) => {
  const [box, moto, { cliConfig }] = await Promise.all([
    sandbox(t),
    startMoto(),
    providerMirror(["hashicorp/aws/6.46.0"]),
  ]);
  t.after(() => moto.stop());
  const endpoint = `http://127.0.0.1:${moto.port}`;
  const account = { AWS_ACCESS_KEY_ID: "test", AWS_SECRET_ACCESS_KEY: "test", AWS_REGION: "us-east-1" };
  Object.assign(box.env, account, {
    AWS_ENDPOINT_URL: endpoint,
    TF_CLI_CONFIG_FILE: cliConfig,
    TUFA_DIALECT: "terraform",
  });
  const policy = JSON.stringify({ Version: "2012-10-17", Statement: [] });
  for (const RoleName of ["one", "two", "three"]) {
    const body = new URLSearchParams({
      Action: "CreateRole",
      Version: "2010-05-08",
      RoleName,
      AssumeRolePolicyDocument: policy,
    });
    const authorization = "AWS4-HMAC-SHA256 Credential=test/20260101/us-east-1/iam/aws4_request";
    assert.ok((await fetch(endpoint, { method: "POST", body, headers: { authorization } })).ok);
  }
  box.write({
    "main.tf": 'provider "aws" {}',
    "roles.tfquery.hcl": `
      variable "most" { default = 100 }
      list "aws_iam_role" "some" {
        provider = aws
        limit    = var.most
      }
      list "aws_vpc" "per_role" {
        provider = aws
        for_each = toset(list.aws_iam_role.some.data[*].identity.name)
        config { region = "us-east-2" }
      }`,
  });
  await box.tufa(["init"]);

  const { stdout } = await box.tufa(["query", "-var=most=2", "-generate-config-out=found.tf", "-json-into=events"]);
  assert.match(stdout, /^list.aws_iam_role.some +account_id=123456789012,name=(\w+) +\1$/m);
  assert.match(stdout, /list.aws_vpc.per_role\["\w+"\] found nothing/);
  assert.equal(box.read("events").match(/"type":"list_resource_found"/g).length, 2);
  assert.equal(box.exists("terraform.tfstate"), false);

  const importing = (identity: string) => `import {\n to = aws_iam_role.third\n identity = ${identity}\n}\n`;
  box.write({ "third.tf": importing('{ nme = "three" }') });
  const misspelt = await box.tufa(["plan", "-generate-config-out=third-body.tf"], { status: 1 });
  assert.match(unwrapped(misspelt.stderr), /has no attribute "nme". Did you mean "name"/);

  box.write({ "third.tf": importing('{ name = "three" }') });
  await box.tufa(["plan", "-generate-config-out=third-body.tf"]);
  assert.match((await box.tufa(["plan", "-out=saved"])).stdout, /3 to import, 0 to add, 0 to change, 0 to destroy/);
  const [{ change }] = JSON.parse((await box.tufa(["show", "-json", "saved"])).stdout).resource_changes;
  assert.deepEqual(change.importing, { identity: { account_id: "123456789012", name: change.after.name } });
  assert.deepEqual(change.after_identity, change.importing.identity);
});

test("an error in generated configuration points into the generated file", async (t) => {
  const importing = (type: string, id: string) => `import {\n to = ${type}.a\n id = "${id}"\n}\n`;
  // The provider imports a negative number of years, which it refuses as an argument.
  const box = await sandbox(t, {
    "main.tf": importing("random_id", "AAAA") + importing("time_rotating", "2200-01-01T00:00:00Z,-1,0,1,2,0"),
  });
  await box.tufa(["init"]);
  const { stderr } = await box.tufa(["plan", "-generate-config-out=new.tf"], { status: 1 });
  const [, line, source] = /on new.tf line (\d+).*\n +\d+: (.*)/.exec(stderr);
  assert.equal(box.read("new.tf").split("\n")[line - 1], source);
});

test("init installs the providers that only a query file names, and overlooks a broken one", async (t) => {
  const box = await sandbox(t, { "main.tf": "", "a.tfquery.hcl": "list {" });
  await box.tufa(["init"]);
  box.write({ "a.tfquery.hcl": 'provider "random" {}\nlist "time_static" "a" { provider = time }' });
  await box.tufa(["init"]);
  assert.match(box.read(".terraform.lock.hcl"), /hashicorp\/random[\s\S]*hashicorp\/time/);
});
