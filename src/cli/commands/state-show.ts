import { parseInstance } from "../../addresses/parse.ts";
import { renderObject } from "../../render/state.ts";
import { schemaOf } from "../../render/stored-objects.ts";
import { inspectObject } from "../../workspace/state/inspect.ts";
import { defineCommand } from "../command.ts";
import { showSensitiveFlag } from "../shared-flags.ts";
import { readAccess, stateReadFlags } from "../state-flags.ts";

export default defineCommand({
  summary: "Show the attributes of one resource instance.",
  arguments: ["ADDRESS"],
  writesData: true,
  flags: { ...showSensitiveFlag, ...stateReadFlags },
  async run(invocation) {
    const { args, flags, context, terminal } = invocation;
    const { object, schemas } = await inspectObject(context, parseInstance(args[0] ?? ""), readAccess(invocation));
    const listing = { showSensitive: flags["show-sensitive"] };
    terminal.write(renderObject(object, schemaOf(object, schemas), terminal.style, listing));
  },
});
