// npm run differential -- [--seed N] [--cases N] [--islands N] [--steps N] [--verbose]
// Edits random configurations, and holds Tufa to OpenTofu and to its own invariants. Case i has the seed N + i.
import { parseArgs } from "node:util";
import { runCase } from "../test/support/differential/run-case.ts";

const { values } = parseArgs({
  options: {
    seed: { type: "string", default: "1000" },
    cases: { type: "string", default: "50" },
    islands: { type: "string", default: "20" },
    steps: { type: "string", default: "4" },
    verbose: { type: "boolean" },
  },
});

const tally = new Map<string, number>();
const count = (name: string, more = 1) => tally.set(name, (tally.get(name) ?? 0) + more);
for (let index = 0; index < Number(values.cases); index++) {
  const options = { seed: Number(values.seed) + index, islands: Number(values.islands), steps: Number(values.steps) };
  const { problems, explained, compared } = await runCase(options);
  for (const problem of problems) console.log(values.verbose ? problem : problem.split("\n")[0]);
  count("configurations", options.islands);
  count("versions of them compared with OpenTofu", compared);
  count("problems", problems.length);
  for (const name of explained) count(`explained: ${name}`);
}
for (const [name, total] of tally) console.log(`${total} ${name}`);
process.exitCode = tally.get("problems") ? 1 : 0;
