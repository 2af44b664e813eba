import assert from "node:assert/strict";
import { after, before, describe, it, type TestContext } from "node:test";
import { forward, type Server, startHttps, startVault } from "../support/backends/servers.ts";
import { GOOGLE_SIGN_IN, SERVICE_ACCOUNT } from "../support/backends/stand-ins/google-sign-in.ts";
import { cloudKms, keyVault } from "../support/backends/stand-ins/key-services.ts";
import { failingEachRequest, type StandIn, startStandIn, THROTTLED } from "../support/backends/stand-ins/stand-in.ts";
import { type Sandbox, sandbox } from "../support/sandbox.ts";
import { contextIn, dataObject, store, stored } from "../support/states.ts";

const AES = { aes_gcm: { main: { keys: "key_provider.TYPE.main" } } };

function encryption(type: string, settings: object, method: object = AES): string {
  const state = { method: `method.${Object.keys(method)[0]}.main` };
  return JSON.stringify({ key_provider: { [type]: { main: settings } }, method, state }).replace("TYPE", type);
}

/** OpenTofu reads what Tufa encrypted, and the other way round. */
async function assertShared(box: Sandbox, TF_ENCRYPTION: string) {
  box.env.TF_ENCRYPTION = TF_ENCRYPTION;
  const context = contextIn(box.dir, box.env);
  await store(context, dataObject("a", "marzipan"), dataObject("b"));
  assert.doesNotMatch(box.read("terraform.tfstate"), /marzipan/);
  await box.tofu(["state", "rm", "terraform_data.b"]);
  assert.doesNotMatch(box.read("terraform.tfstate"), /marzipan/);
  assert.deepEqual(await stored(context), ["terraform_data.a"]);
}

function storedWith(box: Sandbox, TF_ENCRYPTION: string, env: object = {}) {
  return stored(contextIn(box.dir, { ...box.env, TF_ENCRYPTION, ...env }));
}

describe("openbao, with a real Vault", () => {
  let vault: Server;
  const address = () => `http://127.0.0.1:${vault.port}`;
  before(async () => {
    vault = await startVault();
    const headers = { "x-vault-token": "root" };
    for (const route of ["sys/mounts/transit", "sys/mounts/team/keys", "transit/keys/old", "team/keys/keys/new"]) {
      const body = route.startsWith("sys") ? '{"type":"transit"}' : "{}";
      assert.ok((await fetch(`${address()}/v1/${route}`, { method: "POST", headers, body })).ok);
    }
  });
  after(() => vault.stop());

  it("shares state with OpenTofu, and names a refusal", async (t) => {
    const box = await sandbox(t);
    Object.assign(box.env, { VAULT_ADDR: address(), BAO_TOKEN: "root" });
    const config = encryption("openbao", { key_name: "old" });
    await assertShared(box, config);
    await assert.rejects(storedWith(box, config, { BAO_TOKEN: "wrong" }), /Cannot get a key from OpenBao.*403/s);
  });

  it("sends associated data, and decrypts with what the state recorded", async (t) => {
    const box = await sandbox(t);
    const settings = { address: address(), token: "root", key_name: "old" };
    const TF_ENCRYPTION = encryption("openbao", { ...settings, associated_data: "b3Vycw==" });
    const sent: string[] = [];
    const front = await startHttps((request, response) => {
      request.on("data", (data) => sent.push(JSON.parse(data).associated_data));
      forward(request, response, vault.port);
    });
    t.after(front.stop);
    const through = TF_ENCRYPTION.replace(address(), `https://127.0.0.1:${front.port}`);
    await store(contextIn(box.dir, { TF_ENCRYPTION: through, VAULT_CACERT: front.certificate }), dataObject("a"));
    const later = encryption("openbao", { ...settings, address: `https://127.0.0.1:${front.port}` });
    // Unlike OpenBao, Vault may leave the data out when it makes a key, and then refuses to decrypt.
    await storedWith(box, later, { BAO_SKIP_VERIFY: "true" }).catch(() => undefined);
    assert.deepEqual(sent, ["b3Vycw==", "b3Vycw=="]);
  });

  it("falls back on the old key when the service refuses to decrypt with the new one", async (t) => {
    const box = await sandbox(t);
    const common = { address: address(), token: "root", encrypted_metadata_alias: "vault" };
    const old = { ...common, key_name: "old" };
    const main = { ...common, key_name: "new", transit_engine_path: "/team/keys", key_length: 16 };
    await store(contextIn(box.dir, { TF_ENCRYPTION: encryption("openbao", old) }), dataObject("a"));
    const TF_ENCRYPTION = JSON.stringify({
      key_provider: { openbao: { old, main } },
      method: { aes_gcm: { old: { keys: "key_provider.openbao.old" }, main: { keys: "key_provider.openbao.main" } } },
      state: { method: "method.aes_gcm.main", fallback: { method: "method.aes_gcm.old" } },
    });
    await store(contextIn(box.dir, { TF_ENCRYPTION }), dataObject("b"));
    assert.equal((await storedWith(box, encryption("openbao", main))).length, 2);
  });
});

