import { fail } from "../diagnostics/diagnostic.ts";
import { hasChanges, type Plan, type PlanMode } from "../engine/plan.ts";
import { formatObjectId } from "../state/state.ts";
import type { Question } from "../workspace/context.ts";
import { applySaved, planAndApply } from "../workspace/plans/apply.ts";
import type { SavedPlan } from "../workspace/plans/plan.ts";
import { readPlanFile } from "../workspace/plans/plan-file.ts";
import type { CommandInvocation } from "./command.ts";
import { flag } from "./flags.ts";
import { askAboutLateChanges } from "./late-changes.ts";
import { planFlags, planOptions } from "./plan-flags.ts";
import { withRunView } from "./run-view.ts";

export const applyFlags = {
  "auto-approve": flag.boolean("Do not ask before going ahead."),
  "suppress-forget-errors": flag.boolean(
    "Let a destroy succeed although it leaves objects with destroy = false running.",
  ),
  ...planFlags,
};

type ApplyInvocation = CommandInvocation<typeof applyFlags>;

/** Wrappers recognise these questions by their words, and answer them. */
function questionFor(mode: PlanMode, workspace: string): Question {
  const where = workspace === "default" ? "" : ` in workspace "${workspace}"`;
  const final = "There is no undo. Only 'yes' will be accepted to confirm.";
  if (mode === "destroy") {
    const description = `Tufa is about to destroy everything listed above.\n${final}`;
    return { title: `Do you really want to destroy all resources${where}?`, description };
  }
  if (mode === "refresh-only") {
    const description = `Only the state changes; no real object is touched.\n${final}`;
    return { title: `Would you like to update the state${where} to reflect these detected changes?`, description };
  }
  const description = "Tufa is about to make the changes listed above.\nOnly 'yes' will be accepted to approve.";
  return { title: `Do you want to perform these actions${where}?`, description };
}

function refuseLeftRunning({ changes }: Plan): void {
  const names = changes
    .filter(({ reason }) => reason?.startsWith("forgot_"))
    .map((change) => `\n  ${formatObjectId(change)}`);
  if (names.length === 0) return;
  const detail = `These have destroy = false, so they are out of the state and still exist:${names.join("")}\n\nTo accept that, use -suppress-forget-errors.`;
  fail("Destroy was successful but left behind forgotten instances", detail);
}

/** Plans, asks and applies; or applies a saved plan. Returns the exit status. */
export function runApply(invocation: ApplyInvocation, given: { planFile?: string; mode?: "destroy" }): Promise<number> {
  const { flags, context, terminal, confirm } = invocation;
  return withRunView(invocation, async (view) => {
    const options = { ...planOptions(invocation, "OperationTypeApply", given.mode), onEvent: view.emit };
    if (flags.json && !given.planFile && !flags["auto-approve"]) {
      fail("Plan file or -auto-approve required", "With -json there is nobody to ask for approval.");
    }
    const approve = async ({ plan, config, backend }: SavedPlan): Promise<boolean> => {
      view.plan(plan, config);
      return flags["auto-approve"] || !hasChanges(plan) || confirm(questionFor(plan.mode, backend.workspace));
    };
    const approveLate = flags["auto-approve"] ? undefined : askAboutLateChanges(view, confirm);
    const saved = given.planFile ? await readPlanFile(context, given.planFile, options) : undefined;
    if (saved) view.savedPlan(saved.plan);

    const result = saved
      ? await applySaved(context, saved, options)
      : await planAndApply(context, { ...options, approve, approveLate, prompts: !flags["auto-approve"] });
    if (!result) {
      terminal.print(options.mode === "destroy" ? "Destroy cancelled." : "Apply cancelled.");
      return 1;
    }
    view.applied(result.plan, given.mode ?? "apply");
    if (result.plan.mode === "destroy" && !flags["suppress-forget-errors"]) refuseLeftRunning(result.plan);
    if (!given.mode) view.outputs(result.outputs);
    return 0;
  });
}
