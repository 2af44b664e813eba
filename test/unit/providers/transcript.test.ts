import assert from "node:assert/strict";
import { test } from "node:test";
import { Transcript } from "../../../src/pulumi/provider/transcript.ts";
import { Secrets } from "../../../src/secrets/secrets.ts";

test("lines wait for the program however plain they look, and the user is told so once", async (t) => {
  t.mock.timers.enable({ apis: ["setTimeout"] });
  const secrets = new Secrets();
  const transcript = new Transcript(secrets);
  const printed = [];
  transcript.audience = { print: (line) => printed.push(line), report: assert.fail };
  let end = () => undefined;
  const running = secrets.underEmbargo(new Promise((resolve) => (end = resolve)));
  transcript.say("using walnut on host-7");
  t.mock.timers.tick(10_000);
  transcript.say("done");
  t.mock.timers.tick(60_000);
  assert.match(printed.splice(0).join("\n"), /^[^\n]*use -show-sensitive\.$/);
  secrets.addTexts(["walnut"]);
  end();
  await running;
  transcript.say("later");
  t.mock.timers.tick(60_000);
  assert.deepEqual(printed, ["using (sensitive value) on host-7", "done", "later"]);
});
