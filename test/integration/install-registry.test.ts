import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { type TestContext, test } from "node:test";
import { PLATFORM } from "../support/providers.ts";
import {
  filesUnder,
  lockText,
  Registry,
  realProviderZip,
  registrySandbox,
  requiring,
  sha256,
  standInZip,
  unwrapped,
  zipOf,
} from "../support/registry.ts";

const CLEAN = "rm -rf .terraform .terraform.lock.hcl";

async function withWidget(t: TestContext) {
  const { registry, box } = await registrySandbox(t);
  const zips = { [PLATFORM]: standInZip("widget", "here"), plan9_arm: standInZip("widget", "there") };
  const routes = await registry.publishProvider("acme/widget", "1.0.0", zips);
  box.write({ "main.tf": requiring({ [`${registry.host}/acme/widget`]: "" }) });
  return { registry, box, routes, zips };
}

test("a real provider installs from a registry with tofu's lock file, and runs under both tools", async (t) => {
  const { registry, box } = await registrySandbox(t);
  await registry.publishProvider("acme/null", "3.3.0", {
    [PLATFORM]: await realProviderZip("null"),
    plan9_arm: standInZip("null", "other"),
  });
  await registry.publishProvider("acme/null", "4.0.0", { [PLATFORM]: standInZip("null", "too new") });
  box.write({
    "main.tf": `${requiring({ [`${registry.host}/acme/null`]: "~> 3.1" })}resource "null_resource" "a" {}\n`,
  });
  await box.tofu(["init"]);
  const expected = lockText(box);
  await box.shell(CLEAN);

  const { stdout } = await box.tufa(["init"]);
  assert.match(stdout, new RegExp(`v3.3.0 \\(signed, key ID ${registry.key.getKeyID().toHex().toUpperCase()}\\)`));
  assert.equal(lockText(box), expected);
  await box.tufa(["apply", "-auto-approve"]);
  await box.tofu(["plan", "-detailed-exitcode"]);

  registry.requests.length = 0;
  assert.match((await box.tufa(["init"])).stdout, /Using previously-installed/);
  assert.deepEqual(registry.requests, []);
});

test("providers lock and providers mirror write what tofu writes, and the mirror serves both tools", async (t) => {
  const { registry, box, zips } = await withWidget(t);
  const platforms = [`-platform=${PLATFORM}`, "-platform=plan9_arm"];
  await box.tofu(["providers", "lock", ...platforms]);
  const expected = lockText(box);
  await box.shell(CLEAN);
  await box.tufa(["providers", "lock", ...platforms]);
  assert.equal(lockText(box), expected);
  assert.equal(box.exists(".terraform"), false);
  const missing = await box.tufa(["providers", "lock", "-platform=aix_ppc"], { status: 1 });
  assert.match(unwrapped(missing.stderr), /no package of this version for aix_ppc/);

  await box.tofu(["providers", "mirror", ...platforms, "theirs"]);
  await box.tufa(["providers", "mirror", ...platforms, "ours"]);
  const folder = `${registry.host}/acme/widget`;
  assert.deepEqual(filesUnder(box, "ours").sort(), filesUnder(box, "theirs").sort());
  for (const name of ["index.json", "1.0.0.json"]) {
    assert.deepEqual(JSON.parse(box.read(`ours/${folder}/${name}`)), JSON.parse(box.read(`theirs/${folder}/${name}`)));
  }
  await box.tofu(["init", "-plugin-dir=ours", "-lockfile=readonly"]);

  await registry.publishProvider("acme/widget", "1.1.0", zips);
  await box.tufa(["providers", "mirror", "-lock-file=false", "newest"]);
  assert.equal(box.exists(`newest/${folder}/1.1.0.json`), true);
});

test("a network mirror gets its token, is checked against its hashes, and gives tofu's lock file", async (t) => {
  const { registry, box, zips } = await withWidget(t);
  await box.tufa(["providers", "mirror", "out"]);
  const base = "/mirror/example.test/acme/widget";
  for (const name of ["index.json", "1.0.0.json"]) {
    registry.serveJson(`${base}/${name}`, JSON.parse(box.read(`out/${registry.host}/acme/widget/${name}`)));
  }
  const zip = `${base}/terraform-provider-widget_1.0.0_${PLATFORM}.zip`;
  registry.serve(zip, zips[PLATFORM]);
  box.write({
    "main.tf": requiring({ "example.test/acme/widget": "" }),
    "../cli.tfrc": `credentials "${registry.host}" { token = "mirror-secret" }
      provider_installation {
        network_mirror { url = "https://${registry.host}/mirror/" }
      }`,
  });
  await box.tofu(["init"]);
  const expected = lockText(box);
  await box.shell(CLEAN);
  registry.requests.length = 0;
  await box.tufa(["init"]);
  assert.equal(lockText(box), expected);
  assert.deepEqual(new Set(registry.requests.map((each) => each.authorization)), new Set(["Bearer mirror-secret"]));

  await box.shell(CLEAN);
  registry.serve(zip, standInZip("widget", "tampered"));
  assert.match(unwrapped((await box.tufa(["init"], { status: 1 })).stderr), /matches none from the place it came from/);
});

