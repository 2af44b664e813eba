import { fail } from "../../diagnostics/diagnostic.ts";
import { type DotGraph, renderDot } from "../../render/dot.ts";
import { applyGraph, dependencyGraph } from "../../workspace/graph.ts";
import { readPlanFile } from "../../workspace/plans/plan-file.ts";
import { defineCommand } from "../command.ts";
import { flag } from "../flags.ts";
import { variableFlags } from "../shared-flags.ts";

const TYPES = ["plan", "plan-refresh-only", "plan-destroy", "apply"];

export default defineCommand({
  summary: "Write the graph of what depends on what, in Graphviz's DOT language.",
  description: 'To see it, run "tufa graph | dot -Tsvg > graph.svg".',
  writesData: true,
  flags: {
    plan: flag.string("FILE", "Show the order in which a saved plan would be applied."),
    type: flag.string(
      "KIND",
      "apply, the default with -plan; or plan, plan-refresh-only or plan-destroy, which are alike.",
    ),
    "draw-cycles": flag.boolean("If there is a cycle, write the graph anyway, with the cycle in red."),
    "module-depth": flag.integer("Has no effect.", -1),
    verbose: flag.boolean("Has no effect."),
    ...variableFlags,
  },
  async run({ flags, variables, context, terminal }) {
    if (flags.type && !TYPES.includes(flags.type)) {
      fail("Unsupported graph type", `There is no "${flags.type}" graph. The types are ${TYPES.join(", ")}.`);
    }
    const saved = flags.plan ? await readPlanFile(context, flags.plan, { variables }) : undefined;
    const type = flags.type || (saved ? "apply" : "plan");
    const write = (graph: DotGraph): void => terminal.write(renderDot(graph));
    if (type === "apply") return write(saved ? applyGraph(saved.plan) : { nodes: [], edges: [] });
    write(await dependencyGraph(context, { variables, onCycle: flags["draw-cycles"] ? write : undefined }, saved));
  },
});
