import { parseInstance } from "../../addresses/parse.ts";
import { concealObject } from "../../render/conceal.ts";
import { stateJson } from "../../render/json/state.ts";
import { renderObject } from "../../render/state.ts";
import { schemaOf } from "../../render/stored-objects.ts";
import { State } from "../../state/state.ts";
import { inspectObject } from "../../workspace/state/inspect.ts";
import { defineCommand } from "../command.ts";
import { jsonFlags, showSensitiveFlag } from "../shared-flags.ts";
import { readAccess, stateReadFlags } from "../state-flags.ts";

export default defineCommand({
  summary: "Show the attributes of one resource instance.",
  arguments: ["ADDRESS"],
  writesData: true,
  flags: { ...jsonFlags, ...showSensitiveFlag, ...stateReadFlags },
  async run(invocation) {
    const { args, flags, context, terminal } = invocation;
    const access = { ...readAccess(invocation), isVerbatim: flags.json };
    const { object, schemas } = await inspectObject(context, parseInstance(args[0] ?? ""), access);
    terminal.printJson(() => {
      const alone = new State();
      alone.put(object);
      return stateJson(alone, schemas, terminal.dialect());
    });
    if (flags.json) return;
    const listing = { showSensitive: flags["show-sensitive"] };
    const shown = concealObject(object, schemas, terminal.secrets);
    terminal.write(renderObject(shown, schemaOf(object, schemas), terminal.style, listing));
  },
});
