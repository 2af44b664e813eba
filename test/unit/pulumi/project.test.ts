import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { parseInstance } from "../../../src/addresses/parse.ts";
import { parseProviderSource } from "../../../src/addresses/provider-source.ts";
import { formatInstance } from "../../../src/addresses/resource.ts";
import { addressOf } from "../../../src/pulumi/addresses.ts";
import { downloadPlugin } from "../../../src/pulumi/install/download.ts";
import { archiveRequest, downloadPlaces } from "../../../src/pulumi/install/locations.ts";
import { readProject } from "../../../src/pulumi/project/project.ts";
import { readStackConfig } from "../../../src/pulumi/project/stack-config.ts";
import { SIGNATURE, SIGNATURES, secret } from "../../../src/pulumi/properties/properties.ts";
import { decodeRecord } from "../../../src/pulumi/provider/record.ts";
import { pluginName, pluginSource } from "../../../src/pulumi/provider/request.ts";
import { Transcript } from "../../../src/pulumi/provider/transcript.ts";
import { Passphrase } from "../../../src/pulumi/secrets/passphrase.ts";
import { aliasesOf } from "../../../src/pulumi/source/aliases.ts";
import { readStackExport } from "../../../src/pulumi/transfer/adopt.ts";
import { parseUrn } from "../../../src/pulumi/urn.ts";
import { Secrets } from "../../../src/secrets/secrets.ts";
import { loadRoot } from "../../../src/workspace/config.ts";
import { Session } from "../../../src/workspace/session.ts";
import { temporaryFolder } from "../../support/folder.ts";

const ADOPTED = fileURLToPath(new URL("../../fixtures/pulumi/adopted", import.meta.url));
const PROJECT = "name: shop\nruntime: nodejs\n";
const urn = (rest) => `urn:pulumi:prod::shop::${rest}`;
const address = (parts) => formatInstance(addressOf(parts));

const folder = (t, files) => temporaryFolder(t, { "Pulumi.yaml": PROJECT, ...files });
const configIn = async (dir, env = {}) =>
  readStackConfig(readProject(dir), "prod", new Passphrase({ dir, env }), new Transcript(new Secrets()));
const adopt = (resources, more = {}, stack = "prod") => {
  const data = Buffer.from(JSON.stringify({ version: 3, deployment: { resources, ...more } }));
  return readStackExport(
    { name: "stack.json", data },
    { project: "shop", stack },
    new Passphrase({ dir: ".", env: {} }),
  );
};

test("every name has an address of its own, which reads back", () => {
  const names = ["web", "a.b", "a_b", "a b", "1st", "-", "", "größe", "a::b"];
  const addresses = names.map((name) => address(parseUrn(urn(`my:Site$aws:s3/bucket:Bucket::${name}`))));
  assert.equal(addresses[0], "module.my_Site.aws_s3_bucket_Bucket.web");
  assert.equal(addresses[1], "module.my_Site.aws_s3_bucket_Bucket.a_b-2e7336dc");
  assert.equal(new Set(addresses).size, names.length);
  for (const each of addresses) assert.equal(formatInstance(parseInstance(each)), each);
});

test("every plugin has a source that a state can hold, and that gives back its name", () => {
  for (const name of ["aws", "azure-native", "terraform-provider", "camelNames", "snake_names", "in-hex-61"]) {
    const source = pluginSource(name);
    assert.equal(parseProviderSource(source), source);
    assert.equal(pluginName({ source }), name);
  }
  assert.throws(() => pluginSource("../aws"), /Invalid plugin name/);
});

test("a child follows the alias of its parent, in type and in the start of its name", () => {
  const parent = { urn: parseUrn(urn("my:New::new")), aliases: [parseUrn(urn("my:Old::old"))] };
  const aliases = aliasesOf(
    parseUrn(urn("my:New$a:b:C::new-disk")),
    { aliases: [{ spec: { noParent: true } }] },
    parent,
  );
  assert.deepEqual(aliases.map(address), ["a_b_C.new-disk", "module.my_Old.a_b_C.old-disk"]);
});

