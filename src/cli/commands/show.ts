import { fail } from "../../diagnostics/diagnostic.ts";
import { concealPlan, concealState } from "../../render/conceal.ts";
import { configurationJson } from "../../render/json/configuration.ts";
import { planJson } from "../../render/json/plan.ts";
import { stateJson } from "../../render/json/state.ts";
import { renderMarkdown } from "../../render/review/markdown.ts";
import { unlistedNotices } from "../../render/review/notices.ts";
import { renderPage } from "../../render/review/page.ts";
import { renderNotices, renderSummary } from "../../render/review/summary.ts";
import { summaryJson } from "../../render/review/summary-json.ts";
import { renderState } from "../../render/state.ts";
import { SchemaTable } from "../../state/schema-table.ts";
import { State } from "../../state/state.ts";
import { stringifyJson } from "../../values/json-text.ts";
import { loadConfig, loadRoot } from "../../workspace/config.ts";
import { type GivenFile, readGivenFile } from "../../workspace/given-file.ts";
import { isPlan, readPlan } from "../../workspace/plans/plan-file.ts";
import { loadConfigSchemas } from "../../workspace/provider-schemas.ts";
import { inspectState, inspectStateFile, type ShownState } from "../../workspace/state/inspect.ts";
import { type CommandInvocation, defineCommand } from "../command.ts";
import { flag } from "../flags.ts";
import { inFolder } from "../folder-argument.ts";
import { planListing } from "../plan-listing.ts";
import { jsonFlags, showSensitiveFlag, variableFlags } from "../shared-flags.ts";

const showFlags = {
  state: flag.boolean("Show the latest state. This is the default."),
  plan: flag.string("FILE", "Show a saved plan."),
  config: flag.boolean("Show the configuration. Needs -json."),
  module: flag.string("DIR", "Show the declarations of one module, with nothing installed. Needs -json."),
  summary: flag.boolean("Give a saved plan as a line for each change, with its causes. Also with -json."),
  html: flag.boolean("Give a saved plan as one self-contained page for a reviewer."),
  markdown: flag.boolean("Give a saved plan as a comment for a pull request."),
  ...jsonFlags,
  ...showSensitiveFlag,
  ...variableFlags,
};

type Show = CommandInvocation<typeof showFlags>;

function showState({ flags, terminal }: Show, shown: ShownState | undefined): void {
  terminal.printJson(() =>
    stateJson(shown?.state ?? new State(), shown?.schemas ?? new SchemaTable(), terminal.dialect()),
  );
  if (flags.json) return;
  if (shown) {
    const state = concealState(shown.state, shown.schemas, terminal.secrets);
    terminal.write(renderState(state, shown.schemas, terminal.style, { showSensitive: flags["show-sensitive"] }));
  } else terminal.print("No state.");
}

async function showPlan({ flags, variables, context, terminal }: Show, file: GivenFile): Promise<void> {
  const saved = await readPlan(context, file, { variables });
  const { config, schemas } = saved;
  const { secrets, style } = terminal;
  const scrub = (text: string): string => secrets.scrub(text);
  terminal.printJson(() => {
    if (flags.summary) return summaryJson(concealPlan(saved.plan, secrets), scrub);
    return planJson({ plan: saved.plan, config, variables: saved.variables, ...schemas });
  });
  if (flags.json) return;
  const plan = flags["show-sensitive"] ? saved.plan : concealPlan(saved.plan, secrets);
  if (flags.summary) return terminal.write(renderSummary(plan, style));
  if (flags.html) return terminal.write(await renderPage(plan));
  if (flags.markdown) return terminal.write(renderMarkdown(plan, scrub));
  terminal.write(planListing(terminal, plan, config, { showSensitive: flags["show-sensitive"] }));
  const notices = renderNotices(unlistedNotices(plan), style);
  if (notices) terminal.write(`\n${notices}\n`);
}

async function showConfig({ flags, variables, context, terminal }: Show): Promise<void> {
  if (!flags.json && !flags["json-into"])
    fail("Missing -json flag", "A configuration or module is shown only as JSON.");
  const options = { variables };
  const { dir } = inFolder(context, flags.module);
  const root = flags.module ? await loadRoot({ ...context, dir }, options) : (await loadConfig(context, options)).root;
  if (root.module.files.length === 0) fail("No configuration files", `${dir} holds no module.`);
  const schemas = flags.module ? undefined : await loadConfigSchemas(context, root);
  terminal.printJson(() => stringifyJson(configurationJson(root, schemas)));
}

function checkReviewFlags({ flags }: Show, planFile: GivenFile | undefined): void {
  const [view, other] = (["summary", "html", "markdown"] as const).filter((name) => flags[name]);
  if (!view) return;
  if (other) fail("Conflicting flags", "Give only one of -summary, -html and -markdown.");
  if (flags["show-sensitive"]) fail("Conflicting flags", `-${view} never shows sensitive values.`);
  if (flags.json && view !== "summary") fail("Conflicting flags", `-${view} has no JSON form, though -summary has.`);
  if (!planFile) fail("Not a saved plan", `With -${view}, name a file that "tufa plan -out=FILE" wrote.`);
}

export default defineCommand({
  summary: "Show the state, a saved plan or the configuration.",
  description: "FILE is a saved plan or a state file. The JSON forms hold sensitive values in full.",
  arguments: ["[FILE]"],
  writesData: true,
  flags: showFlags,
  async run(invocation) {
    const { args, flags, variables, context } = invocation;
    if ([args[0], flags.state, flags.plan, flags.config, flags.module].filter(Boolean).length > 1) {
      fail("Conflicting flags", "Give only one of FILE, -state, -plan, -config and -module.");
    }
    const options = { variables, isVerbatim: flags.json };
    const name = flags.plan || args[0];
    const file = name ? await readGivenFile(context, name, "Cannot read the file") : undefined;
    const planFile = file && (flags.plan || isPlan(file)) ? file : undefined;
    checkReviewFlags(invocation, planFile);
    if (planFile) return showPlan(invocation, planFile);
    if (flags.config || flags.module) return showConfig(invocation);
    if (!file) return showState(invocation, await inspectState(context, options));
    showState(invocation, await inspectStateFile(context, file, options));
  },
});
