import { planAndApply } from "../../workspace/plans/apply.ts";
import { defineCommand } from "../command.ts";
import { planFlags, planOptions } from "../plan-flags.ts";
import { withRunView } from "../run-view.ts";

export default defineCommand({
  summary: "Bring the state up to date with the real objects.",
  description: 'It does not ask. To see the differences first, use "tufa apply -refresh-only".',
  flags: planFlags,
  run(invocation) {
    return withRunView(invocation, async (view) => {
      const options = planOptions(invocation, "OperationTypeRefresh", "refresh-only");
      const result = await planAndApply(invocation.context, {
        ...options,
        allowEmpty: true,
        onEvent: view.emit,
        approve: async ({ config }) => config.module.files.length > 0,
      });
      if (result) view.outputs(result.outputs);
    });
  },
});