test("configuration keeps scalars as written, makes JSON of structures, and has the project's defaults", async (t) => {
  const dir = folder(t, {
    "Pulumi.yaml": `${PROJECT}config:\n  size: { type: integer, default: 3 }\n  tier: free\n  aws:region: { value: eu }\n`,
    "Pulumi.prod.yaml":
      "\uFEFFconfig:\r\n  tier: 1.10\r\n  shop:config:zip: 007\r\n  shop:limits: { max: 2, on: true }\r\n",
  });
  assert.deepEqual(await configIn(dir), {
    "shop:size": "3",
    "shop:tier": "1.10",
    "shop:zip": "007",
    "shop:limits": '{"max":2,"on":true}',
    "aws:region": "eu",
  });
});

test("secrets that Pulumi encrypted open with the passphrase, and only with it", async (t) => {
  const dir = folder(t, {
    "Pulumi.prod.yaml": readFileSync(path.join(ADOPTED, "Pulumi.prod.yaml"), "utf8"),
    key: "open sesame\n",
  });
  await Promise.all([
    assert.rejects(configIn(dir), /Passphrase required/),
    assert.rejects(configIn(dir, { PULUMI_CONFIG_PASSPHRASE: "open barley" }), /Incorrect passphrase/),
    configIn(dir, { PULUMI_CONFIG_PASSPHRASE_FILE: "key" }).then((config) =>
      assert.deepEqual(config, {
        "cloud:region": "north",
        "shop:limits": secret('{"requests":10,"token":"t0ken-value"}'),
        "shop:password": secret("hunter22"),
      }),
    ),
  ]);
});