describe("the clouds' key services, with stand-ins", () => {
  let standIn: StandIn;
  before(async () => {
    standIn = await startStandIn({
      ...GOOGLE_SIGN_IN,
      "cloudkms.googleapis.com": cloudKms,
      "ours.vault.azure.net": keyVault,
    });
  });
  after(() => standIn.stop());

  const GCP = {
    kms_encryption_key: "projects/p/locations/global/keyRings/r/cryptoKeys/k",
    key_length: 32,
    credentials: JSON.stringify(SERVICE_ACCOUNT),
  };
  const AZURE = { vault_uri: "https://ours.vault.azure.net", vault_key_name: "state", key_length: 32 };
  // Issues a token whose text is the resource that was asked for.
  const AZ = `
    const accessToken = process.argv.find((word) => word.startsWith("https://"));
    console.log(JSON.stringify({ accessToken, expires_on: 4e9, id: "sub", tenantId: "tenant", "azure-cli": "2.60.0" }));`;

  async function project(t: TestContext) {
    const box = await sandbox(t, { "az.cjs": AZ });
    Object.assign(box.env, standIn.env());
    box.addCommand("az", [process.execPath, box.path("az.cjs")]);
    return box;
  }

  for (const [name, type, settings] of [
    ["gcp_kms", "gcp_kms", GCP],
    ["azure_vault", "azure_vault", AZURE],
    ["azure_vault with a symmetric key", "azure_vault", { ...AZURE, symmetric: true, symmetric_key_size: 256 }],
  ] as const) {
    it(`${name} shares state with OpenTofu, and outlasts passing faults`, async (t) => {
      const box = await project(t);
      box.write({ "main.tf": 'resource "terraform_data" "a" { input = "marzipan" }' });
      box.env.TF_ENCRYPTION = encryption(type, settings);
      await box.tufa(["apply", "-auto-approve"]);
      await box.tofu(["apply", "-auto-approve", "-replace=terraform_data.a"]);
      assert.doesNotMatch(box.read("terraform.tfstate"), /marzipan/);
      standIn.fault = failingEachRequest("closed", THROTTLED);
      t.after(() => delete standIn.fault);
      assert.equal((await box.tufa(["state", "list"])).stdout, "terraform_data.a\n");
    });
  }

  it("gcp_kms needs the same additional data to decrypt", async (t) => {
    const box = await project(t);
    const withData = (additional_authenticated_data?: string) =>
      encryption("gcp_kms", { ...GCP, additional_authenticated_data });
    await store(contextIn(box.dir, { ...box.env, TF_ENCRYPTION: withData("b3Vycw==") }), dataObject("a"));
    assert.deepEqual(await storedWith(box, withData("b3Vycw==")), ["terraform_data.a"]);
    await assert.rejects(storedWith(box, withData()), /Decryption failed/);
    await assert.rejects(storedWith(box, withData("ours!")), /must be in base64/);
  });

  it("refuses incomplete settings by name", async (t) => {
    const box = await project(t);
    for (const [type, settings, message] of [
      ["gcp_kms", { ...GCP, key_length: undefined }, /"key_length" is required/],
      ["azure_vault", { ...AZURE, vault_uri: "ours" }, /"vault_uri" must be an HTTPS URL/],
      ["azure_vault", { ...AZURE, symmetric: true }, /"symmetric_key_size" must be/],
      ["openbao", { key_name: "a", key_length: 24 }, /"key_length" must be 16, 32 or 64/],
      ["external", { command: [] }, /"command" must name a program/],
    ] as const) {
      await assert.rejects(storedWith(box, encryption(type, settings)), message);
    }
  });
});

describe("external programs", () => {
  const FILES = {
    // Its two keys differ, as a public and a private one do.
    "my keys.cjs": `
      console.log('{"magic":"OpenTofu-External-Key-Provider","version":1}');
      const { external_data } = JSON.parse(require("fs").readFileSync(0, "utf8"));
      const keys = { encryption_key: btoa("public"), decryption_key: external_data?.id === "k1" ? btoa("private") : undefined };
      console.log(JSON.stringify({ keys, meta: { external_data: { id: "k1" } } }));`,
    "method.cjs": `
      console.log('{"magic":"OpenTofu-External-Encryption-Method","version":1}');
      const { key = "", payload } = JSON.parse(require("fs").readFileSync(0, "utf8"));
      if (atob(key) !== (process.argv[2] ?? "")) throw "the wrong key";
      console.log(JSON.stringify({ payload: Buffer.from(payload, "base64").map((byte) => ~byte).toString("base64") }));`,
  };
  const node = (...args: string[]) => [process.execPath, ...args];
  const KEYS = { command: node("my keys.cjs") };
  const KEYED = {
    keys: "key_provider.TYPE.main",
    encrypt_command: node("method.cjs", "public"),
    decrypt_command: node("method.cjs", "private"),
  };

  it("share state with OpenTofu, with a key for each direction", async (t) => {
    const box = await sandbox(t, FILES);
    await assertShared(box, encryption("external", KEYS, { external: { main: KEYED } }));
  });

  it("share state with OpenTofu, without a key", async (t) => {
    const main = { encrypt_command: node("method.cjs"), decrypt_command: node("method.cjs") };
    await assertShared(await sandbox(t, FILES), encryption("external", KEYS, { external: { main } }));
  });

  it("have their failures named, and their output never quoted", async (t) => {
    const box = await sandbox(t, { "main.tf": "" });
    const header = `echo '{"magic":"OpenTofu-External-Key-Provider","version":1}'`;
    for (const [command, message] of [
      [["./absent"], /absent could not be started \(ENOENT\)/],
      [["sh", "-c", "echo marzipan; echo sealed >&2; exit 3"], /sh failed \(3\): sealed/],
      [["sh", "-c", "echo marzipan"], /first line must be/],
      [["sh", "-c", `${header}; echo marzipan`], /output has no "encryption_key"/],
    ] as const) {
      const env = { ...box.env, TF_ENCRYPTION: encryption("external", { command }) };
      const { stderr } = await box.tufa(["init"], { env, status: 1 });
      assert.match(stderr.replace(/\s+/g, " "), message);
      assert.doesNotMatch(stderr, /marzipan/);
    }
  });
});
