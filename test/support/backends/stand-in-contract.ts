import assert from "node:assert/strict";
import { it } from "node:test";
import { dataObject, LOCKED, lockIdOf, open, store } from "../states.ts";
import { backendContract, type Subject } from "./contract.ts";
import { assertReadsRemoteState } from "./remote-state.ts";
import { type Service, type StandIn, startStandIn } from "./stand-ins/stand-in.ts";

/** The contract on a stand-in, and what else holds for all of them. */
export function standInContract(services: Record<string, Service>, subject: Omit<Subject<StandIn>, "start">) {
  const contract = backendContract({
    ...subject,
    interception: (standIn) => ({ ...standIn, isProxy: true }),
    start: () => startStandIn(services),
    env: (port) => ({ ...contract.server().env(port), ...subject.env?.(port) }),
  });

  it("gives a lock an ID by which OpenTofu can break it", async (t) => {
    const { box, context } = await contract.project(t);
    await store(context, dataObject("a"));
    const holder = await open(context, LOCKED);
    await box.tofu(["force-unlock", "-force", await lockIdOf(context)]);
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
