import { formatInstance } from "../../addresses/resource.ts";
import { type Action, actionSteps } from "../../engine/actions.ts";
import { type Plan, summarize } from "../../engine/plan.ts";
import { type Cause, describeCause } from "./cause.ts";
import { headlineOf, noticesOf } from "./notices.ts";
import { type Entry, reviewOf } from "./review.ts";
import { changedOutputs, recordedDrift, type StateOnlyChange } from "./state-only.ts";
import type { Trails } from "./trails.ts";

/** The summary for policy tools, on one line. It holds no value, and `scrub` is given every text in it. */
export function summaryJson(plan: Plan, scrub: (text: string) => string): string {
  const { entries, trails } = reviewOf(plan);
  const document = {
    format_version: "1.0",
    headline: headlineOf(plan),
    errored: plan.errored,
    totals: summarize(plan.changes),
    changes: entries.map((entry) => changeJson(entry, trails)),
    drift: recordedDrift(plan).map(stateOnlyJson),
    outputs: changedOutputs(plan).map(stateOnlyJson),
    notices: noticesOf(plan),
  };
  return JSON.stringify(document, (_, member: unknown) => (typeof member === "string" ? scrub(member) : member));
}

function changeJson({ change, causes }: Entry, trails: Trails): object {
  return {
    address: formatInstance(change.address),
    deposed: change.deposed,
    actions: actionsOf(change.action),
    causes: causes.map((cause) => ({
      ...causeJson(cause),
      follows: cause.link?.objects.map(({ address }) => formatInstance(address)),
      roots:
        cause.link &&
        trails.rootsOf(cause).map((root) => ({ address: formatInstance(root.address), ...causeJson(root) })),
    })),
  };
}

function causeJson(cause: Cause): object {
  const { kind, attributes, variables, isUncertain } = cause;
  return { kind, text: describeCause(cause), attributes, variables, certain: !isUncertain };
}

function stateOnlyJson({ name, action }: StateOnlyChange): object {
  return { address: name, actions: actionsOf(action) };
}

function actionsOf(action: Action): readonly string[] {
  return action === "no-op" ? ["no-op"] : actionSteps(action);
}
