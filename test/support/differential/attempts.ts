// One plan and apply, by either tool, from the same files, state and cloud.
import { workspaceInProcess } from "../program-bench.ts";
import type { Sandbox } from "../sandbox.ts";
import type { Cloud } from "./cloud.ts";
import { isPartial, type Request } from "./edits.ts";

export interface Attempt {
  /** Why there is no plan. */
  readonly refusal?: string;
  /** "ACTION ADDRESS" for each create, read, update, delete and replace. */
  readonly actions: string[];
  readonly failure?: string;
  readonly state: string;
  readonly things: Cloud["things"];
  readonly log: Cloud["log"];
  /** Tufa's alone: the plan's `resource_changes`, and the actions of a second plan after a whole run. */
  readonly changes?: { address: string; change: { actions: string[]; before?: { id: string } } }[];
  readonly leftOver?: string[];
  /** What it refused to replace for the sake of users outside the selection, and then replaced when that was named. */
  readonly named?: string[];
}

export const STATE_FILE = "terraform.tfstate";
const COMPARED = /^(create|read|update|delete|replace) /;

function aftermath(box: Sandbox, { things, log }: Cloud) {
  return { state: box.exists(STATE_FILE) ? box.read(STATE_FILE) : "", things, log };
}

export async function byOpenTofu(box: Sandbox, cloud: Cloud, { mode, target, exclude }: Request): Promise<Attempt> {
  const flags = [...target.map((each) => `-target=${each}`), ...exclude.map((each) => `-exclude=${each}`)];
  const command = mode === "destroy" ? "destroy" : "apply";
  const { stdout } = await box.tofu([command, "-auto-approve", "-json", ...flags], { status: "any" });
  const events = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const errors = events
    .filter(({ diagnostic }) => diagnostic?.severity === "error")
    .map(({ diagnostic }) => `${diagnostic.summary}: ${diagnostic.detail}`);
  const isPlanned =
    events.some(({ type }) => type === "change_summary") && errors.every((text) => !text.startsWith("Cycle"));
  const planned = events
    .filter(({ type }) => type === "planned_change")
    .map(({ change }) => `${change.action} ${change.resource.addr}`);
  const outcome = isPlanned ? { failure: errors[0] } : { refusal: errors[0] };
  return { ...outcome, actions: planned.filter((line) => COMPARED.test(line)), ...aftermath(box, cloud) };
}

function actionsOf(plan): string[] {
  return (plan.toJSON().resource_changes ?? [])
    .map(({ address, change: { actions } }) => `${actions.length > 1 ? "replace" : actions[0]} ${address}`)
    .filter((line) => COMPARED.test(line));
}

/** One island's refusal would stop them all, so this takes the remedy that the refusal offers. */
async function planNaming(workspace, request: Request, named: string[]) {
  const plan = await workspace.plan({ ...request, replace: named }).catch((cause) => cause);
  const refusal = plan.diagnostics?.find(({ summary }) => summary.startsWith("Replaced objects are in use"));
  const more = refusal?.detail.split("\n\n")[0].match(/(?<=^ {2})\S+$/gm) ?? [];
  const isNew = more.some((address) => !named.includes(address));
  return isNew ? planNaming(workspace, request, [...named, ...more]) : { plan, named };
}

/** With `module`, that program is the root module. */
export async function byTufa(box: Sandbox, cloud: Cloud, request: Request, module?: object): Promise<Attempt> {
  const workspace = workspaceInProcess({ dir: box.dir, env: box.env, module });
  try {
    const { plan, named } = await planNaming(workspace, request, []);
    if (plan instanceof Error) return { refusal: plan.message, actions: [], ...aftermath(box, cloud) };
    const failure = await workspace.apply(plan).then(
      () => undefined,
      ({ message }) => message,
    );
    const isWhole = !failure && request.mode === "normal" && !isPartial(request);
    const leftOver = isWhole ? actionsOf(await workspace.plan()) : [];
    const changes = plan.toJSON().resource_changes ?? [];
    return { failure, actions: actionsOf(plan), changes, leftOver, named, ...aftermath(box, cloud) };
  } finally {
    await workspace.close();
  }
}
