import { fail, TufaError } from "../../diagnostics/diagnostic.ts";
import { parseExpression } from "../../hcl/parse.ts";
import { withoutParentheses } from "../../hcl/static.ts";
import { concealValue } from "../../render/conceal.ts";
import { renderType } from "../../render/type.ts";
import { renderValue } from "../../render/value.ts";
import type { Secrets } from "../../secrets/secrets.ts";
import { type Evaluator, openEvaluator } from "../../workspace/evaluate.ts";
import { defineCommand } from "../command.ts";
import { readEntries } from "../console-input.ts";
import { flag } from "../flags.ts";
import { idleSelectionFlags } from "../plan-flags.ts";
import { inputFlag, jsonIntoFlag } from "../shared-flags.ts";
import { readAccess, stateReadFlags } from "../state-flags.ts";

const HELP = `Type an expression to see its value, or type(EXPRESSION) to see its type. An open bracket or a trailing
backslash continues it on the next line. To leave, type "exit" or press Ctrl-D.`;

const idleLockFlags = {
  lock: flag.boolean("Has no effect: the console never locks the state.", true),
  "lock-timeout": flag.duration("Has no effect."),
};

async function answer(evaluator: Evaluator, secrets: Secrets, text: string): Promise<string> {
  if (text === "") return "";
  if (text === "help") return HELP;
  const expression = withoutParentheses(parseExpression({ name: "<console-input>", text: `${text}\n` }));
  if (expression.kind !== "call" || expression.name !== "type")
    return renderValue(concealValue(await evaluator.evaluate(expression), secrets));
  const [argument, ...extra] = expression.args;
  if (!argument || extra.length > 0 || expression.expandFinal) {
    fail("Invalid call of type", "It takes exactly one argument.", expression.range);
  }
  return renderType((await evaluator.evaluate(argument)).type);
}

export default defineCommand({
  summary: "Evaluate expressions against the configuration and the state.",
  description: `${HELP}\nExpressions may also be piped in; the first error then ends the command.`,
  writesData: true,
  flags: { ...stateReadFlags, ...inputFlag, ...jsonIntoFlag, ...idleLockFlags, ...idleSelectionFlags },
  async run(invocation) {
    const { context, terminal } = invocation;
    terminal.streamLines();
    const interactive = process.stdin.isTTY === true;
    // Piped lines are expressions, not answers to questions.
    const evaluator = await openEvaluator(
      interactive ? context : { ...context, ask: undefined },
      readAccess(invocation),
    );
    terminal.showDiagnostics();
    for await (const entry of readEntries(terminal, interactive, context.signal)) {
      if (entry === "exit") break;
      try {
        terminal.print(await answer(evaluator, terminal.secrets, entry));
      } catch (cause) {
        if (!interactive || !(cause instanceof TufaError)) throw cause;
        for (const diagnostic of cause.diagnostics) terminal.report(diagnostic);
      }
      terminal.showDiagnostics();
    }
  },
});
