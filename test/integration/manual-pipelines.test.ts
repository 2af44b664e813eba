// Runs the commands of docs/pipelines.md as each service would, every job in a fresh checkout.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { parse } from "yaml";
import { pinnedProgram } from "../support/programs.ts";
import { sandbox } from "../support/sandbox.ts";

const PAGE = readFileSync(new URL("../../docs/pipelines.md", import.meta.url), "utf8");
const [GITHUB, GITLAB, POLICY] = [...PAGE.matchAll(/^```\w+\n(.*?)^```/gms)].map(([, body]) => body);

const CONFIG = `
terraform {
  backend "local" { path = "../shared.tfstate" }
}
resource "local_file" "key" {
  filename = "../key.txt"
  content  = "key"
}
resource "terraform_data" "server" { triggers_replace = local_file.key.id }`;

async function repository(t) {
  const box = await sandbox(t, { "origin/main.tf": CONFIG });
  box.addCommand("npm", ["true"]);
  box.addCommand("npx", ["env"]);
  await box.tufa(["init"], { cwd: "origin" });
  let jobs = 0;
  /** Runs the scripts in a new checkout that has these files too, and gives its folder. */
  async function runJob(scripts, variables, { artifacts = {}, statuses = [] } = {}) {
    const cwd = `job-${++jobs}`;
    const files = { "main.tf": CONFIG, ".terraform.lock.hcl": box.read("origin/.terraform.lock.hcl"), ...artifacts };
    for (const [name, content] of Object.entries(files)) box.write({ [`${cwd}/${name}`]: content });
    const placed = Object.entries(variables).map(([name, value]) => {
      return [name, value.replace(/\$CI_PROJECT_DIR|\$\{\{ github.workspace \}\}/, box.path(cwd))];
    });
    for (const [index, script] of scripts.entries()) {
      await box.shell(`set -e\n${script}`, { cwd, env: Object.fromEntries(placed), status: statuses[index] ?? 0 });
    }
    return cwd;
  }
  return { box, runJob, savedPlan: (job) => ({ tfplan: readFileSync(box.path(`${job}/tfplan`)) }) };
}

test("actionlint accepts the GitHub workflow", async (t) => {
  const box = await sandbox(t, { "tufa.yml": GITHUB });
  const { stdout } = await box.run(await pinnedProgram("actionlint", "actionlint=1.7.12"), ["tufa.yml"]);
  assert.equal(stdout, "");
});

test("the GitHub workflow comments, applies the saved plan and finds drift", async (t) => {
  const { box, runJob, savedPlan } = await repository(t);
  const { env, jobs } = parse(GITHUB);
  const steps = (job, ...names) => names.map((name) => jobs[job].steps.find((step) => step.name === name).run);
  box.addCommand("gh", ["sh", "-c", 'echo "$1 $2 $3" > posted && cat "$5" >> posted', "gh"]);
  const variables = { ...env, GITHUB_STEP_SUMMARY: "summary", NUMBER: "7" };

  const plan = await runJob(steps("plan", "Install", "Plan", "Write the review", "Comment"), variables);
  assert.match(box.read(`${plan}/posted`), /^pr comment 7\n### Plan: 2 to add/);
  await runJob(steps("apply", "Install", "Apply"), variables, { artifacts: savedPlan(plan) });
  assert.equal(box.read("key.txt"), "key");

  rmSync(box.path("key.txt"));
  const nightly = steps("plan", "Install", "Look for drift", "Write the review");
  const drift = await runJob([...nightly, POLICY], variables, { statuses: [0, 2, 0, 1] });
  assert.match(box.read(`${drift}/summary`), /`terraform_data.server`: .* \(deleted outside Tufa\)/);
  await box.shell(POLICY, { cwd: plan });
});

test("the GitLab pipeline comments, applies the saved plan and finds drift", async (t) => {
  const { box, runJob, savedPlan } = await repository(t);
  const notes = [];
  const server = createServer(async (request, response) => {
    notes.push([request.url, request.headers["private-token"], new URLSearchParams(await text(request)).get("body")]);
    response.writeHead(201).end("{}");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  const pipeline = parse(GITLAB);
  const script = (job) => [[...pipeline.default.before_script, ...pipeline[job].script].join("\n")];
  const api = { CI_API_V4_URL: `http://127.0.0.1:${server.address().port}`, COMMENT_TOKEN: "token" };
  const variables = { ...pipeline.variables, ...api, CI_PROJECT_ID: "3", CI_MERGE_REQUEST_IID: "7" };

  const review = await runJob(script("review"), variables);
  assert.deepEqual(notes, [["/projects/3/merge_requests/7/notes", "token", box.read(`${review}/plan.md`)]]);
  const plan = await runJob(script("plan"), variables);
  await runJob(script("apply"), variables, { artifacts: savedPlan(plan) });
  await runJob(script("drift"), variables);
  rmSync(box.path("key.txt"));
  await runJob(script("drift"), variables, { statuses: [2] });
});
