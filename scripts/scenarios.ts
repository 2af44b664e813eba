// npm run scenarios -- [--record | --reference] [FILE or FOLDER...]
// Replays scenarios against the built command, or against OpenTofu, or records their answers.
import { parseArgs } from "node:util";
import { tofuProgram } from "../test/support/programs.ts";
import { CLI } from "../test/support/sandbox.ts";
import { checkScenario, recordScenario, scenarioFiles } from "../test/support/scenario/scenario.ts";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { record: { type: "boolean" }, reference: { type: "boolean" } },
});
const program = values.reference ? [await tofuProgram()] : [process.execPath, CLI];
const files = (positionals.length > 0 ? positionals : ["test/scenarios"]).flatMap(scenarioFiles);

let failed = 0;
for (const file of files) {
  const problems = await (values.record ? recordScenario(file) : checkScenario(file, program));
  if (problems.length === 0) continue;
  failed++;
  console.log(problems.join("\n"));
}
console.log(`${files.length - failed} passed, ${failed} failed`);
process.exitCode = failed > 0 || files.length === 0 ? 1 : 0;
