import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { after, before, it, type TestContext } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { loadRoot } from "../../../src/workspace/config.ts";
import { initBackend } from "../../../src/workspace/state/backend-init.ts";
import { forceUnlock } from "../../../src/workspace/state/state-transfer.ts";
import { createWorkspace, deleteWorkspace, listWorkspaces } from "../../../src/workspace/state/workspaces.ts";
import type { Result } from "../process.ts";
import { type Sandbox, sandbox } from "../sandbox.ts";
import { contextIn, dataObject, LOCKED, lockIdOf, open, recordCreation, store, stored } from "../states.ts";
import { killRepeatedly } from "./kills.ts";
import { passingFaultTests } from "./passing-faults.ts";
import { type Interception, Relay } from "./relay.ts";
import type { Server } from "./servers.ts";

export interface Subject<Started extends Server> {
  readonly type: string;
  /** Absent for the local backend. */
  start?(): Promise<Started>;
  /** The backend block's arguments for a state of this name, on a server at this port. */
  arguments(name: string, port: number, box: Sandbox): object;
  env?(port: number): NodeJS.ProcessEnv;
  /** What OpenTofu needs instead. */
  peerEnv?(): NodeJS.ProcessEnv;
  /** For a server that speaks TLS. */
  interception?(server: Started): Interception;
  readonly lacksWorkspaces?: boolean;
  /** The lock ends with the process that holds it. */
  readonly lockDiesWithHolder?: boolean;
}

const CHAIN = `
resource "terraform_data" "first" {}
resource "terraform_data" "second" { input = terraform_data.first.id }
resource "terraform_data" "slow" {
  input = terraform_data.second.id
  provisioner "local-exec" { command = "touch started; while [ -e hold ]; do sleep 0.05; done" }
}`;
const APPLY = ["apply", "-auto-approve", "-no-color"];

/** Waits until the apply is in the provisioner of its last resource. */
async function reachesHold(box: Sandbox, apply: Promise<Result>): Promise<void> {
  while (!box.exists("started")) {
    const ended = await Promise.race([apply, sleep(50)]);
    assert.equal(ended, undefined, `The apply ended early: ${ended?.stderr}`);
  }
}

