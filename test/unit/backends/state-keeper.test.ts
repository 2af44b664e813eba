import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import path from "node:path";
import { it, type TestContext } from "node:test";
import { JournalFile } from "../../../src/backends/local/journal-file.ts";
import { StateKeeper } from "../../../src/backends/state-keeper.ts";
import { EnvelopeCipher } from "../../../src/encryption/envelope.ts";
import { Outage } from "../../../src/net/outage.ts";
import { parseState } from "../../../src/state/format.ts";
import { temporaryFolder } from "../../support/folder.ts";
import { addressesIn, contextIn, dataObject, recordCreation } from "../../support/states.ts";

/** A store that, like most remote ones, cannot keep a journal. */
function remote(t: TestContext) {
  const surroundings = contextIn(temporaryFolder(t));
  const server = { uploads: [] as Uint8Array[], answer: async () => {} };
  const store = {
    location: "the server",
    read: async () => server.uploads.at(-1),
    async write(data: Uint8Array) {
      await server.answer();
      server.uploads.push(data);
    },
  };
  function open() {
    const journal = new JournalFile(path.join(surroundings.dir, "journal"));
    return StateKeeper.open({ store, journal, cipher: new EnvelopeCipher("state"), surroundings, patience: 150 }, true);
  }
  const uploaded = () => addressesIn(parseState(server.uploads.at(-1) ?? "", "the upload").state);
  return { server, open, uploaded, ...surroundings };
}

it("uploads a result before it counts as recorded, in one upload for results that come together", async (t) => {
  const { server, open, uploaded } = remote(t);
  const keeper = await open();
  await Promise.all(["a", "b", "c"].map((name) => recordCreation(keeper, dataObject(name))));
  assert.equal(uploaded().length, 3);
  await keeper.close();
  assert.equal(server.uploads.length, 1);
});

it("does not hold each change up for the upload of a large state", async (t) => {
  const { server, open, uploaded } = remote(t);
  const keeper = await open();
  await recordCreation(keeper, dataObject("large", "x".repeat(1_000_000)));
  let release = () => {};
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  server.answer = () => released;
  for (const name of ["a", "b", "c"]) await recordCreation(keeper, dataObject(name));
  assert.equal(uploaded().length, 1);
  release();
  await keeper.close();
  assert.equal(uploaded().length, 4);
});

it("gives up on a server that stays away, and recovers from the journal when it is back", async (t) => {
  const { server, open, uploaded, dir, warnings } = remote(t);
  const keeper = await open();
  await recordCreation(keeper, dataObject("before"));
  server.answer = () => Promise.reject(new Outage("no answer"));
  await assert.rejects(
    recordCreation(keeper, dataObject("during")),
    /Failed to record a change: the server: no answer/,
  );
  await assert.rejects(keeper.record({ begins: { action: "create", address: dataObject("after").address } }));
  await assert.rejects(keeper.close(), /errored\.tfstate/);

  server.answer = async () => {};
  await (await open()).close();
  assert.doesNotMatch(warnings[0]?.detail ?? "", /terraform_data\.after/);
  assert.deepEqual(uploaded(), ["terraform_data.before", "terraform_data.during"]);
  assert.deepEqual(readFileSync(path.join(dir, "errored.tfstate")), server.uploads.at(-1));
});
