import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import fc from "fast-check";
import { formatObjectId } from "../../../src/state/state.ts";
import { loadRoot } from "../../../src/workspace/config.ts";
import type { Context } from "../../../src/workspace/context.ts";
import { initBackend } from "../../../src/workspace/state/backend-init.ts";
import { forceUnlock } from "../../../src/workspace/state/state-transfer.ts";
import type { Sandbox } from "../sandbox.ts";
import { contextIn, dataObject, lockIdOf, open, store } from "../states.ts";

const KILLS = 20;
const STATE_BYTES = 5_000_000;
const WIDTH = 4;
const DEPTH = 3;

/** Chains side by side, and then a resource that keeps the apply from ending. */
function configuration(run: number): string {
  const layers = Array.from({ length: DEPTH }, (_, layer) => {
    const input = layer === 0 ? "count.index" : `terraform_data.run${run}_${layer - 1}[count.index].id`;
    return `resource "terraform_data" "run${run}_${layer}" {\n count = ${WIDTH}\n input = ${input}\n}`;
  });
  const last = `resource "terraform_data" "last${run}" {
    input = terraform_data.run${run}_${DEPTH - 1}[*].id
    provisioner "local-exec" { command = "sleep 100" }
  }`;
  return [...layers, last].join("\n");
}

/**
 * Kills applies at seeded points, each in a folder of its own that is then deleted, and checks from the next folder that
 * state has every result that was printed, and names every other create that was started.
 */
export async function killRepeatedly(box: Sandbox, first: Context, backendFile: string, needsUnlock: boolean) {
  // Most of the bytes are in one object that no run targets, which leaves the time to the backend.
  await store(first, dataObject("ballast", "0123456789".repeat(STATE_BYTES / 20)));
  const results = new Map<string, string>();
  const started = new Set<string>();
  const points = fc.sample(fc.integer({ min: 1, max: 2 * WIDTH * DEPTH }), { seed: 18, numRuns: KILLS });

  async function newRunner(run: number) {
    box.write({ [`${run}/backend.tf.json`]: backendFile, [`${run}/main.tf`]: configuration(run) });
    const context = contextIn(box.path(String(run)), box.env);
    const root = await loadRoot(context);
    await initBackend(context, root);
    return { context, root };
  }

  await newRunner(0);
  for (const [run, point] of points.entries()) {
    const flags = ["-auto-approve", "-no-color", "-lock-timeout=60s", `-target=terraform_data.last${run}`];
    const apply = box.start("tufa", ["apply", ...flags], { cwd: String(run) });
    await apply.waitFor(new RegExp(`(?:: Creati(?:ng|on complete)[^]*?){${point}}`));
    await apply.stop();
    assert.equal((await apply.result).status, "SIGKILL");
    rmSync(box.path(String(run)), { recursive: true });
    for (const [, name] of apply.stdout.matchAll(/^(\S+): Creating/gm)) started.add(name);
    for (const [, name, id] of apply.stdout.matchAll(/^(\S+): Creation complete .*\[id=(.+)\]$/gm))
      results.set(name, id);

    const { context, root } = await newRunner(run + 1);
    if (needsUnlock) await forceUnlock(context, root, await lockIdOf(context), true);
    const found = await open(context);
    await found.close();
    const ids = new Map(found.state.objects().map((object) => [formatObjectId(object), object.attributes]));
    const unfinished = found.unfinished.operations().map(formatObjectId);
    for (const [name, id] of results) assert.ok(ids.get(name)?.includes(id), `Kill ${run + 1} lost ${name}.`);
    for (const name of started)
      assert.ok(ids.has(name) || unfinished.includes(name), `Kill ${run + 1} forgot ${name}.`);
    assert.ok(ids.get("terraform_data.ballast").length >= STATE_BYTES);
  }
  assert.ok(results.size >= KILLS);
}