/** Declares the tests that every backend must pass, and returns a way to set up more on the same server. */
export function backendContract<Started extends Server>(subject: Subject<Started>) {
  let server: Started | undefined;
  let relay: Relay | undefined;
  let states = 0;
  before(async () => {
    server = await subject.start?.();
    relay = server && (await Relay.to(server.port));
  });
  after(async () => {
    await relay?.cut();
    await server?.stop();
  });

  /** An initialized folder with a state of its own. */
  async function project(t: TestContext, overrides: object = {}, port = relay?.port ?? 0) {
    const box = await sandbox(t);
    const name = `state${++states}`;
    const block = { [subject.type]: { ...subject.arguments(name, port, box), ...overrides } };
    const files = { "backend.tf.json": JSON.stringify({ terraform: { backend: block } }), "main.tf": CHAIN };
    box.write(files);
    const peer = { env: subject.peerEnv?.() };
    Object.assign(box.env, subject.env?.(port));
    const context = contextIn(box.dir, box.env);
    const root = await loadRoot(context);
    await initBackend(context, root);
    return { box, context, root, files, name, peer };
  }

  it("stores a state and reads it back whole, under one lineage", async (t) => {
    const { context } = await project(t);
    const empty = await open(context);
    await empty.close();
    assert.equal(empty.exists, false);
    const large = dataObject("large", "naïve 🪨 ".repeat(100_000));
    await store(context, large);
    const first = await open(context);
    await first.close();
    await store(context, dataObject("small"));
    const second = await open(context);
    await second.close();
    assert.equal(second.state.get(large)?.attributes, large.attributes);
    assert.equal(second.state.objects().length, 2);
    assert.equal(second.lineage, first.lineage);
    assert.ok(second.serial > first.serial);
    assert.deepEqual(context.warnings, []);
  });

  it("lets one run at a time hold the lock, and others read or wait", async (t) => {
    const { context } = await project(t);
    const holder = await open(context, LOCKED);
    await assert.rejects(open(context, LOCKED), /Error acquiring the state lock/);
    await recordCreation(holder, dataObject("a"));
    assert.deepEqual(await stored(context), ["terraform_data.a"]);
    await assert.rejects(open(context, LOCKED), /Error acquiring the state lock/);
    const waiting = open(context, { lock: { operation: "test", timeout: 30_000 } });
    await sleep(200);
    await holder.close();
    const next = await waiting;
    await next.close();
    assert.equal(next.state.objects().length, 1);
  });

  it("breaks a lock only by its ID, and never a local one", async (t) => {
    const { context, root } = await project(t);
    const holder = await open(context, LOCKED);
    t.after(() => holder.close());
    const id = await lockIdOf(context);
    await assert.rejects(forceUnlock(context, root, "another-id", true), /Cannot unlock/);
    if (subject.type === "local") return assert.rejects(forceUnlock(context, root, id, true), /ends with the process/);
    await forceUnlock(context, root, id, true);
    await (await open(context, { lock: { operation: "test", timeout: 10_000 } })).close();
  });

  it("keeps workspaces apart", async (t) => {
    const { box, context, root, peer } = await project(t);
    if (subject.lacksWorkspaces) return assert.rejects(createWorkspace(context, root, "blue", LOCKED), /not supported/);
    await createWorkspace(context, root, "blue", LOCKED);
    await store(context, dataObject("in_blue"));
    await createWorkspace(context, root, "amber", LOCKED);
    assert.deepEqual(await listWorkspaces(context, root), ["default", "amber", "blue"]);
    assert.deepEqual(await stored(context), []);
    const seen = await box.tofu(["state", "list"], { env: { ...peer.env, TF_WORKSPACE: "blue" } });
    assert.equal(seen.stdout, "terraform_data.in_blue\n");
    await assert.rejects(deleteWorkspace(context, root, "blue", LOCKED), /terraform_data\.in_blue/);
    await deleteWorkspace(context, root, "blue", { ...LOCKED, force: true });
    assert.deepEqual(await listWorkspaces(context, root), ["default", "amber"]);
  });

  it("shares its set-up, state and lock with OpenTofu", async (t) => {
    const { box, context, peer } = await project(t);
    const holder = await open(context, LOCKED);
    await recordCreation(holder, dataObject("large", "x".repeat(700_000)));
    await holder.save();
    assert.match((await box.tofu(["plan"], { ...peer, status: 1 })).stderr, /Error acquiring the state lock/);
    await holder.close();
    assert.equal((await box.tofu(["state", "list"], peer)).stdout, "terraform_data.large\n");

    box.write({ hold: "" });
    const applying = box.tofu(APPLY, peer);
    await reachesHold(box, applying);
    await assert.rejects(open(context, LOCKED), /Error acquiring the state lock/);
    rmSync(box.path("hold"));
    await applying;
    assert.deepEqual(await stored(context), ["terraform_data.first", "terraform_data.second", "terraform_data.slow"]);
  });

  it("resumes from another folder after an apply is killed and its folder deleted", async (t) => {
    const { box, files } = await project(t);
    box.write({ hold: "" });
    const killed = box.start("tufa", APPLY);
    await reachesHold(box, killed.result);
    const [, id = ""] = await killed.waitFor(/second: Creation complete .*\[id=(.+)\]/);
    await killed.stop();
    rmSync(box.dir, { recursive: true });

    box.write({ "next/backend.tf.json": files["backend.tf.json"], "next/main.tf": CHAIN });
    const context = contextIn(box.path("next"), box.env);
    const root = await loadRoot(context);
    await initBackend(context, root);
    if (!subject.lockDiesWithHolder) {
      await forceUnlock(context, root, await lockIdOf(context), true);
    }
    const { stdout } = await box.tufa([...APPLY, "-lock-timeout=10s"], { cwd: "next" });
    assert.match(stdout, /terraform_data\.slow is tainted/);
    assert.match(stdout, /Resources: 1 added, 0 changed, 1 destroyed/);
    assert.ok(stdout.includes(`second: Refreshing state... [id=${id}]`));
  });

  it("names a create that was in flight, to every plan and in any folder, until an apply settles it", async (t) => {
    const { box, context, peer } = await project(t);
    const interrupted = await open(context, LOCKED);
    await recordCreation(interrupted, dataObject("done"));
    await interrupted.record({ begins: { action: "create", address: dataObject("first").address } });
    await interrupted.close();
    for (const _ of ["once", "again"]) await (await open(context, LOCKED)).close();
    assert.deepEqual(
      context.warnings.map(({ detail }) => detail.match(/creating \S+/g)),
      [["creating terraform_data.first:"], ["creating terraform_data.first:"]],
    );
    assert.equal((await box.tofu(["state", "list"], peer)).stdout, "terraform_data.done\n");
    assert.match((await box.tufa(APPLY)).stdout, /creating terraform_data\.first/);
    await stored(context);
    assert.equal(context.warnings.length, 2);
  });

  if (subject.start) {
    it("loses no reported result in 20 kills at a state of 5 MB, each with its folder deleted", async (t) => {
      const { box, context, files } = await project(t, {}, server?.port);
      await killRepeatedly(box, context, files["backend.tf.json"], !subject.lockDiesWithHolder);
    });

    if (!subject.lacksWorkspaces)
      it("keeps its journal where neither tool takes it for a workspace", async (t) => {
        const { box, context, root, peer } = await project(t);
        await createWorkspace(context, root, "blue", LOCKED);
        for (const workspaceName of ["default", "blue"]) {
          const holder = await open({ ...context, workspaceName }, LOCKED);
          for (const name of ["a", "b"]) await recordCreation(holder, dataObject(name));
          assert.deepEqual(await listWorkspaces(context, root), ["default", "blue"]);
          const { stdout } = await box.tofu(["workspace", "list"], peer).finally(holder.close);
          assert.deepEqual(stdout.match(/[^\s*]+/g)?.sort(), ["blue", "default"]);
        }
      });

    it("writes no more once its lock has been broken", async (t) => {
      const { box, context, root } = await project(t);
      const holder = await open(context, LOCKED);
      for (const name of ["a", "b"]) await recordCreation(holder, dataObject(name));
      await forceUnlock(context, root, await lockIdOf(context), true);
      // The http protocol has no way to ask for the lock, and servers refuse a write only while another holds it.
      const takeOver = () => open(context, { lock: { operation: "test", timeout: 30_000 } });
      const early = subject.type === "http" ? await takeOver() : undefined;
      // A run trusts for a second what it has seen of its lock.
      await sleep(1000);
      await assert.rejects(recordCreation(holder, dataObject("ours")), /Failed to record a change/);
      await holder.close().catch(() => assert.ok(box.exists("errored.tfstate")));
      const successor = early ?? (await takeOver());
      await recordCreation(successor, dataObject("theirs")).finally(successor.close);
      assert.deepEqual(await stored(context), ["terraform_data.a", "terraform_data.b", "terraform_data.theirs"]);
    });

    passingFaultTests(async (t) => {
      const own = await Relay.to(server.port, subject.interception?.(server));
      t.after(() => own.cut());
      return { relay: own, ...(await project(t, {}, own.port)) };
    }, !subject.lacksWorkspaces);

    it("finishes an apply during which the server goes away and comes back", async (t) => {
      const { box, context } = await project(t);
      box.write({ hold: "" });
      const applying = box.tufa(APPLY);
      await reachesHold(box, applying);
      await relay?.cut();
      rmSync(box.path("hold"));
      await sleep(2000);
      await relay?.mend();
      assert.match((await applying).stdout, /Resources: 3 added/);
      const session = await open(context, LOCKED);
      await session.close();
      assert.equal(session.state.objects().filter((object) => !object.tainted).length, 3);
      assert.deepEqual(context.warnings, []);
    });
  }

  const absent = () => assert.fail("There is no server.");
  return { project, port: () => server?.port ?? 0, server: () => server ?? absent(), relay: () => relay ?? absent() };
}