test("a token reaches its own host only, even through a redirect, and is never shown", async (t) => {
  const { registry, box, routes } = await withWidget(t);
  const elsewhere = await Registry.start(t);
  elsewhere.serveJson("/versions", { versions: [{ version: "1.0.0" }] });
  registry.serve("/providers/acme/widget/versions", "", { location: `https://${elsewhere.host}/versions` }, 302);
  box.write({
    "../home/.terraform.d/credentials.tfrc.json": JSON.stringify({
      credentials: { [registry.host]: { token: "s3cret" } },
    }),
  });
  const env = { TF_CLI_CONFIG_FILE: "" };
  await box.tufa(["init"], { env });
  assert.deepEqual(elsewhere.requests, [{ path: "/versions", url: "/versions", authorization: undefined }]);
  for (const { path, authorization } of registry.requests) {
    assert.equal(authorization, path.startsWith("/files/") ? undefined : "Bearer s3cret", path);
  }
  assert.equal(registry.count(routes.zip), 1);

  registry.serve("/providers/acme/widget/versions", "s3cret is wrong", {}, 401);
  const { stdout, stderr } = await box.tufa(["init", "-upgrade"], { env, status: 1 });
  assert.match(unwrapped(stderr), /401 Unauthorized\. It did not accept the token/);
  assert.doesNotMatch(stdout + stderr, /s3cret/);
});

test("a credentials helper is asked for a host that has no token", async (t) => {
  const { registry, box } = await withWidget(t);
  box.write({
    "../home/.tofurc": 'credentials_helper "vault" { args = ["team"] }',
    "../home/.terraform.d/plugins/terraform-credentials-vault": `#!/bin/sh\necho "{\\"token\\": \\"$1-$2-$3\\"}"\n`,
  });
  await box.shell("chmod +x ~/.terraform.d/plugins/*");
  await box.tufa(["init"], { env: { TF_CLI_CONFIG_FILE: "" } });
  assert.equal(registry.requests[0]?.authorization, `Bearer team-get-${registry.host}`);
});

