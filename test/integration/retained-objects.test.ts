// `lifecycle { destroy = false }`, as the manual of OpenTofu 1.12 describes it.
import assert from "node:assert/strict";
import { type TestContext, test } from "node:test";
import { sandbox } from "../support/sandbox.ts";

const files = (lifecycle: string, names = '["a"]', suffix = "txt") => ({
  "main.tf": `
    resource "local_file" "f" {
      for_each = toset(${names})
      filename = "\${each.key}.${suffix}"
      content  = "x"
      lifecycle {\n${lifecycle}\n}
    }`,
});
const KEPT = "destroy = false";
const APPLY = ["apply", "-auto-approve"];

async function applied(t: TestContext, config) {
  const box = await sandbox(t, config);
  await box.shell("tufa init && tufa apply -auto-approve");
  return box;
}

test("a replacement forgets the old object, from a saved plan too, and prevent_destroy has no say", async (t) => {
  for (const more of ["prevent_destroy = true", "create_before_destroy = true"]) {
    const box = await applied(t, files(KEPT));
    box.write(files(`${KEPT}\n${more}`, '["a"]', "md"));
    assert.match((await box.tufa(["plan", "-out=saved"])).stdout, /1 to add, 0 to change, 0 to destroy, 1 to forget/);
    await box.tufa(["apply", "saved"]);
    assert.ok(box.exists("a.txt") && box.exists("a.md"));
    await box.tufa(["plan", "-detailed-exitcode"]);
  }
});

test("state remembers it, also after an apply that changed nothing else", async (t) => {
  const box = await applied(t, files("", '["a", "b"]'));
  box.write(files(KEPT, '["a", "b"]'));
  await box.tufa(APPLY);
  box.write(files("", '["a"]'));
  assert.match((await box.tufa(APPLY)).stdout, /had destroy = false when it was last applied/);
  assert.ok(box.exists("b.txt"));

  // That apply took the mark off the instance that stayed.
  box.write({ "main.tf": "" });
  await box.tufa(APPLY);
  assert.equal(box.exists("a.txt"), false);
});

test("an object whose block is gone is forgotten, unless a removed block says to destroy it", async (t) => {
  const box = await applied(t, files(KEPT));
  box.write({ "main.tf": "" });
  assert.match((await box.tufa(["plan"])).stdout, /0 to destroy, 1 to forget/);
  box.write({ "main.tf": "removed {\n from = local_file.f\n lifecycle { destroy = true }\n}" });
  await box.tufa(APPLY);
  assert.equal(box.exists("a.txt"), false);
});

test("a destroy that leaves objects running fails, unless -suppress-forget-errors accepts that", async (t) => {
  const box = await applied(t, files(KEPT));
  const { stdout, stderr } = await box.tufa(["destroy", "-auto-approve"], { status: 1 });
  assert.match(stderr, /left behind[\s\S]*local_file.f\["a"\]/);
  assert.doesNotMatch(stdout, /incomplete/);
  assert.ok(box.exists("a.txt"));
  assert.equal((await box.tufa(["state", "list"])).stdout, "");

  await box.tufa(APPLY);
  await box.tufa(["destroy", "-auto-approve", "-suppress-forget-errors"]);
  assert.ok(box.exists("a.txt"));
});
