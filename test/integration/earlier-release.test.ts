// What release 0.1.0 left of an apply on the http backend that was killed while it uploaded its one result. The
// fixture's address is reached through a proxy, since the journal's name depends on it.
import assert from "node:assert/strict";
import { cpSync, readdirSync, readFileSync, rmSync } from "node:fs";
import http from "node:http";
import { buffer } from "node:stream/consumers";
import { it, type TestContext } from "node:test";
import { sandbox } from "../support/sandbox.ts";
import { listen } from "../support/ssh.ts";

const fixture = (name: string) => new URL(`../fixtures/formats/release-0.1.0/${name}`, import.meta.url);

async function leftBehind(t: TestContext) {
  const server = { state: readFileSync(fixture("stored.tfstate")) };
  const proxy = http.createServer(async (request, response) => {
    const body = await buffer(request);
    if (request.method === "POST") server.state = body;
    response.end(request.method === "GET" ? server.state : "");
  });
  t.after(() => proxy.close().closeAllConnections());
  const box = await sandbox(t, {
    "main.tf": readFileSync(fixture("main.tf")),
    "saved.tfplan": readFileSync(fixture("saved.tfplan")),
    ".terraform/terraform.tfstate": readFileSync(fixture("backend.tfstate")),
  });
  cpSync(fixture("journals"), box.path(".terraform/journals"), { recursive: true });
  box.env.HTTP_PROXY = `http://127.0.0.1:${await listen(proxy)}`;
  return { box, server };
}

it("recovers the journal that was kept in .terraform, into the remote state", async (t) => {
  const { box, server } = await leftBehind(t);
  const { stdout } = await box.tufa(["plan", "-no-color"]);
  assert.match(stdout, /Recovered from an interrupted run/);
  assert.match(stdout, /No changes/);
  assert.match(String(server.state), /"name":"done"/);
  assert.deepEqual(readdirSync(box.path(".terraform/journals")), []);
});

it("applies the plan that was saved, unless the journal shows it to be stale", async (t) => {
  const stale = await leftBehind(t);
  assert.match((await stale.box.tufa(["apply", "saved.tfplan"], { status: 1 })).stderr, /Saved plan is stale/);
  const { box, server } = await leftBehind(t);
  rmSync(box.path(".terraform/journals"), { recursive: true });
  assert.match((await box.tufa(["apply", "-no-color", "saved.tfplan"])).stdout, /1 added, 0 changed/);
  assert.match(String(server.state), /"name":"done"/);
});
