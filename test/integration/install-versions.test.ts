import assert from "node:assert/strict";
import { test } from "node:test";
import type { Context } from "../../src/workspace/context.ts";
import { init } from "../../src/workspace/install/init.ts";
import { openPackages } from "../../src/workspace/install/packages.ts";
import { Session } from "../../src/workspace/session.ts";
import { PLATFORM } from "../support/providers.ts";
import { lockText, registrySandbox, requiring, sha256, standInZip, unwrapped } from "../support/registry.ts";
import { type Sandbox, sandbox } from "../support/sandbox.ts";

const RANDOM = "registry.opentofu.org/hashicorp/random";
const PET = 'resource "random_pet" "p" {}\n';

function contextOf(box: Sandbox, session = new Session()): Context {
  return {
    dir: box.dir,
    originalDir: box.dir,
    env: box.env,
    session,
    signal: new AbortController().signal,
    report() {},
  };
}

test("modules whose constraints conflict get their own versions, on request", async (t) => {
  const box = await sandbox(t, {
    "main.tf": 'module "old" { source = "./old" }\nmodule "new" { source = "./new" }\n',
    "old/main.tf": `${requiring({ "hashicorp/random": "3.7.2" })}${PET}module "kid" { source = "../kid" }\n`,
    "new/main.tf": `${requiring({ "hashicorp/random": ">= 3.8" })}${PET}`,
    "kid/main.tf": PET,
  });
  const refusal = unwrapped((await box.tufa(["init"], { status: 1 })).stderr);
  assert.match(refusal, /module.old: 3.7.2.*-per-module-versions/);
  assert.equal(box.exists(".terraform.lock.hcl"), false);

  await box.tufa(["init", "-per-module-versions"]);
  assert.match(lockText(box), /version += "3.9.0"\n {2}constraints = ">= 3.8.0"/);
  assert.match((await box.tufa(["version"])).stdout, /random v3\.9\.0\n.*random v3\.7\.2\n$/);
  const packages = await openPackages(contextOf(box), undefined);
  assert.deepEqual(
    [[], ["new"], ["old"], ["old", "kid"]].map((path) => packages.versionFor(path, RANDOM)),
    [undefined, undefined, "3.7.2", "3.7.2"],
  );

  const stored = box.read(".tufa.lock.json");
  await box.shell("rm -r .terraform");
  await box.tufa(["init", "-lockfile=readonly"]);
  assert.equal(box.read(".tufa.lock.json"), stored);
  await box.tufa(["apply", "-auto-approve"]);
  await box.tufa(["plan", "-detailed-exitcode"]);

  // Each version is really in use: without either one, there is no plan.
  for (const version of ["3.7.2", "3.9.0"]) {
    await box.shell(`mv .terraform/providers/${RANDOM}/${version} away`);
    assert.match(
      unwrapped((await box.tufa(["plan"], { status: 1 })).stderr),
      new RegExp(`v${version} is not installed`),
    );
    await box.shell(`mv away .terraform/providers/${RANDOM}/${version}`);
  }

  box.write({ "old/main.tf": box.read("old/main.tf").replace("3.7.2", ">= 3.7") });
  await box.tofu(["init", "-lockfile=readonly"]);
  await box.tufa(["init", "-upgrade"]);
  assert.equal(box.exists(".tufa.lock.json"), false);
  await box.tufa(["plan", "-detailed-exitcode"]);
});

test("requests install side by side, outside the lock file", async (t) => {
  const box = await sandbox(t);
  const requests = ["3.7.2", "3.9.0"].map((version) => ({ source: RANDOM, version }));
  const before = await openPackages(contextOf(box), undefined);
  await assert.rejects(before.resolve(requests[0]), /v3.7.2 is not installed/);

  await init(contextOf(box), { requests });
  assert.equal(box.exists(".terraform.lock.hcl"), false);
  const session = new Session();
  t.after(() => session.close());
  const packages = await openPackages(contextOf(box, session), undefined);
  const [older, newer] = await Promise.all(requests.map(packages.resolve));
  const checksum = await older.checksum();
  assert.notEqual(checksum, await newer.checksum());
  assert.equal(await packages.resolve({ ...requests[0], checksums: [checksum] }), older);
  await assert.rejects(
    packages.resolve({ ...requests[1], checksums: [checksum] }),
    /no checksum from the provider's request/,
  );
  await assert.rejects(init(contextOf(box), { requests: [{ source: RANDOM, version: "latest" }] }), /Invalid version/);
});

test("a request's download URL is checked against its zh: checksum, when installed and when run", async (t) => {
  const { registry, box } = await registrySandbox(t);
  const zip = standInZip("widget", "from a URL");
  const route = `/p/terraform-provider-widget_1.4.0_${PLATFORM}.zip`;
  registry.serve(route, zip);
  const request = { source: "example.test/acme/widget", version: "1.4.0", downloadUrl: `https://${registry.host}/p/` };
  const wrong = { ...request, checksums: [`zh:${"0".repeat(64)}`] };
  const right = { ...request, checksums: [`zh:${sha256(zip)}`] };
  await assert.rejects(init(contextOf(box), { requests: [wrong] }), /matches none from the provider's request/);
  await init(contextOf(box), { requests: [right, request] });
  await init(contextOf(box), { requests: [right] });
  assert.equal(registry.count(route), 2);

  const { resolve } = await openPackages(contextOf(box), undefined);
  assert.equal(await resolve(right), await resolve(request));
  await assert.rejects(resolve(wrong), /matches no checksum/);
  await box.shell("echo changed | tee .terraform/downloaded-providers/*/*/*/*/*/*/LICENSE");
  await assert.rejects(resolve(right), /matches no checksum/);
  await assert.rejects(resolve(request), /not as "tufa init" left it/);
});

test("init -json writes nothing but JSON lines, errors included", async (t) => {
  const box = await sandbox(t, { "main.tf": PET });
  const lines = async (status: number) =>
    (await box.tufa(["init", "-json"], { status })).stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
  const good = await lines(0);
  assert.equal(good[0].type, "version");
  assert.ok(good.some((line) => line["@message"].includes("Installed hashicorp/random v3.9.0")));
  box.write({ "main.tf": requiring({ "hashicorp/random": "1.0.0" }) });
  assert.equal((await lines(1)).at(-1).diagnostic.summary, "Failed to resolve provider packages");
});
