// The smaller stored formats. State, journal and saved plan have their fixtures opened beside their other tests.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { it } from "node:test";
import { formatModuleVersions, parseModuleVersions } from "../../../src/install/providers/module-versions.ts";
import { decodeRecord } from "../../../src/pulumi/provider/record.ts";
import { formatState, parseState } from "../../../src/state/format.ts";

const fixture = (name: string) => readFileSync(new URL(`../../fixtures/formats/${name}`, import.meta.url), "utf8");
const later = (text: string) => text.replace(/(version\\?": ?)1\b/, (_, key) => `${key}2`);

it("opens version 1 of the provider records whole, and refuses a later one", () => {
  const text = fixture("provider-records-1.tfstate");
  const snapshot = parseState(text, "fixture");
  const { request, config, withheld } = snapshot.state.providers.get(
    'provider["example.test/acme/widget"].default_1_2_3',
  );
  assert.deepEqual([request.version, request.parameterization.name], ["1.2.3", "gadget"]);
  assert.deepEqual([config, withheld, snapshot.state.objects()], ['{"region":"north"}', ["token"], []]);
  assert.deepEqual(JSON.parse(formatState(snapshot)).resources, JSON.parse(text).resources);
  assert.throws(() => parseState(later(text), "fixture"), /later release/);
});

it("opens version 1 of the modules' provider versions whole, and refuses a later one", () => {
  const text = fixture("module-versions-1.lock");
  const versions = parseModuleVersions(text);
  assert.equal(versions.get("example.test/acme/widget").modules.get("module.old"), "1.0.0");
  assert.equal(formatModuleVersions(versions), text);
  assert.throws(() => parseModuleVersions(later(text)), /later release/);
});

it("opens version 1 of a Pulumi object's record, and refuses a later or a missing one", () => {
  const text = fixture("pulumi-record-1.private");
  const { provider, inputs, internals, retain, deleteTimeout } = decodeRecord(Buffer.from(text));
  assert.deepEqual(
    [provider.request.version, provider.config, provider.sealed.salt],
    ["1.2.3", { region: "north" }, "salt"],
  );
  assert.deepEqual([inputs, internals, retain, deleteTimeout], [{ size: 1 }, { __meta: "kept" }, true, 60]);
  assert.throws(() => decodeRecord(Buffer.from(JSON.stringify({ version: 3 }))), /later release/);
  assert.throws(() => decodeRecord(undefined), /missing or damaged/);
});

it("opens the name of the journal in a state, and leaves it out of a copy", () => {
  const snapshot = parseState(fixture("journal-id.tfstate"), "fixture");
  assert.equal(snapshot.journalId, "0my9t4i0m1da8a3");
  assert.equal(formatState(snapshot), fixture("unfinished.tfstate"));
  assert.throws(() => parseState(fixture("journal-id.tfstate").replace("0my9", "../"), "fixture"), /journal's ID/);
});

it("opens the name of a journal that has ended, and leaves it out of a copy", () => {
  const snapshot = parseState(fixture("ended-journal-id.tfstate"), "fixture");
  assert.deepEqual([snapshot.journalId, snapshot.endedJournalId], [undefined, "0my9t4i0m1da8a3"]);
  assert.equal(formatState(snapshot), fixture("unfinished.tfstate"));
});

it("opens the unfinished operations in a state whole", () => {
  const text = fixture("unfinished.tfstate");
  const snapshot = parseState(text, "fixture");
  assert.deepEqual(
    snapshot.unfinished.operations().map(({ action, address }) => `${action} ${address.name}`),
    ["delete earlier", "create now"],
  );
  assert.equal(formatState(snapshot), text);
});
