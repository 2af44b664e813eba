import assert from "node:assert/strict";
import { test } from "node:test";
import { PLATFORM } from "../support/providers.ts";
import {
  filesUnder,
  type Registry,
  registrySandbox,
  requiring,
  signatureOf,
  signingKey,
  standInZip,
  unwrapped,
  zipOf,
} from "../support/registry.ts";

const GOOD = standInZip("widget", "good");

function publish(registry: Registry, zip = GOOD, extra = {}) {
  return registry.publishProvider("acme/widget", "1.0.0", { [PLATFORM]: zip }, extra);
}

/** Three deflated entries whose headers each claim 2 GiB. */
function zipBomb(): Uint8Array {
  const zip = Buffer.from(zipOf({ a: "x", b: "x", c: "x" }));
  for (let at = zip.indexOf("PK\x01\x02"); at >= 0; at = zip.indexOf("PK\x01\x02", at + 1)) {
    zip.writeUInt16LE(8, at + 10);
    zip.writeUInt32LE(2 ** 31, at + 24);
  }
  return zip;
}

const CASES: Record<string, [RegExp, (registry: Registry) => Promise<unknown>]> = {
  "an archive that is not the signed one": [
    /its checksum, zh:\w+, matches none/,
    async (registry) => registry.serve((await publish(registry)).zip, standInZip("widget", "evil")),
  ],
  "a checksum that SHA256SUMS does not have": [
    /not the one in the release's SHA256SUMS/,
    (registry) => publish(registry, GOOD, { shasum: "0".repeat(64) }),
  ],
  "a SHA256SUMS changed after signing": [
    /signature of its SHA256SUMS is not valid/,
    async (registry) => {
      const { sums, sumsText } = await publish(registry);
      registry.serve(sums, `${sumsText}${"0".repeat(64)}  more.zip\n`);
    },
  ],
  "a signature by another key": [
    /a key that the registry does not list/,
    async (registry) => {
      const { signature, sumsText } = await publish(registry);
      registry.serve(signature, await signatureOf(sumsText, await signingKey()));
    },
  ],
  "a signature that is no signature": [
    /signature of its SHA256SUMS is not valid/,
    async (registry) => registry.serve((await publish(registry)).signature, "<html>"),
  ],
  "no signing key": [/no key to check/, (registry) => publish(registry, GOOD, { signing_keys: {} })],
  "an unknown plugin protocol": [/plugin protocol 4.0/, (registry) => publish(registry, GOOD, { protocols: ["4.0"] })],
  "a download that is always cut off": [
    /cut off before the answer was complete \(tried 2 times\)/,
    async (registry) =>
      registry.disturb((await publish(registry)).zip, 9, (_, response) => {
        response.writeHead(200, { "content-length": 1000 }).write("PK", () => response.destroy());
      }),
  ],
  "an unknown provider": [/not found in the registry 127/, async () => undefined],
  "a missing archive": [
    /answered 404 Not Found/,
    async (registry) => registry.routes.delete((await publish(registry)).zip),
  ],
  "a lasting 429": [
    /answered 429 Too Many Requests \(tried 2 times\)/,
    async (registry) => registry.serve("/providers/acme/widget/versions", "", {}, 429),
  ],
  "a lasting 500": [/answered 500/, async (registry) => registry.serve((await publish(registry)).zip, "", {}, 500)],
  "an answer that is not JSON": [
    /something other than JSON/,
    async (registry) => registry.serve("/providers/acme/widget/versions", "<html>"),
  ],
  "a redirect away from TLS": [
    /which is not encrypted/,
    async (registry) =>
      registry.serve("/providers/acme/widget/versions", "", { location: `http://${registry.host}/` }, 302),
  ],
  "an entry that escapes its folder": [
    /"..\/..\/..\/..\/escaped" would land outside/,
    (registry) => publish(registry, zipOf({ "terraform-provider-widget": "x", "../../../../escaped": "x" })),
  ],
  "an archive that inflates past the limit": [
    /more than the limit of 4 GiB/,
    (registry) => publish(registry, zipBomb()),
  ],
  "a package without a program": [/no program named/, (registry) => publish(registry, zipOf({ README: "x" }))],
};

for (const [name, [message, arrange]] of Object.entries(CASES)) {
  test(`${name} is a clear error and leaves nothing`, async (t) => {
    const { registry, box } = await registrySandbox(t);
    box.write({ "main.tf": requiring({ [`${registry.host}/acme/widget`]: "" }) });
    await arrange(registry);
    const { stderr } = await box.tufa(["init"], { status: 1, env: { TF_PROVIDER_DOWNLOAD_RETRY: "1" } });
    assert.match(unwrapped(stderr), message);
    assert.deepEqual(filesUnder(box, "."), ["main.tf"]);
  });
}

test("a certificate that nobody vouches for is refused", async (t) => {
  const { registry, box } = await registrySandbox(t);
  box.write({ "main.tf": requiring({ [`${registry.host}/acme/widget`]: "" }) });
  const { stderr } = await box.tufa(["init"], { status: 1, env: { SSL_CERT_FILE: "" } });
  assert.match(unwrapped(stderr), /self.signed certificate.*NODE_EXTRA_CA_CERTS/);
});

test("an expired key is a warning, unless expiry is enforced", async (t) => {
  const { registry, box } = await registrySandbox(t);
  box.write({ "main.tf": requiring({ [`${registry.host}/acme/widget`]: "" }) });
  registry.key = await signingKey({ date: new Date("2020-01-01"), keyExpirationTime: 3600 });
  await publish(registry);
  await box.tufa(["init"], { status: 1, env: { OPENTOFU_ENFORCE_GPG_EXPIRATION: "true" } });
  assert.match((await box.tufa(["init"])).stdout, /Provider signing key expired/);
});

test("an interrupted download leaves nothing", async (t) => {
  const { registry, box } = await registrySandbox(t);
  box.write({ "main.tf": requiring({ [`${registry.host}/acme/widget`]: "" }) });
  const { zip } = await publish(registry);
  const running = box.start("tufa", ["init"]);
  registry.routes.set(zip, (_, response) => {
    response.writeHead(200, { "content-length": 1000 }).write("PK", () => running.child.kill("SIGINT"));
  });
  const { status, stderr } = await running.result;
  assert.equal(status, 1);
  assert.match(stderr, /Installation interrupted/);
  assert.deepEqual(filesUnder(box, "."), ["main.tf"]);
});
