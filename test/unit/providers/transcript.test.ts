import assert from "node:assert/strict";
import { test } from "node:test";
import { Transcript } from "../../../src/pulumi/provider/transcript.ts";
import { Secrets } from "../../../src/secrets/secrets.ts";

test("of the lines that wait long for a program, a plain one is printed once and another is outlined first", async (t) => {
  t.mock.timers.enable({ apis: ["setTimeout", "Date"] });
  const secrets = new Secrets();
  const transcript = new Transcript(secrets);
  const printed = [];
  transcript.audience = { print: (line) => printed.push(line), report: assert.fail };
  let end = () => undefined;
  const running = secrets.embargo.during(new Promise((resolve) => (end = resolve)));
  transcript.say("Waiting for the cluster");
  transcript.say("using walnut-42 on host-7");
  t.mock.timers.tick(9000);
  assert.deepEqual(printed, []);
  t.mock.timers.tick(1000);
  assert.deepEqual(printed.splice(0), ["Waiting for the cluster", "(outline) using … on …"]);
  secrets.addTexts(["walnut-42"]);
  end();
  await running;
  assert.deepEqual(printed, ["using (sensitive value) on host-7"]);
});
