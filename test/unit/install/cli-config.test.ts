import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import os from "node:os";
import path from "node:path";
import { type TestContext, test } from "node:test";
import { loadCliConfig } from "../../../src/install/cli-config/cli-config.ts";
import { methodServes } from "../../../src/install/cli-config/provider-installation.ts";

function load(t: TestContext, files: Record<string, string>, env: Record<string, string> = {}) {
  const home = mkdtempSync(path.join(os.tmpdir(), "tufa-home-"));
  t.after(() => rmSync(home, { recursive: true }));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(home, name)), { recursive: true });
    writeFileSync(path.join(home, name), text);
  }
  return loadCliConfig({ HOME: home, XDG_CONFIG_HOME: path.join(home, "xdg"), ...env }, home, assert.fail);
}

test("the first version of HCL is read, with CRLF and a byte order mark", (t) => {
  const text = `\uFEFFplugin_cache_dir = "\${BASE}/$NAME" // comment
    disable_checkpoint = true
    /* long
       comment */
    host "Example.com" { services = { "modules.v1" = "https://m.test/", } }
    provider_installation {
      dev_overrides { "Acme/Widget" = "/build" }
      network_mirror { url = "https://mirror.test/", include = ["acme/*",], download_retry_count = 5 }
      direct { exclude = ["*/acme/*"] }
    }`;
  const config = load(t, { ".terraformrc": text.replaceAll("\n", "\r\n") }, { BASE: "/var", NAME: "cache" });
  assert.equal(config.pluginCacheDir, "/var/cache");
  assert.deepEqual(config.hostServices.get("example.com"), { "modules.v1": "https://m.test/" });
  const { devOverrides, methods } = config.providerInstallation;
  assert.deepEqual([...devOverrides], [["registry.opentofu.org/acme/widget", "/build"]]);
  assert.equal(methods[0].downloadRetries, 5);
  const serving = (source: string) => methods.filter((method) => methodServes(method, source)).map(({ kind }) => kind);
  assert.deepEqual(serving("registry.opentofu.org/acme/widget"), ["network_mirror"]);
  assert.deepEqual(serving("other.test/acme/widget"), []);
  assert.deepEqual(serving("other.test/other/widget"), ["direct"]);
});

test("files merge, and the environment wins", (t) => {
  const files = {
    ".tofurc":
      'plugin_cache_dir = "/tofu"\ncredentials "a.test" { token = "file" }\nregistry_protocols { retry_count = 4 }',
    ".terraformrc": 'credentials "ignored.test" { token = "x" }',
    ".terraform.d/credentials.tfrc.json": '{"credentials": {"b.test": {"token": "json"}}}',
  };
  const config = load(t, files, {
    TF_TOKEN_a_test: "env",
    TF_TOKEN_my__host_test: "dash",
    TF_PLUGIN_CACHE_DIR: "/env",
  });
  assert.deepEqual(Object.fromEntries(config.tokens), { "a.test": "env", "b.test": "json", "my-host.test": "dash" });
  assert.deepEqual([config.pluginCacheDir, config.registryRetries], ["/env", 4]);
  assert.equal(load(t, files, { TF_CLI_CONFIG_FILE: ".terraformrc" }).tokens.size, 1);
  assert.equal(load(t, { "xdg/opentofu/tofurc": 'plugin_cache_dir = "/xdg"' }).pluginCacheDir, "/xdg");
});

test("errors name the place and never quote a token", (t) => {
  const cases = {
    'credentials "a.test" {\n  token = "hush\n}': /\.tofurc:2: expected/,
    'credentials "a.test" {\n  token = hush\n}': /\.tofurc:2: expected a value/,
    '{"credentials": hush}': /not valid JSON/,
    "provider_installation { network_miror {} }": /Did you mean "network_mirror"/,
    "provider_installation { filesystem_mirror {} }": /needs a path/,
    'provider_installation { direct { include = ["aws"] } }': /not a provider pattern/,
    "provider_installation {}\nprovider_installation {}": /a second provider_installation/,
    [`a = ${"[".repeat(100_000)}`]: /less nesting/,
  };
  for (const [text, message] of Object.entries(cases)) {
    assert.throws(
      () => load(t, { ".tofurc": text }),
      (cause: Error) => message.test(cause.message) && !cause.message.includes("hush"),
      text.slice(0, 80),
    );
  }
});
