import assert from "node:assert/strict";
import { it } from "node:test";
import { ContainerClient, ContainerSASPermissions, StorageSharedKeyCredential } from "@azure/storage-blob";
import { backendContract } from "../support/backends/contract.ts";
import { forward, startAzurite, startHttps } from "../support/backends/servers.ts";
import { dataObject, LOCKED, open, store, stored } from "../support/states.ts";

// The account that azurite's documentation gives.
const ACCOUNT = "devstoreaccount1";
const KEY = "Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6IFsuFq2UVErCz4I6tq/K1SZFPTOtr/KBHBeksoGMGw==";

let container: ContainerClient;
let peerEnv: NodeJS.ProcessEnv;

/** OpenTofu speaks only HTTPS, to `ACCOUNT.blob.SUFFIX`. This suffix turns all before it into a user name. */
function startFront(azuritePort: number) {
  return startHttps((request, response) => {
    const { url: path, headers } = request;
    if (path?.startsWith("/metadata/")) {
      const authentication = { loginEndpoint: `https://${headers.host}`, audiences: ["test"] };
      response.end(JSON.stringify({ authentication, suffixes: { storage: `test@${headers.host}/${ACCOUNT}` } }));
      return;
    }
    forward(request, response, azuritePort);
  });
}

const { project } = backendContract({
  type: "azurerm",
  async start() {
    const azurite = await startAzurite();
    const credential = new StorageSharedKeyCredential(ACCOUNT, KEY);
    container = new ContainerClient(`http://127.0.0.1:${azurite.port}/${ACCOUNT}/states`, credential);
    await container.create();
    const front = await startFront(azurite.port);
    peerEnv = { ARM_METADATA_HOST: `127.0.0.1:${front.port}`, SSL_CERT_FILE: front.certificate };
    return { port: azurite.port, stop: () => front.stop().then(azurite.stop) };
  },
  arguments: (key) => ({ storage_account_name: ACCOUNT, container_name: "states", key, access_key: KEY }),
  env: (port) => ({ AZURE_STORAGE_SERVICE_ENDPOINT: `http://127.0.0.1:${port}/${ACCOUNT}` }),
  peerEnv: () => peerEnv,
});

it("signs in with a SAS token, keeps the blob's metadata, and snapshots it once a run", async (t) => {
  const expiresOn = new Date(Date.now() + 3_600_000);
  const url = await container.generateSasUrl({ permissions: ContainerSASPermissions.parse("racwdl"), expiresOn });
  const { context, name } = await project(t, { access_key: null, sas_token: new URL(url).search, snapshot: true });
  const blob = container.getBlockBlobClient(name);
  await blob.upload("", 0, { metadata: { owner: "web" } });
  await store(context, dataObject("a"), dataObject("b"));
  assert.deepEqual(await stored(context), ["terraform_data.a", "terraform_data.b"]);
  assert.deepEqual((await blob.getProperties()).metadata, { owner: "web" });
  const page = await container.listBlobsFlat({ prefix: name, includeSnapshots: true }).byPage().next();
  assert.equal(page.value.segment.blobItems.length, 2);
});

it("writes no more once its lease is broken", async (t) => {
  const { context, name } = await project(t);
  const holder = await open(context, LOCKED);
  await container.getBlobClient(name).getBlobLeaseClient().breakLease(0);
  await store(context, dataObject("theirs"));
  await assert.rejects(
    holder.record({ edits: [{ kind: "put", object: dataObject("ours") }] }),
    /Failed to record a change/,
  );
  await assert.rejects(holder.close(), /errored\.tfstate/);
  assert.deepEqual(await stored(context), ["terraform_data.theirs"]);
});

it("does not take a missing container for an empty state", async (t) => {
  const { context } = await project(t);
  const config = JSON.stringify({ storage_account_name: ACCOUNT, container_name: "absent", key: "a", access_key: KEY });
  await assert.rejects(
    open(context, { savedBackend: { type: "azurerm", config, workspace: "default" } }),
    /container does not exist/,
  );
});

it("sends the customer's key, or the encryption scope, with each request that needs it", async (t) => {
  const expiresOn = new Date(Date.now() + 3_600_000);
  const url = new URL(
    await container.generateSasUrl({ permissions: ContainerSASPermissions.parse("racwdl"), expiresOn }),
  );
  let seen = [];
  // Azurite has neither, so the headers are noted and taken out on the way.
  const front = await startHttps((request, response) => {
    const { method, headers } = request;
    const isForBlob = method !== "DELETE" && !/comp=(list|lease)/.test(request.url);
    if (isForBlob) seen.push([method, headers["x-ms-encryption-key"] ?? headers["x-ms-encryption-scope"]]);
    for (const name of Object.keys(headers)) if (name.startsWith("x-ms-encryption-")) delete headers[name];
    forward(request, response, Number(url.port));
  });
  t.after(front.stop);
  const env = {
    AZURE_STORAGE_SERVICE_ENDPOINT: `https://127.0.0.1:${front.port}/${ACCOUNT}`,
    SSL_CERT_FILE: front.certificate,
  };
  const valuesSent = async (variables, methods) => {
    seen = [];
    const { context: plain } = await project(t, { access_key: null, sas_token: url.search, snapshot: true });
    const context = { ...plain, env: { ...plain.env, ...env, ...variables } };
    await store(context, dataObject("a"), dataObject("b"));
    assert.equal((await stored(context)).length, 2);
    return [...new Set(seen.filter(([method]) => methods.includes(method)).map(([, value]) => value))];
  };
  const key = Buffer.alloc(32, 7).toString("base64");
  assert.deepEqual(await valuesSent({ ARM_CUSTOMER_PROVIDED_KEY: key }, ["GET", "HEAD", "PUT"]), [key]);
  assert.deepEqual(await valuesSent({ ARM_ENCRYPTION_SCOPE: "ours" }, ["PUT"]), ["ours"]);
});