for (const [files, message] of [
  [{ "Pulumi.yaml": "name: shop\nruntime: python\n" }, /does not support the python runtime/],
  [{ "Pulumi.yaml": "runtime: nodejs\n" }, /must give the project's name/],
  [{ "Pulumi.yaml": "name: shop\nruntime: [\n" }, /Pulumi.yaml is not valid YAML at line/],
  [{ "Pulumi.prod.yaml": "environment: [base]\n" }, /does not support ESC environments/],
  [
    { "Pulumi.prod.yaml": "secretsprovider: awskms://k\nconfig: { a: { secure: x } }\n" },
    /the secrets provider awskms/,
  ],
]) {
  test(`refused: ${message.source}`, (t) => assert.rejects(configIn(folder(t, files)), message));
}

test("HCL beside a project may say where state is kept, and no more", async (t) => {
  const load = (text) =>
    loadRoot({ dir: folder(t, { "main.tf": text }), env: {}, report: assert.fail, session: new Session() });
  const { module } = await load('terraform {\n  backend "http" {}\n}\n');
  assert.deepEqual([module.program.kind, module.backend.type], ["pulumi", "http"]);
  await assert.rejects(load('resource "terraform_data" "a" {}\n'), /two languages/);
});

test("an export gives requests, deposed objects and dependencies through components and providers", async () => {
  const internal = {
    name: "bridge",
    version: "1.0.0",
    parameterization: "eA==",
    pluginDownloadURL: "https://example.com/p/",
    pluginChecksums: { "linux-amd64": "ab" },
  };
  const provider = `${urn("pulumi:providers:sky::p")}::1`;
  const custom = (rest, more) => ({ urn: urn(rest), custom: true, id: "1", provider, ...more });
  const state = await adopt([
    custom("pulumi:providers:sky::p", { inputs: { version: "2.0.0", __internal: internal } }),
    custom("sky:i:T::a", { inputs: { key: { [SIGNATURE]: SIGNATURES.secret, plaintext: '"k"' } } }),
    custom("sky:i:T::a", { id: "0", delete: true }),
    custom("sky:i:T::read", { external: true }),
    { urn: urn("my:Group::g"), dependencies: [urn("sky:i:T::a")] },
    custom("my:Group$sky:i:T::b", { parent: urn("my:Group::g") }),
  ]);
  const [a, deposed, b, ...rest] = state.objects();
  assert.deepEqual([deposed.deposed.length, b.dependencies, rest], [8, ["sky_i_T.a"], []]);
  assert.deepEqual(decodeRecord(a.private).inputs, { key: secret("k") });
  assert.deepEqual(decodeRecord(a.private).provider.request, {
    source: "tufa.invalid/pulumi/bridge",
    version: "1.0.0",
    downloadUrl: "https://example.com/p",
    checksums: ["linux-amd64:ab"],
    parameterization: { name: "sky", version: "2.0.0", value: "eA==" },
  });
});

test("an export of another stack, with pending operations or with foreign secrets is refused", async () => {
  const stack = { urn: urn("pulumi:pulumi:Stack::shop-prod") };
  await assert.rejects(adopt([stack], {}, "dev"), /tufa workspace new prod/);
  await assert.rejects(adopt([stack], { pending_operations: [{}] }), /interrupted/);
  const outputs = { a: { [SIGNATURE]: SIGNATURES.secret, ciphertext: "x" } };
  await assert.rejects(adopt([{ ...stack, outputs }], { secrets_providers: { type: "service" } }), /--show-secrets/);
});

test("the places of a plugin's archive", async () => {
  const release = { name: "sky", version: "1.0.0+b", platform: "linux-amd64" };
  const archive = "pulumi-resource-sky-v1.0.0%2Bb-linux-amd64.tar.gz";
  const assets = [{ name: "other" }, { name: decodeURIComponent(archive), url: "https://git.example/assets/7" }];
  const http = {
    async get({ url }) {
      assert.equal(url.href, "https://git.example/repos/acme/pulumi-sky/releases/tags/v1.0.0+b");
      return { body: Buffer.from(JSON.stringify({ assets })) };
    },
  };
  const places = async (url, overrides) => {
    const env = { PULUMI_PLUGIN_DOWNLOAD_URL_OVERRIDES: overrides };
    const requests = downloadPlaces(env, release, url).map((place) => archiveRequest({ http, env }, release, place));
    return (await Promise.all(requests)).map((each) => each.url.href);
  };
  assert.deepEqual(await places(undefined), [
    `https://github.com/pulumi/pulumi-sky/releases/download/v1.0.0+b/${archive}`,
    `https://get.pulumi.com/releases/plugins/${archive}`,
  ]);
  assert.deepEqual(await places("https://example.com/${NAME}/${OS}"), [`https://example.com/sky/linux/${archive}`]);
  assert.deepEqual(await places("gitlab://git.example/42"), [
    `https://git.example/api/v4/projects/42/releases/v1.0.0+b/downloads/${archive}`,
  ]);
  assert.deepEqual(await places("github://git.example/acme"), ["https://git.example/assets/7"]);
  const byName = "nothing=x,^github://api.github.com/(?P<owner>[^/]+)/(.+)=https://mirror.example/${owner}/$2/";
  assert.deepEqual(await places(undefined, byName), [`https://mirror.example/pulumi/pulumi-sky/${archive}`]);
  assert.equal(
    (await places(undefined, "^https://get=https://mirror.example"))[1],
    `https://mirror.example/${archive}`,
  );
  await assert.rejects(places(undefined, "no URL"), /is not a list of REGEXP=URL/);
  await assert.rejects(places("git://git.example/acme"), /does not download plugins from git:/);
});

test("a download goes on to the next place after any error", async (t) => {
  const asked = [];
  const http = {
    async download({ url }) {
      asked.push(url.host);
      throw new Error(`${url.host} is down`);
    },
  };
  const installation = { http, env: {}, dataDir: folder(t, {}), signal: new AbortController().signal };
  const request = { source: "tufa.invalid/pulumi/sky", version: "1.0.0" };
  await assert.rejects(downloadPlugin(installation, request, []), /github.com is down; then get.pulumi.com is down/);
  assert.equal(asked.length, 2);
});
