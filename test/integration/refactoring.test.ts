import assert from "node:assert/strict";
import { test } from "node:test";
import { sandbox } from "../support/sandbox.ts";

const data = (name, body = "") => `resource "terraform_data" "${name}" {\n${body}\n}\n`;
const call = (name, source, body = "") => `module "${name}" {\n source = "${source}"\n${body}\n}\n`;

async function applied(t, files) {
  const box = await sandbox(t, files);
  await box.shell("tufa init && tufa apply -auto-approve");
  return box;
}

async function actions(box, ...flags) {
  await box.tufa(["plan", "-out=plan", ...flags]);
  const { resource_changes: changes = [] } = JSON.parse((await box.tufa(["show", "-json", "plan"])).stdout);
  return changes
    .filter(({ change }) => change.actions[0] !== "no-op")
    .map(({ address, change }) => `${change.actions.join("+")} ${address}`);
}

/** The generated moves, as "FROM > TO". */
async function generated(box, files) {
  box.write(files);
  await box.shell("tufa init && tufa plan -generate-moves-out=moves.tf");
  const text = box.exists("moves.tf") ? box.read("moves.tf") : "";
  return [...text.matchAll(/from = (.*)\n +to += (.*)/g)].map(([, from, to]) =>
    `${from} > ${to}`.replaceAll("terraform_data.", ""),
  );
}

test("patterns select, exclude and replace, and a saved plan keeps what they matched", async (t) => {
  const box = await applied(t, {
    "app/main.tf": data("db") + data("web_a"),
    "main.tf":
      data("web_a", "count = 2") + data("webhook", 'for_each = toset(["*", "x"])') + call("app", "./app", "count = 2"),
  });
  const replaced = async (...flags) =>
    (await actions(box, ...flags)).map((line) => line.replace("delete+create ", "").replace("terraform_data.", ""));
  assert.deepEqual(await replaced("-replace=terraform_data.web_*"), ["web_a[0]", "web_a[1]"]);
  assert.match(
    (await box.tufa(["show", "plan"])).stdout,
    /The pattern terraform_data\.web_\* matched:\n {2}terraform_data\.web_a\[0\]/,
  );
  assert.deepEqual(await replaced('-replace=terraform_data.web*["*"]'), ['webhook["*"]']);
  const inModules = "-replace=module.a*[*].*.*";
  assert.deepEqual(await replaced(inModules, "-exclude=module.app[*].terraform_data.db"), [
    "module.app[0].web_a",
    "module.app[1].web_a",
  ]);
  assert.deepEqual(await replaced(inModules, "-target=module.*[1].terraform_data.d*"), ["module.app[1].db"]);
  await box.tufa(["apply", "plan"]);

  for (const flag of ["-target", "-exclude", "-replace"]) {
    const { stderr } = await box.tufa(["plan", `${flag}=terraform_data.wbe_*`], { status: 1 });
    assert.match(stderr, /terraform_data\.wbe_\* matches nothing/);
  }
  assert.match((await box.tufa(["plan", "-target=*"], { status: 1 })).stderr, /"\*" is not a valid pattern/);
});

test("patterns list, taint and forget, and one that matches nothing changes nothing", async (t) => {
  const box = await applied(t, { "main.tf": data("web_a", "count = 2") + data("web_b") + data("db") });
  const list = async (...patterns) =>
    (await box.tufa(["state", "list", ...patterns])).stdout.replaceAll("terraform_data.", "").trim().split("\n");
  assert.deepEqual(await list("*.web_*"), ["web_a[0]", "web_a[1]", "web_b"]);
  await box.tufa(["taint", "terraform_data.web_*"]);
  await box.tufa(["untaint", "terraform_data.web_a[*]"]);
  assert.deepEqual(await actions(box), ["delete+create terraform_data.web_b"]);
  await box.tufa(["state", "rm", "terraform_data.web_*", "terraform_data.nothing_*"], { status: 1 });
  await box.tufa(["state", "rm", "terraform_data.web_a[*]"]);
  assert.deepEqual(await list(), ["db", "web_b"]);
});

test("a wrapped module moves with one block, with members that only their place tells apart", async (t) => {
  const box = await applied(t, {
    "net/main.tf": data("vpc", 'input = "10.0.0.0/16"') + data("route", "count = 2\ninput = terraform_data.vpc.id"),
    "main.tf": call("net", "./net"),
  });
  const moves = await generated(box, {
    "wrapper/main.tf": call("vpc", "../net"),
    "main.tf": call("platform", "./wrapper"),
  });
  assert.deepEqual(moves, ["module.net > module.platform.module.vpc"]);
  assert.deepEqual(await actions(box), []);
});

test("instances whose arguments all come from other moved instances follow those", async (t) => {
  const box = await applied(t, {
    "main.tf":
      data("user", 'count = 2\ninput = ["bo", "ada"][count.index]') +
      data("key", "count = 2\ninput = terraform_data.user[count.index].id"),
  });
  const each = 'for_each = toset(["ada", "bo"])\n';
  const moves = await generated(box, {
    "main.tf": data("user", `${each}input = each.key`) + data("key", `${each}input = terraform_data.user[each.key].id`),
  });
  assert.deepEqual(moves, [
    'user[0] > user["bo"]',
    'user[1] > user["ada"]',
    'key[0] > key["bo"]',
    'key[1] > key["ada"]',
  ]);
  assert.deepEqual(await actions(box), []);
});

test("look-alikes, changed objects and those made from something new get no block", async (t) => {
  const same = (name) => data(name, 'input = "same"');
  const list = (name) => data(name, "count = 2\ninput = count.index");
  const box = await applied(t, {
    "main.tf": same("a") + same("b") + data("c", 'input = "c"') + data("d", "input = terraform_data.c.id") + list("e"),
  });
  const next =
    same("x") + same("y") + data("new", 'input = "other"') + data("z", "input = terraform_data.new.id") + list("w");
  assert.deepEqual(await generated(box, { "main.tf": next }), ["e > w"]);
  assert.match((await box.tufa(["plan", "-generate-moves-out=moves.tf"], { status: 1 })).stderr, /never overwritten/);
});

test("a program is told the movedFrom to write, and nothing moves unasked", async (t) => {
  const declare = (name) => `import { defineModule } from "tufa";
    export default defineModule({
      providers: { random: { source: "hashicorp/random" } },
      run: ({ providers: { random } }) => void random.resource("random_pet", "${name}", { length: 3 }),
    });`;
  const box = await applied(t, { "main.tufa.ts": declare("old") });
  box.write({ "main.tufa.ts": declare("new") });
  const { stdout, stderr } = await box.tufa(["plan"]);
  assert.match(stdout + stderr, /random_pet\.new: \{ movedFrom: "random_pet\.old" \}/);
  assert.match(stdout, /1 to add, 0 to change, 1 to destroy/);
});
