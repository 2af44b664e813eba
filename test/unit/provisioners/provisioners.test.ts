import assert from "node:assert/strict";
import { realpathSync } from "node:fs";
import os from "node:os";
import { describe, it } from "node:test";
import { findProvisioner } from "../../../src/provisioners/registry.ts";
import { agentAddress, readSettings } from "../../../src/provisioners/ssh/settings.ts";
import { mark } from "../../../src/values/marks.ts";
import { fromPlain } from "../../../src/values/plain.ts";
import { objectValue, SENSITIVE, stringValue, unknownValue } from "../../../src/values/value.ts";

async function run(name, config, connection = undefined) {
  const lines: string[] = [];
  const { signal } = new AbortController();
  const request = {
    config,
    connection,
    dir: os.tmpdir(),
    env: { OUTER: "o" },
    signal,
    output: (line) => lines.push(line),
  };
  await (await findProvisioner(name)).run(request);
  return lines;
}

const secret = (text) => mark(stringValue(text), SENSITIVE);

describe("local-exec", () => {
  it("runs in the module's folder with both environments", async () => {
    const lines = await run("local-exec", fromPlain({ command: "pwd -P; echo $OUTER$IN", environment: { IN: "i" } }));
    assert.deepEqual(lines.slice(1), [realpathSync(os.tmpdir()), "oi"]);
  });

  it("hands the command to an interpreter as one argument", async () => {
    const config = { command: "console.log('a  b')", interpreter: [process.execPath, "-e"], quiet: true };
    assert.deepEqual(await run("local-exec", fromPlain(config)), [
      "local-exec: Executing: Suppressed by quiet=true",
      "a  b",
    ]);
  });

  it("reports the status and output of a failure, unless they may hold a secret", async () => {
    await assert.rejects(run("local-exec", fromPlain({ command: "echo why >&2; exit 4" })), /status 4\. Output:\nwhy/);
    const config = objectValue([["command", secret("echo 4821; exit 4")]]);
    await assert.rejects(run("local-exec", config), { message: /: The command failed with exit status 4\.$/ });
  });

  it("ends with its command, with all of its output, and leaves a background child running", async (t) => {
    const lines = await run("local-exec", fromPlain({ command: "sleep 600 & seq 20000; printf $!" }));
    const child = Number(lines.at(-1));
    t.after(() => process.kill(child));
    assert.deepEqual([lines.length, lines.at(-2)], [20_002, "20000"]);
    assert.ok(process.kill(child, 0));
  });

  it("reports a command that cannot start", async () => {
    await assert.rejects(
      run("local-exec", fromPlain({ command: "true", working_dir: "absent" })),
      /could not start in/,
    );
  });
});

describe("remote provisioners", () => {
  it("want exactly one source, and give an unknown one the benefit of the doubt", async () => {
    const { validate } = await findProvisioner("file");
    const problems = (entries) => validate(objectValue(Object.entries(entries))).length;
    const text = stringValue("a");
    const configs = [{}, { source: text }, { source: text, content: text }, { source: text, content: unknownValue() }];
    assert.deepEqual(configs.map(problems), [1, 0, 1, 0]);
  });

  it("refuse a bad connection before dialling", async () => {
    const refuses = (connection, pattern) =>
      assert.rejects(run("remote-exec", fromPlain({ inline: ["true"] }), connection && fromPlain(connection)), pattern);
    const host = "127.0.0.1";
    await refuses(undefined, /needs a connection block/);
    await refuses({ host, type: "winrm" }, /WinRM.*OpenSSH/);
    await refuses({ host: "" }, /"host" must not be empty/);
    await refuses({ host, port: 70000 }, /"port" must be/);
    await refuses({ host, private_key: "id_rsa" }, /not its path/);
    await refuses({ host, host_key: "nonsense" }, /host key cannot be read/);
    await refuses({ host, agent: true }, /SSH_AUTH_SOCK is not set/);
  });

  it("give a bastion the target's login but not its host key", () => {
    const given = { host: "a", port: 2222, user: "u", password: "p", host_key: "k", bastion_host: "b" };
    const { host, port, user, password, hostKey } = readSettings(fromPlain(given), {}).bastion;
    assert.deepEqual([host, port, user, password, hostKey], ["b", 2222, "u", "p", undefined]);
  });

  it("find the agent of each platform", () => {
    assert.equal(agentAddress({ SSH_AUTH_SOCK: "/a" }, "linux"), "/a");
    assert.equal(
      agentAddress({}, "win32", () => true),
      String.raw`\\.\pipe\openssh-ssh-agent`,
    );
    assert.equal(
      agentAddress({ SSH_AUTH_SOCK: "/tmp/emulated" }, "win32", () => false),
      "pageant",
    );
  });
});
