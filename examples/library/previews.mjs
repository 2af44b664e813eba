// Puts up a preview of the static site for each of two branches, at once, and takes both down again.
import { cp, mkdtemp, rm } from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import { openWorkspace } from "tufa";

async function preview(branch) {
  const dir = await mkdtemp(path.join(os.tmpdir(), "preview-"));
  for (const name of ["main.tufa.ts", "site.provider.ts"]) {
    await cp(new URL(`../static-site/${name}`, import.meta.url), path.join(dir, name));
  }
  const onEvent = (event) => {
    if (event.type === "step-complete") console.log(`${branch}: ${event.step} ${event.address}`);
  };

  const workspace = await openWorkspace({ dir });
  try {
    await workspace.init();
    const plan = await workspace.plan({ variables: { title: branch }, signal: AbortSignal.timeout(60_000) });
    console.log(`${branch}: ${plan.summary.add} to add`);
    const { outputs } = await workspace.apply(plan, { onEvent });
    console.log(`${branch}: up at ${outputs.open_in_a_browser}`);
    const { summary } = await workspace.destroy();
    console.log(`${branch}: ${summary.destroy} destroyed`);
  } finally {
    await workspace.close();
    await rm(dir, { recursive: true });
  }
}

await Promise.all(["main", "redesign"].map(preview));
