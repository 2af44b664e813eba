import { type Diagnostic, hasErrors } from "../../diagnostics/diagnostic.ts";
import { diagnosticsOf } from "../../diagnostics/failure.ts";
import { diagnosticJson } from "../../render/json/diagnostic.ts";
import { concealDiagnostic } from "../../secrets/diagnostics.ts";
import { testFileNames } from "../../testing/files/needs.ts";
import { folderDialect } from "../../workspace/dialect.ts";
import { validate } from "../../workspace/validate.ts";
import { defineCommand } from "../command.ts";
import { flag } from "../flags.ts";
import { inFolder } from "../folder-argument.ts";
import { jsonFlags, testDirectoryFlag, variableFlags } from "../shared-flags.ts";

function validationJson(diagnostics: readonly Diagnostic[]): string {
  const errors = diagnostics.filter(({ severity }) => severity === "error").length;
  const document = {
    format_version: "1.0",
    valid: errors === 0,
    error_count: errors,
    warning_count: diagnostics.length - errors,
    diagnostics: diagnostics.map(diagnosticJson),
  };
  return JSON.stringify(document, null, 2);
}

export default defineCommand({
  summary: "Check the configuration, without variable values, state or remote services.",
  description: 'Providers and modules must be installed, which "tufa init -backend=false" is enough for.',
  arguments: ["[DIR]"],
  flags: {
    ...jsonFlags,
    "no-tests": flag.boolean("Leave test files unchecked."),
    ...testDirectoryFlag,
    ...variableFlags,
  },
  async run({ args, flags, variables, context, terminal }) {
    const diagnostics: Diagnostic[] = [];
    const report = (diagnostic: Diagnostic): void => void diagnostics.push(diagnostic);
    try {
      const inner = { ...inFolder(context, args[0]), report };
      const testDirectory = flags["test-directory"] || undefined;
      const options = { variables, deprecation: flags.deprecation };
      await validate(inner, options);
      if (!flags["no-tests"] && testFileNames(inner.dir, folderDialect(inner), testDirectory).length > 0) {
        const { validateTests } = await import("../../testing/runner/validate.ts");
        await validateTests(inner, { ...options, testDirectory });
      }
    } catch (cause) {
      diagnostics.push(...diagnosticsOf(cause));
    }

    const status = hasErrors(diagnostics) ? 1 : 0;
    terminal.printJson(() => validationJson(diagnostics.map((each) => concealDiagnostic(each, terminal.secrets))));
    if (flags.json) return status;
    diagnostics.forEach(context.report);
    terminal.showDiagnostics();
    const success = terminal.style.bold(terminal.style.green("Success!"));
    if (diagnostics.length === 0) terminal.print(`${success} The configuration is valid.`);
    else if (status === 0) terminal.print(`\n${success} The configuration is valid, but there were some warnings.`);
    return status;
  },
});
