import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { sandbox } from "../support/sandbox.ts";

const output = (expression) => ({ "main.tf": `output "o" { value = ${expression} }` });
const doubled = (first, next) => {
  const locals = Array.from({ length: 40 }, (_, index) => `v${index + 1} = ${next(`local.v${index}`)}`);
  return { "main.tf": `locals {\nv0 = ${first}\n${locals.join("\n")}\n}` };
};

const PAST_A_LIMIT = {
  "nesting depth of blocks": output(`${"(".repeat(200_000)}1${")".repeat(200_000)}`),
  "size in bytes": { "main.tf": Buffer.alloc(65 * 2 ** 20, " ") },
  "instances of all resources": { "main.tf": 'resource "terraform_data" "a" { count = 1e9 }' },
  "decimal exponent": output(`"\${1e999999999}x"`),
  "elements that one function call": output("setproduct(range(1000), range(1000), range(1000))"),
  "templates rendered": { ...output('templatefile("t", {})'), t: `\${templatefile("t", {})}` },
  "characters in one string": doubled('"x"', (last) => `"\${${last}}\${${last}}"`),
  "elements in one value": doubled("1", (last) => `[${last}, ${last}]`),
};

async function refusal(box, args = ["plan"], options = {}) {
  const { stdout, stderr } = await box.tufa(args, { status: 1, ...options });
  return (stdout + stderr).replace(/\s+/g, " ");
}

describe("input past a limit", () => {
  for (const [limit, files] of Object.entries(PAST_A_LIMIT)) {
    it(`names the limit on ${limit}`, async (t) => {
      assert.match(await refusal(await sandbox(t, files)), new RegExp(`Limit exceeded.*The limit on .*${limit}`));
    });
  }

  it("counts instances across modules, and says so once", async (t) => {
    const box = await sandbox(t, {
      "main.tf": 'module "m" {\nsource = "./m"\ncount = 3\n}',
      "m/main.tf": 'resource "terraform_data" "a" { count = 100000 }',
    });
    await box.tufa(["init"]);
    assert.equal((await refusal(box)).match(/The limit on the instances/g).length, 1);
  });

  it("counts module calls that double at each depth", async (t) => {
    const calls = (depth) => ["a", "b"].map((name) => `module "${name}" { source = "../${depth + 1}" }`).join("\n");
    const folders = Array.from({ length: 30 }, (_, depth) => [`${depth}/main.tf`, calls(depth)]);
    const box = await sandbox(t, Object.fromEntries(folders));
    assert.match(await refusal(box, ["-chdir=0", "init"]), /The limit on the module calls/);
  });
});

describe("a secret in an error", () => {
  const SECRET = "hunter2";
  const PASSWORD = 'variable "password" { sensitive = true }\n';
  const TOO_SHORT = `variable "password" {
    sensitive = true
    validation {
      condition     = length(var.password) > 20
      error_message = "\${var.password} is too short."
    }
  }`;
  const assertHidden = async (box, wanted) => {
    const text = await refusal(box, ["plan"], { env: { TF_LOG: "trace" } });
    assert.match(text, wanted);
    assert.doesNotMatch(text, new RegExp(SECRET));
  };

  it("is not shown with the line of the variable file that fails a validation", async (t) => {
    const box = await sandbox(t, { "main.tf": TOO_SHORT, "terraform.tfvars": `password = "${SECRET}"` });
    await assertHidden(box, /given on terraform.tfvars line 1/);
  });

  it("is not shown with the module argument that fails a validation", async (t) => {
    const call = `module "m" {\nsource = "./m"\npassword = "${SECRET}"\n}`;
    const box = await sandbox(t, { "main.tf": call, "m/main.tf": TOO_SHORT });
    await box.tufa(["init"]);
    await assertHidden(box, /given on main.tf line 3/);
  });

  it("is not shown for sharing a line with another variable's mistake", async (t) => {
    const box = await sandbox(t, {
      "main.tf": `${PASSWORD}variable "size" { type = number }`,
      "terraform.tfvars.json": JSON.stringify({ password: SECRET, size: "large", other: SECRET }),
    });
    await assertHidden(box, /"size":"large"/);
  });

  it("is not quoted by an operation that fails on it", async (t) => {
    const failing = [
      "tonumber(S)",
      "file(S)",
      "jsondecode(S)",
      'yamldecode(format("[%s", S))',
      "cidrhost(S, 1)",
      'regex(format("(%s", S), "a")',
      'formatdate("YYYY", S)',
      "lookup({}, S)",
      "{ a = 1 }[S]",
      "{ for k in [S, S] : k => 1 }",
      "[for k in sensitive([nonsensitive(S)]) : tonumber(k)]",
      "[for k, v in { (S) = 1 } : { a = 1 }[k]]",
      "{ (S) = 1 }.hunter",
      'templatestring(format("$${%s}", S), {})',
      'templatestring("$${tonumber(v)}", { v = S })',
      'templatefile("t", { v = S })',
      "convert({ (S) = [] }, map(string))",
      "provider::terraform::decode_tfvars(S)",
    ];
    const locals = failing.map((expression, index) => `v${index} = ${expression.replace(/\bS\b/g, "var.password")}`);
    const box = await sandbox(t, {
      "main.tf": `${PASSWORD}locals {\n${locals.join("\n")}\n}`,
      "versions.tf":
        'terraform {\nrequired_providers {\nterraform = { source = "terraform.io/builtin/terraform" }\n}\n}',
      "terraform.tfvars": `password = "${SECRET}"`,
      t: `\${tonumber(v)}`,
    });
    await assertHidden(box, new RegExp(`(Error: .*?){${failing.length}}`));
  });
});
