import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { chmodSync, statSync } from "node:fs";
import { it, type TestContext } from "node:test";
import { HCP, HcpTerraform } from "../support/backends/stand-ins/hcp.ts";
import { startStandIn } from "../support/backends/stand-ins/stand-in.ts";
import { tofuProgram } from "../support/programs.ts";
import { sandbox } from "../support/sandbox.ts";

const FILE = "../home/.terraform.d/credentials.tfrc.json";
const LOGIN = ["login", HCP.hostname];

async function setUp(t: TestContext) {
  const hcp = new HcpTerraform();
  const standIn = await startStandIn(hcp.services);
  t.after(standIn.stop);
  const box = await sandbox(t, {
    "main.tf.json": JSON.stringify({ terraform: { cloud: { ...HCP, workspaces: { name: "a" } } } }),
  });
  Object.assign(box.env, standIn.env(), { TF_CLI_CONFIG_FILE: "" });
  box.addCommand("xdg-open", ["true"]);
  return { hcp, standIn, box };
}

it("saves a pasted token where OpenTofu finds it, and forgets only that one", async (t) => {
  const { box } = await setUp(t);
  const others = { note: "kept", credentials: { "other.test": { token: "theirs" } } };
  box.write({ [FILE]: `\ufeff${JSON.stringify(others)}` });
  for (const [input, message] of [
    ["no\n", /Login cancelled/],
    ["yes\nwrong\n", /401/],
  ] as const) {
    assert.match((await box.tufa(LOGIN, { input, status: 1 })).stderr, message);
  }
  const { stdout } = await box.tufa(LOGIN, { input: "yes\n token-of-ada \r\n" });
  assert.match(stdout, /https:\/\/hcp\.example\.test\/app\/settings\/tokens/);
  assert.doesNotMatch(stdout, /token-of-ada|not in use/);
  assert.equal(statSync(box.path(FILE)).mode & 0o777, 0o600);
  await box.tufa(["init"]);
  await box.tofu(["plan"]);

  await box.tufa(["logout", HCP.hostname.toUpperCase()]);
  assert.deepEqual(JSON.parse(box.read(FILE)), others);
  assert.match((await box.tufa(["logout", HCP.hostname])).stdout, /No token is saved/);
});

it("gets a token by OAuth, as OpenTofu does, and only for its own request", async (t) => {
  const { hcp, standIn, box } = await setUp(t);
  hcp.discovery = {
    "login.v1": { client: "cli", authz: "/authorize?team=1", token: "/token", ports: [21_870, 21_890] },
  };
  let asked = new URLSearchParams();
  standIn.fault = ({ url, body }) => {
    if (url.pathname !== "/token") return undefined;
    const form = new URLSearchParams(body.toString());
    const challenge = createHash("sha256")
      .update(form.get("code_verifier") ?? "")
      .digest("base64url");
    const isValid = challenge === asked.get("code_challenge") && form.get("redirect_uri") === asked.get("redirect_uri");
    return isValid ? { json: { access_token: `for-${form.get("code")}`, token_type: "bearer" } } : { status: 400 };
  };
  for (const [name, program] of [
    ["tufa", "tufa"],
    ["tofu", await tofuProgram()],
  ]) {
    const running = box.start(program, LOGIN);
    running.child.stdin.end("yes\n");
    asked = new URL((await running.waitFor(/(https:\S+authorize\S+)\n/))[1]).searchParams;
    assert.deepEqual([asked.get("team"), asked.get("client_id")], ["1", "cli"]);
    const callback = `${asked.get("redirect_uri")?.replace("localhost", "127.0.0.1")}?code=${name}&state=`;
    assert.equal((await fetch(`${callback}forged`)).status, 400);
    // OpenTofu may close its server before it has answered.
    await fetch(callback + asked.get("state")).catch(() => undefined);
    assert.equal((await running.result).status, 0, running.stderr);
    assert.equal(JSON.parse(box.read(FILE)).credentials[HCP.hostname].token, `for-${name}`);
  }
});

it("opens the page with the program that BROWSER names, and does without one that is missing", async (t) => {
  const { box } = await setUp(t);
  await box.shell("mkfifo visited");
  const browser = box.addCommand("my browser", ["sh", "-c", 'echo "$1" > visited', "browser"]);
  const pasting = { input: "yes\ntoken-of-ada\n" };
  const [visited] = await Promise.all([
    box.run("cat", ["visited"]),
    box.tufa(LOGIN, { ...pasting, env: { BROWSER: browser } }),
  ]);
  assert.match(visited.stdout, /^https:\/\/hcp\.example\.test\/app\/settings\/tokens\S*\n$/);
  assert.match((await box.tufa(LOGIN, { ...pasting, env: { BROWSER: "absent" } })).stdout, /Success/);
});

it("uses a credentials helper, and leaves a token that is written by hand", async (t) => {
  const { box } = await setUp(t);
  const helper = "../home/.terraform.d/plugins/terraform-credentials-vault";
  const script =
    '#!/bin/sh\ncase $2 in store) cat > "$1";; forget) rm "$1";; get) cat "$1" 2>/dev/null || echo {};; esac';
  box.write({ [helper]: script, "../home/.tofurc": 'credentials_helper "vault" { args = ["kept"] }' });
  chmodSync(box.path(helper), 0o755);
  await box.tufa(LOGIN, { input: "yes\ntoken-of-ada\n" });
  assert.deepEqual([box.read("kept"), box.exists(FILE)], ['{"token":"token-of-ada"}', false]);
  await box.tufa(["logout", HCP.hostname]);
  assert.equal(box.exists("kept"), false);

  box.write({ "../home/.tofurc": `credentials "${HCP.hostname}" { token = "mine" }` });
  for (const command of ["login", "logout"]) {
    assert.match((await box.tufa([command, HCP.hostname], { status: 1 })).stderr, /by\s+hand/);
  }
});

it("says when the token will not be used, and when it cannot ask", async (t) => {
  const { box } = await setUp(t);
  const env = { TF_TOKEN_hcp_example_test: "token-of-bob" };
  assert.match((await box.tufa(LOGIN, { input: "yes\ntoken-of-ada\n", env })).stdout, /not in use/);
  assert.match((await box.tufa(["login", "-input=false", HCP.hostname], { status: 1 })).stderr, /interactive/);
  assert.match((await box.tufa(["login", `https://${HCP.hostname}`], { status: 1 })).stderr, /not a host name/);
});
