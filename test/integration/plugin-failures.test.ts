import assert from "node:assert/strict";
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { setTimeout as delay } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import { findExecutable } from "../../src/providers/plugin/executable.ts";
import { pluginPackage } from "../../src/providers/plugin/package.ts";
import { objectValue } from "../../src/values/value.ts";
import { addressOf, startProvider } from "../support/provider-calls.ts";
import { providerDirectory } from "../support/providers.ts";
import { sandbox } from "../support/sandbox.ts";

const source = "example.test/acme/odd";
const readCall = { address: addressOf("odd_thing"), prior: { value: objectValue([]) } };
const fixture = fileURLToPath(new URL("../fixtures/providers/misbehaving.ts", import.meta.url));
const [{ text: misbehaving }] = buildSync({
  entryPoints: [fixture],
  bundle: true,
  platform: "node",
  write: false,
}).outputFiles;

/** A package whose program is this shell script. */
async function scripted(t, script, env = {}) {
  const box = await sandbox(t, { "odd/terraform-provider-odd": `#!/bin/sh\n${script}\n`, "server.cjs": misbehaving });
  chmodSync(box.path("odd/terraform-provider-odd"), 0o755);
  const options = { source, directory: box.path("odd"), cwd: box.dir, env: { ...box.env, ...env }, cacheable: true };
  return { box, options, plugin: pluginPackage(options) };
}

const withFault = (t, fault, env = {}) => scripted(t, "exec node server.cjs", { MISBEHAVIOUR: fault, ...env });

/** A zombie that nobody has reaped counts as ended. */
function isRunning(pid) {
  try {
    process.kill(pid, 0);
    return !existsSync("/proc") || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

async function eventually(condition) {
  for (let tries = 0; tries < 400 && !condition(); tries++) await delay(25);
  assert.ok(condition(), String(condition));
}

test("a provider that does not start is named, with its last output", async (t) => {
  const cases = [
    ["echo no licence >&2; exit 3", /acme\/odd did not start: it exited with status 3.*no licence/s],
    ["echo Hello; exec sleep 100", /acme\/odd did not start: .*"Hello", is not a plugin's handshake/],
    ["echo '1|4|unix|socket|grpc|'; exec sleep 100", /speaks plugin protocol 4/],
    ["echo '1|5|unix|nowhere|grpc|'; exec sleep 100", /acme\/odd does not accept a connection/],
  ];
  for (const [script, expected] of cases) await assert.rejects((await scripted(t, script)).plugin.start(), expected);
  const { box, plugin } = await scripted(t, "");
  chmodSync(box.path("odd/terraform-provider-odd"), 0o644);
  await assert.rejects(plugin.schema(), /could not be run.*EACCES/);
});

test("a provider that hangs at the handshake is ended, on the time limit or on close", async (t) => {
  const script = "echo waiting >&2; echo $$ > pid; exec sleep 100";
  const slow = await scripted(t, script, { TUFA_PROVIDER_START_TIMEOUT: "1" });
  await assert.rejects(slow.plugin.start(), /no handshake within 1 s.*waiting/s);
  assert.equal(isRunning(Number(slow.box.read("pid"))), false);

  const { box, plugin } = await scripted(t, script);
  const refused = assert.rejects(plugin.schema(), /interrupted/);
  await eventually(() => box.exists("pid"));
  await plugin.close();
  await refused;
});

test("a crash shows the panic's reason and no routine log line", async (t) => {
  const { provider } = await startProvider(t, (await withFault(t, "crash")).plugin);
  await assert.rejects(provider.read(readCall), ({ message }) => {
    assert.match(message, /Provider crashed: .*acme\/odd exited with status 2 before it answered ReadResource/);
    assert.match(message, /panic: out of cheese/);
    assert.doesNotMatch(message, /hunter2/);
    return true;
  });
  await assert.rejects(provider.read(readCall), /Provider crashed/);
});

test("a malformed answer is blamed on the provider", async (t) => {
  for (const fault of ["bad-protobuf", "bad-value"]) {
    const { provider } = await startProvider(t, (await withFault(t, fault)).plugin);
    await assert.rejects(provider.read(readCall), /malformed answer: The provider example.test\/acme\/odd/);
  }
});

test("a deferred answer gives its reason, and every process of an older provider is asked for its schema", async (t) => {
  const { box, plugin } = await withFault(t, "defer");
  const [{ provider }] = await Promise.all([startProvider(t, plugin), startProvider(t, plugin)]);
  assert.equal((await provider.read(readCall)).deferral, "provider_config_unknown");
  assert.equal(box.read("calls.log").match(/GetProviderSchema/g).length, 2);
});

test("TCP is used with mutual TLS, or else only by permission", async (t) => {
  await startProvider(t, (await withFault(t, "tcp")).plugin);
  await assert.rejects((await withFault(t, "tcp-plain")).plugin.start(), /TCP without TLS/);
  await startProvider(t, (await withFault(t, "tcp-plain", { TF_DISABLE_PLUGIN_TLS: "1" })).plugin);
});

test("what a provider left running on purpose survives an orderly close, and not a failed start", async (t) => {
  const background = "sleep 100 > /dev/null 2>&1 & echo $! > pid";
  const orderly = await scripted(t, `${background}; exec node server.cjs`);
  await (await orderly.plugin.start()).close();
  await delay(100);
  assert.ok(isRunning(Number(orderly.box.read("pid"))));
  process.kill(Number(orderly.box.read("pid")));

  const failed = await scripted(t, `${background}; echo nonsense; wait`);
  await assert.rejects(failed.plugin.start(), /not a plugin's handshake/);
  await eventually(() => !isRunning(Number(failed.box.read("pid"))));
});

test("no provider, socket or handle outlives its host, whether that closes or is killed", async (t) => {
  const program = findExecutable("null", await providerDirectory("null"));
  const { box, options } = await scripted(t, `echo $$ $PLUGIN_UNIX_SOCKET_DIR $GOGC > started; exec '${program}'`, {
    GOGC: "77",
  });
  const host = `
    import { pluginPackage } from "${new URL("../../src/providers/plugin/package.ts", import.meta.url)}";
    const provider = await pluginPackage(${JSON.stringify(options)}).start();
    console.log("started");
    process.stdin.on("end", () => provider.close()).resume();`;
  for (const ending of [0, "SIGKILL"]) {
    const running = box.start(process.execPath, [
      "--import",
      import.meta.resolve("tsx"),
      "--input-type=module",
      "-e",
      host,
    ]);
    await running.waitFor(/started/);
    const [pid, sockets, gogc] = box.read("started").trim().split(" ");
    assert.ok(isRunning(Number(pid)) && existsSync(sockets));
    assert.equal(gogc, "77");
    if (ending === 0) running.child.stdin.end();
    else running.child.kill(ending);
    assert.equal((await running.result).status, ending);
    await eventually(() => !isRunning(Number(pid)) && !existsSync(sockets));
  }
});