test("requests go through HTTPS_PROXY with its password, and carry the TF_TOKEN_ variable", async (t) => {
  const { registry, box } = await withWidget(t);
  const tunnels = new Set<string>();
  const proxy = createServer().on("connect", (request, client) => {
    tunnels.add(`${request.url} ${request.headers["proxy-authorization"]}`);
    const upstream = connect(registry.port, "127.0.0.1", () => client.write("HTTP/1.1 200 OK\r\n\r\n"));
    for (const socket of [client, upstream]) socket.on("error", () => undefined);
    client.pipe(upstream).pipe(client);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  t.after(() => proxy.close());
  box.write({ "main.tf": requiring({ "registry.example.test/acme/widget": "" }) });
  const HTTPS_PROXY = `http://me:pw@127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  await box.tufa(["init"], { env: { HTTPS_PROXY, TF_TOKEN_registry_example_test: "from-env" } });
  assert.deepEqual([...tunnels], [`registry.example.test:443 Basic ${btoa("me:pw")}`]);
  assert.equal(registry.requests[0]?.authorization, "Bearer from-env");
});

test("a 429, a 503 and a cut-off download are retried", async (t) => {
  const { registry, box, routes } = await withWidget(t);
  registry.disturb("/providers/acme/widget/versions", 1, (_, response) => response.writeHead(429).end());
  registry.disturb(routes.sums, 1, (_, response) => response.writeHead(503).end());
  registry.disturb(routes.zip, 1, (_, response) => {
    response.writeHead(200, { "content-length": 1000 }).write("PK", () => response.destroy());
  });
  await box.tufa(["init"]);
  assert.deepEqual(
    [routes.sums, routes.zip].map((route) => registry.count(route)),
    [2, 2],
  );
});

test("providers download at the same time, with progress on a terminal", async (t) => {
  const { registry, box, routes, zips } = await withWidget(t);
  const gadget = standInZip("gadget", "g");
  const other = await registry.publishProvider("acme/gadget", "1.0.0", { [PLATFORM]: gadget });
  box.write({ "main.tf": requiring({ [`${registry.host}/acme/widget`]: "", [`${registry.host}/acme/gadget`]: "" }) });
  const finishers: (() => void)[] = [];
  for (const [route, zip] of [
    [routes.zip, zips[PLATFORM]],
    [other.zip, gadget],
  ] as const) {
    registry.routes.set(route, (_, response) => {
      response.writeHead(200, { "content-length": zip.length }).write(zip.subarray(0, 100));
      finishers.push(() => response.end(zip.subarray(100)));
    });
  }
  const running = box.start("tufa", ["init"], { terminal: true, env: { TERM: "xterm" } });
  await running.waitFor(/Downloading 2 packages.*\d+%/);
  for (const finish of finishers) finish();
  assert.equal((await running.result).status, 0);
});

test("many inits share one plugin cache, and download a locked package once", async (t) => {
  const { registry, box, routes } = await withWidget(t);
  await box.tufa(["providers", "lock"]);
  const folders = ["a", "b", "c", "d"];
  await box.shell(
    `for f in ${folders.join(" ")} peer; do mkdir $f && cp main.tf .terraform.lock.hcl $f; done; mkdir cache`,
  );
  registry.requests.length = 0;
  const env = { TF_PLUGIN_CACHE_DIR: box.path("cache") };
  await Promise.all(folders.map((cwd) => box.tufa(["init"], { cwd, env })));
  await box.tofu(["init"], { cwd: "peer", env });
  assert.equal(registry.count(routes.zip), 1);
  for (const folder of folders) {
    const program = `${folder}/.terraform/providers/${registry.host}/acme/widget/1.0.0/${PLATFORM}/terraform-provider-widget`;
    assert.equal(box.read(program), "here");
  }
  assert.deepEqual(filesUnder(box, "cache").sort(), ["LICENSE", `${PLATFORM}.lock`, "terraform-provider-widget"]);
});

test("a lock file made on another platform is accepted by its zh: checksums", async (t) => {
  const { box } = await withWidget(t);
  await box.tufa(["providers", "lock", "-platform=plan9_arm"]);
  assert.equal(lockText(box).match(/h1:/g)?.length, 1);
  await box.tufa(["init"]);
  assert.equal(lockText(box).match(/h1:/g)?.length, 2);
});

test("a registry's h1: checksums for other platforms are locked, where SHA256SUMS vouches for their zip", async (t) => {
  const { registry, box, zips } = await withWidget(t);
  const [vouched, stray] = ["A", "B"].map((letter) => `h1:${letter.repeat(43)}=`);
  const packages = {
    plan9_arm: { hashes: [`zh:${sha256(zips.plan9_arm)}`, vouched] },
    plan9_386: { hashes: [`zh:${sha256("not released")}`, stray] },
  };
  await registry.publishProvider("acme/widget", "1.1.0", zips, { packages });
  await box.tufa(["init"]);
  assert.deepEqual(
    [vouched, stray].map((hash) => lockText(box).includes(hash)),
    [true, false],
  );
});

test("a package of another size than its registry gives is refused", async (t) => {
  const { registry, box, zips } = await withWidget(t);
  const publish = (size: number) =>
    registry.publishProvider("acme/widget", "1.1.0", zips, { packages: { [PLATFORM]: { package_size: size } } });
  await publish(7);
  assert.match((await box.tufa(["init"], { status: 1 })).stderr, /bytes,\s+and\s+the\s+registry\s+says\s+7/);
  await publish(zips[PLATFORM].length);
  await box.tufa(["init"]);
});

test("a network mirror's checksums for other platforms are locked only with trust_all_hashes", async (t) => {
  const { registry, box, routes, zips } = await withWidget(t);
  const entry = (zip) => ({ url: routes.zip, hashes: [`zh:${sha256(zip)}`] });
  registry.serveJson("/mirror/example.com/acme/widget/index.json", { versions: { "1.0.0": {} } });
  registry.serveJson("/mirror/example.com/acme/widget/1.0.0.json", {
    archives: { [PLATFORM]: entry(zips[PLATFORM]), plan9_arm: entry(zips.plan9_arm) },
  });
  for (const trusted of [false, true]) {
    const method = `network_mirror {\nurl = "https://${registry.host}/mirror/"\ntrust_all_hashes = ${trusted}\n}`;
    box.write({
      "../cli.tfrc": `provider_installation {\n${method}\n}`,
      "main.tf": requiring({ "example.com/acme/widget": "" }),
    });
    await box.shell(`${CLEAN} && tufa init`);
    assert.equal(lockText(box).includes(sha256(zips.plan9_arm)), trusted);
  }
});

test("a module registry that serves a package itself says whether its token goes with the download", async (t) => {
  const { registry, box } = await registrySandbox(t);
  registry.publishModule("acme/vpc/aws", "1.0.0", {});
  registry.serve("/packages/7", zipOf({ "main.tf": "# served" }));
  box.write({
    "../cli.tfrc": `credentials "${registry.host}" { token = "secret" }`,
    "main.tf": `module "m" { source = "${registry.host}/acme/vpc/aws" }`,
  });
  for (const wanted of [true, false]) {
    registry.serveJson("/modules/acme/vpc/aws/1.0.0/download", {
      location: "/packages/7",
      use_registry_credentials: wanted,
    });
    await box.tufa(["init", "-upgrade"]);
    assert.equal(box.read(".terraform/modules/m/main.tf"), "# served");
    assert.equal(registry.requests.at(-1).authorization, wanted ? "Bearer secret" : undefined);
  }
});
