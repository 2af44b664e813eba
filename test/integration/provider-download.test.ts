import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import http from "node:http";
import { it } from "node:test";
import { strToU8, zipSync } from "fflate";
import { downloadProvider } from "../support/providers.ts";
import { sandbox } from "../support/sandbox.ts";
import { listen } from "../support/ssh.ts";

// This is how the tests get their providers on a machine without micromamba.
it("takes a pinned provider from a registry only if its checksum matches", async (t) => {
  const box = await sandbox(t);
  const archive = zipSync({ "terraform-provider-a_v1.0.0": strToU8("program"), LICENSE: strToU8("text") });
  const registry = http.createServer((request, response) => {
    const shasum =
      request.url.startsWith("/v1/providers/acme/a/1.0.0/download/") &&
      createHash("sha256").update(archive).digest("hex");
    response.end(request.url === "/a.zip" ? archive : JSON.stringify({ download_url: "/a.zip", shasum }));
  });
  t.after(() => registry.close());
  const address = `http://127.0.0.1:${await listen(registry)}`;
  await downloadProvider(address, "acme/a/1.0.0", box.dir);
  assert.equal(box.read("terraform-provider-a_v1.0.0"), "program");
  await assert.rejects(downloadProvider(address, "acme/a/2.0.0", box.dir), /checksum/);
});
