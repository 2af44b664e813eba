import assert from "node:assert/strict";
import { it } from "node:test";
import { dataObject, LOCKED, open, store, stored } from "../states.ts";
import { backendContract, lockIdIn, type Subject } from "./contract.ts";
import { assertReadsRemoteState } from "./remote-state.ts";
import { failingEachRequest, type Service, type StandIn, startStandIn, THROTTLED } from "./stand-ins/stand-in.ts";

/** The contract on a stand-in, and the faults that a relay cannot cause inside TLS. */
export function standInContract(services: Record<string, Service>, subject: Omit<Subject<StandIn>, "start">) {
  const contract = backendContract({
    ...subject,
    usesTls: true,
    start: () => startStandIn(services),
    env: (port) => ({ ...contract.server().env(port), ...subject.env?.(port) }),
  });

  for (const [name, fault] of [
    ["a 429", THROTTLED],
    ["a lost answer", "unanswered"],
  ] as const) {
    it(`outlasts ${name} at each kind of request`, async (t) => {
      contract.server().fault = failingEachRequest(fault);
      t.after(() => delete contract.server().fault);
      const { context } = await contract.project(t);
      await store(context, dataObject("a"));
      await (await open(context, LOCKED)).close();
      assert.deepEqual([await stored(context), context.warnings], [["terraform_data.a"], []]);
    });
  }

  it("gives a lock an ID by which OpenTofu can break it", async (t) => {
    const { box, context } = await contract.project(t);
    await store(context, dataObject("a"));
    const holder = await open(context, LOCKED);
    await box.tofu(["force-unlock", "-force", lockIdIn(await open(context, LOCKED).then(String, String))]);
    await (await open(context, LOCKED)).close();
    await holder.close();
  });

  it("says in the log where the credentials of each request came from", async (t) => {
    const { context } = await contract.project(t);
    const lines: string[] = [];
    await store({ ...context, onRequest: (line) => lines.push(line) }, dataObject("a"));
    assert.ok(lines.length > 0);
    for (const line of lines) assert.match(line, /with credentials from [A-Z]\w+$/);
  });

  it("serves as terraform_remote_state", async (t) => assertReadsRemoteState((await contract.project(t)).box));

  return contract;
}
