import { writeFile } from "node:fs/promises";
import path from "node:path";
import { fail, messageOf } from "../../diagnostics/diagnostic.ts";
import { renderJunit } from "../../testing/reports/junit.ts";
import { suiteStatus } from "../../testing/results.ts";
import { TestSuite } from "../../testing/runner/suite.ts";
import { defineCommand } from "../command.ts";
import { flag } from "../flags.ts";
import { parallelismFlag, parallelismOf } from "../plan-flags.ts";
import { jsonFlags, testDirectoryFlag, variableFlags } from "../shared-flags.ts";
import { testView } from "../test-view.ts";

export default defineCommand({
  summary: "Run the module's .tftest.hcl files.",
  description: "Unless it is mocked, a run creates real objects. They are destroyed when its file ends.",
  flags: {
    filter: flag.list("FILE", "Run only this test file. May be repeated."),
    ...testDirectoryFlag,
    verbose: flag.boolean("Show the plan or state of each run."),
    "junit-xml": flag.string("FILE", "Also write the results to this file, as JUnit XML."),
    ...parallelismFlag,
    ...jsonFlags,
    ...variableFlags,
  },
  async run({ flags, variables, context, terminal }) {
    const view = testView(terminal);
    const suite = await TestSuite.load(context, {
      variables,
      testDirectory: flags["test-directory"] || undefined,
      filter: flags.filter,
      verbose: flags.verbose,
      parallelism: parallelismOf(flags),
      deprecation: flags.deprecation,
    });
    // A second interrupt ends the process at once, and the states are only in memory.
    process.on("exit", () => {
      for (const cleanup of suite.abandon()) view.cleanup(cleanup);
      terminal.flush();
    });

    view.start(suite.files);
    const files = await suite.run(view);
    view.end(files);
    const report = flags["junit-xml"];
    if (report) {
      await writeFile(path.resolve(context.dir, report), renderJunit(files)).catch((cause) =>
        fail("Failed to write the JUnit report", `${messageOf(cause)}.`),
      );
    }
    if (context.signal.aborted) fail("Interrupted", "The tests were asked to stop, so some may not have run.");
    return suiteStatus(files) === "pass" ? 0 : 1;
  },
});
