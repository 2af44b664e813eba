import assert from "node:assert/strict";
import { test } from "node:test";
import { pluginSandbox } from "../support/plugin-sandbox.ts";

const open = pluginSandbox("talkative.ts", "talk");
const FILES = {
  "main.tf": 'terraform {\n required_providers {\n  talk = { source = "acme/talk" }\n }\n}\ndata "talk_token" "a" {}',
};

test("a secret that a provider logs before it hands it over is hidden, also if the call fails", async (t) => {
  const box = await open(t, FILES);
  for (const [ENDING, status] of Object.entries({ answer: 0, error: 1 })) {
    const { stderr } = await box.tufa(["plan"], { env: { TF_LOG: "debug", ENDING }, status });
    assert.match(stderr, /Asking for a token\n.*Received: body=.*\(sensitive value\)/);
    assert.doesNotMatch(stderr, /walnut/);
  }
});

test("the log has what a provider printed before it crashed", async (t) => {
  const box = await open(t, FILES);
  const { stderr } = await box.tufa(["plan"], { env: { TF_LOG: "debug", ENDING: "crash" }, status: 1 });
  assert.match(stderr, /Asking for a token/);
});

test("an interrupt brings out an outline of a call that hangs, and stopping at once brings out the rest", async (t) => {
  const box = await open(t, FILES);
  const running = box.start("tufa", ["plan"], { env: { TF_LOG: "debug", ENDING: "hang" } });
  await running.waitFor(/\(outline\) Retrying with … http\.status_code=429 http\.body=…\n/);
  running.child.kill("SIGINT");
  assert.match((await running.result).stderr, /talk: Asking for a token/);
});
