import { parsePattern } from "../../addresses/pattern.ts";
import { formatInstance } from "../../addresses/resource.ts";
import { existingState, listInstances, useStateAddresses } from "../../workspace/state/state-queries.ts";
import { defineCommand } from "../command.ts";
import { flag } from "../flags.ts";
import { jsonFlags, showSensitiveFlag } from "../shared-flags.ts";
import { readAccess, stateReadFlags } from "../state-flags.ts";

export default defineCommand({
  summary: "List the resource instances in the state.",
  description: "Each ADDRESS names a module, resource or instance to narrow the list to.",
  arguments: ["[ADDRESS...]"],
  writesData: true,
  flags: {
    ...jsonFlags,
    ...showSensitiveFlag,
    id: flag.string("ID", "List only instances with this id."),
    ...stateReadFlags,
  },
  async run(invocation) {
    const { args, flags, context, terminal } = invocation;
    terminal.streamLines();
    const targets = args.map((text) => parsePattern(text));
    const state = await useStateAddresses(context, readAccess(invocation), existingState);
    const resolved = targets.map((target) => terminal.secrets.keys.resolve(target));
    for (const address of listInstances(state, resolved, flags.id)) terminal.print(formatInstance(address));
  },
});
