import { hasChanges } from "../../engine/plan.ts";
import { PlanFailure, plan, type SavedPlan } from "../../workspace/plans/plan.ts";
import { writePlanFile } from "../../workspace/plans/plan-file.ts";
import { defineCommand } from "../command.ts";
import { flag } from "../flags.ts";
import { planFlags, planOptions } from "../plan-flags.ts";
import { withRunView } from "../run-view.ts";

function advice(file: string | undefined): string {
  if (!file) return "This plan was not saved, so an apply will plan again. To apply exactly a plan, save it with -out.";
  return `Saved the plan to: ${file}\n\nTo carry out exactly these actions, run:\n    tufa apply ${JSON.stringify(file)}`;
}

export default defineCommand({
  summary: "Show what an apply would change.",
  flags: {
    out: flag.string("FILE", "Save the plan, for apply and show."),
    "detailed-exitcode": flag.boolean("Exit with 2 if there are changes, 0 if there are none."),
    "generate-config-out": flag.string("FILE", "Write configuration for imports that have none to this new file."),
    "generate-moves-out": flag.string("FILE", "Write moved blocks for objects that look renamed to this new file."),
    ...planFlags,
  },
  run(invocation) {
    const { flags, context } = invocation;
    return withRunView(invocation, async (view) => {
      const options = {
        ...planOptions(invocation, "OperationTypePlan"),
        generateMovesOut: flags["generate-moves-out"] || undefined,
      };
      const generateConfigOut = flags["generate-config-out"] || undefined;
      const save = async (saved: SavedPlan): Promise<void> => {
        if (flags.out) await writePlanFile(context, flags.out, saved);
      };
      const saved = await plan(context, { ...options, generateConfigOut, onEvent: view.emit }).catch(async (cause) => {
        if (cause instanceof PlanFailure) await save(cause.saved);
        throw cause;
      });
      await save(saved);
      view.plan(saved.plan, saved.config);
      if (!hasChanges(saved.plan)) return 0;
      view.advise(advice(flags.out));
      return flags["detailed-exitcode"] ? 2 : 0;
    });
  },
});
