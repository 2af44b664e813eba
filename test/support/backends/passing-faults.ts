// The part of the contract in which a relay throttles requests and spoils their answers.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { it, type TestContext } from "node:test";
import pLimit from "p-limit";
import type { Context } from "../../../src/workspace/context.ts";
import type { RootModule } from "../../../src/workspace/state/backend-config.ts";
import { initBackend } from "../../../src/workspace/state/backend-init.ts";
import { forceUnlock } from "../../../src/workspace/state/state-transfer.ts";
import { createWorkspace, deleteWorkspace, listWorkspaces } from "../../../src/workspace/state/workspaces.ts";
import { addressesIn, dataObject, LOCKED, lockIdOf, open, recordCreation, store } from "../states.ts";
import { type Exchange, RETRY_AFTER_MS, type Relay } from "./relay.ts";

/** An initialized folder with a state and a relay of its own. */
interface Relayed {
  readonly relay: Relay;
  readonly context: Context & { warnings: { summary: string }[] };
  readonly root: RootModule;
}

/** Checks the outcome of the steps that it gives to `exposed`, during which a request fails. */
type Operation = (project: Relayed, exposed: (steps: () => Promise<unknown>) => Promise<void>) => Promise<void>;

const LARGE_BYTES = 20_000;

/** The lock is free, and the state has these objects. */
async function assertSettled({ context }: Relayed, addresses: string[]): Promise<void> {
  const next = await open(context, LOCKED);
  await next.close();
  assert.deepEqual([addressesIn(next.state), context.warnings], [addresses, []]);
}

const applying: Operation = async (project, exposed) => {
  await exposed(() => store(project.context, dataObject("a")));
  await assertSettled(project, ["terraform_data.a"]);
};

const recovering: Operation = async (project, exposed) => {
  const { context, root } = project;
  const dead = await open(context, LOCKED);
  await recordCreation(dead, dataObject("a"));
  const id = await lockIdOf(context);
  await exposed(async () => {
    await forceUnlock(context, root, id, true);
    await (await open(context, { lock: { operation: "test", timeout: 30_000 } })).close();
    context.warnings.length = 0;
  });
  await assertSettled(project, ["terraform_data.a"]);
  // Only now that its lock is gone for good can the dead run be let go of.
  await dead.close().catch(() => undefined);
};

const managingWorkspaces: Operation = async ({ context, root }, exposed) => {
  await exposed(async () => {
    await initBackend(context, root);
    await createWorkspace(context, root, "blue", LOCKED);
    await deleteWorkspace({ ...context, workspaceName: "default" }, root, "blue", LOCKED);
  });
  assert.deepEqual([await listWorkspaces(context, root), context.warnings], [["default"], []]);
};

/** Throttles the request at this position, and closes the connection in place of the answer to its repetition. */
function failAt(relay: Relay, position: number): () => void {
  const target = () => relay.exchanges[position];
  let repetition: Exchange | undefined;
  relay.throttles = (exchange) => exchange === target();
  relay.spoils = (exchange) => {
    if (repetition || !target() || exchange.call !== target().call) return undefined;
    if (exchange.contentLength !== target().contentLength) return undefined;
    repetition = exchange;
    return "closed";
  };
  return function assertWaited() {
    const { call, startedAt = 0 } = target() ?? {};
    if (call && repetition) assert.ok(repetition.startedAt - startedAt >= RETRY_AFTER_MS - 5, `${call} came too soon.`);
  };
}

export function passingFaultTests(relayed: (t: TestContext) => Promise<Relayed>, hasWorkspaces: boolean): void {
  /** Resolves to the number of requests. */
  async function run(t: TestContext, operation: Operation, position = Infinity): Promise<number> {
    const project = await relayed(t);
    const { relay } = project;
    let exchanges: Exchange[] = [];
    try {
      await operation(project, async (steps) => {
        relay.exchanges.length = 0;
        const assertWaited = failAt(relay, position);
        await steps();
        assertWaited();
        exchanges = [...relay.exchanges];
        failAt(relay, Infinity);
      });
    } catch (cause) {
      throw new Error(`With a fault at request ${position}, ${relay.exchanges[position]?.call}: ${cause}`, { cause });
    }
    for (const { call, userAgent } of exchanges) if (call) assert.match(`${userAgent}`, /^Tufa\//, call);
    return exchanges.length;
  }

  const operations = { "an apply": applying, "force-unlock and recovery": recovering };
  if (hasWorkspaces) operations["init and the workspace commands"] = managingWorkspaces;
  for (const [name, operation] of Object.entries(operations)) {
    it(`outlasts a 429 and a lost answer at any request of ${name}, and names itself in each`, async (t) => {
      const limit = pLimit(8);
      const positions = [...Array(await run(t, operation)).keys()];
      const outcomes = await Promise.allSettled(positions.map((at) => limit(() => run(t, operation, at))));
      assert.deepEqual(
        outcomes.flatMap(({ reason }) => reason?.message ?? []),
        [],
      );
    });
  }

  it("reads back a state that was stored but answered with an error, and does not send it again", async (t) => {
    const project = await relayed(t);
    const isUpload = ({ bytes }: Exchange) => bytes > LARGE_BYTES;
    project.relay.spoils = (exchange) => (isUpload(exchange) ? "502" : undefined);
    const holder = await open(project.context, LOCKED);
    holder.state.put(dataObject("large", randomBytes(LARGE_BYTES).toString("hex")));
    await holder.save().finally(holder.close);
    assert.equal(project.relay.exchanges.filter(isUpload).length, 1);
    await assertSettled(project, ["terraform_data.large"]);
  });
}
