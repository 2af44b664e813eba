import { throwOrReport } from "../../diagnostics/diagnostic.ts";
import { ignoreProblems } from "../../hcl/body.ts";
import { loadConfig } from "../../workspace/config.ts";
import type { Context } from "../../workspace/context.ts";
import { TestHarness } from "./harness.ts";
import { loadTests } from "./load.ts";
import type { TestOptions } from "./suite.ts";

/** Checks the test files, and the local modules that they name. The root module is left to `validate`. */
export async function validateTests(
  context: Context,
  { variables, testDirectory, deprecation }: Pick<TestOptions, "variables" | "testDirectory" | "deprecation">,
): Promise<void> {
  const quiet = { ...context, ask: undefined, report: ignoreProblems };
  const { root } = await loadConfig(quiet, { variables, unset: "unknown" });
  const tests = await loadTests(context, root, testDirectory);
  const subjects = [...new Set(tests.helpers.values())].filter(({ isLocal }) => isLocal);
  if (subjects.length === 0) return;
  const harness = await TestHarness.open(quiet, root, tests, { deprecation, startsProviders: true });
  const found = await Promise.all(subjects.map((subject) => harness.validate(harness.source(subject.root, new Map()))));
  throwOrReport(found.flat(), context.report);
}
