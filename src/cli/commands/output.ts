import { fail, warning } from "../../diagnostics/diagnostic.ts";
import { concealOutputs } from "../../render/conceal.ts";
import { outputsJson } from "../../render/json/outputs.ts";
import { renderOutputs, renderValue } from "../../render/value.ts";
import { didYouMean } from "../../support/suggest.ts";
import { toJson } from "../../values/json.ts";
import { formatNumber } from "../../values/number-text.ts";
import { describeOne } from "../../values/type-relations.ts";
import type { Value } from "../../values/value.ts";
import { learnSecrets } from "../../workspace/state/learn-secrets.ts";
import { useState } from "../../workspace/state/state-queries.ts";
import { defineCommand } from "../command.ts";
import { flag } from "../flags.ts";
import { jsonFlags, showSensitiveFlag } from "../shared-flags.ts";
import { readAccess, stateReadFlags } from "../state-flags.ts";

function rawText(name: string, value: Value): string {
  if (value.kind === "string" || value.kind === "bool") return String(value.value);
  if (value.kind === "number") return formatNumber(value.value);
  const what = value.kind === "null" ? "null" : describeOne(value.type);
  return fail("Unsupported value for -raw", `"${name}" is ${what}, not a string, number or bool. Use -json.`);
}

export default defineCommand({
  summary: "Show the root module's outputs, as last applied.",
  description: "An output that is asked for by NAME, or as JSON, is shown even if it is sensitive.",
  arguments: ["[NAME]"],
  flags: {
    ...jsonFlags,
    raw: flag.boolean("Write one string, number or bool bare, with no line break."),
    ...showSensitiveFlag,
    ...stateReadFlags,
  },
  async run(invocation) {
    const { args, flags, context, terminal } = invocation;
    const [name] = args;
    if (flags.raw && flags.json) fail("Conflicting flags", "Give either -raw or -json.");
    if (flags.raw && !name) fail("Output name required", "-raw writes a single output: tufa output -raw NAME.");
    const access = readAccess(invocation);
    const stored = await useState(context, access, (opened) => opened);
    const { outputs } = stored.state;

    if (!name) terminal.printJson(() => outputsJson(outputs));
    if (outputs.size === 0 && !flags.json) {
      context.report(warning("No outputs found", "The state has no outputs. Declare one, and apply or refresh."));
    } else if (name) {
      terminal.writeVerbatim();
      const hint = didYouMean(name, outputs.keys()) || " A new output appears after the next apply.";
      const { value } = outputs.get(name) ?? fail(`Output "${name}" not found`, `The state has no such output.${hint}`);
      terminal.printJson(() => toJson(value));
      if (flags.raw) terminal.write(rawText(name, value));
      else if (!flags.json) terminal.print(renderValue(value));
    } else if (!flags.json) {
      if (!flags["show-sensitive"]) await learnSecrets(context, stored, access);
      terminal.write(
        renderOutputs(concealOutputs(outputs, terminal.secrets), { showSensitive: flags["show-sensitive"] }),
      );
    }
  },
});
