// One folder serves every tenant. `plan` saves a plan for review, and `apply`, in another process, carries it out.
import path from "node:path";
import { openWorkspace, TufaError } from "tufa";

const [command, tenant = "", days = "30"] = process.argv.slice(2);
const planFile = path.resolve(`${tenant}.tfplan`);
const variables = { tenant, days: Number(days) };

const COMMANDS = {
  async plan(workspace) {
    const plan = await workspace.plan({ variables });
    await plan.save(planFile);
    for (const { address, actions } of plan.changes) console.log(`${actions.join(" and ")} ${address}`);
  },
  async apply(workspace) {
    const { outputs } = await workspace.apply(await workspace.loadPlan(planFile));
    console.log(`${tenant} publishes to ${outputs.events}`);
  },
  async destroy(workspace) {
    const { summary } = await workspace.destroy({ variables });
    console.log(`${summary.destroy} destroyed`);
  },
};
const ADVICE = {
  locked: "Another run is working on this tenant.",
  "stale-plan": "The tenant has changed since this plan was made. Plan again.",
  "no-state": "There is no such tenant.",
};

if (!Object.hasOwn(COMMANDS, command) || !/^[a-z0-9-]+$/.test(tenant) || !process.env.STATE_BUCKET) {
  console.error("Usage: STATE_BUCKET=NAME node platform.mjs plan|apply|destroy TENANT [DAYS]");
  process.exit(2);
}

const workspace = await openWorkspace({
  dir: path.join(import.meta.dirname, "stack"),
  backendConfig: { bucket: process.env.STATE_BUCKET, key: `tenants/${tenant}.tfstate` },
  lockTimeout: 60_000,
});
try {
  await workspace.init();
  await COMMANDS[command](workspace);
} catch (error) {
  if (!(error instanceof TufaError)) throw error;
  console.error(ADVICE[error.code] ?? error.message);
  process.exitCode = 1;
} finally {
  await workspace.close();
}
