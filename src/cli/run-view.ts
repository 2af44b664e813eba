import type { ModuleNode } from "../config/module-node.ts";
import { TufaError } from "../diagnostics/diagnostic.ts";
import type { Emit, EngineEvent } from "../engine/events.ts";
import { isVisible, type Plan, type ResourceChange } from "../engine/plan.ts";
import { listingLayout, renderChange } from "../render/change.ts";
import { concealChange, concealOutputs, concealPlan } from "../render/conceal.ts";
import { MORE_REMAINS } from "../render/deferred.ts";
import type { EventStream } from "../render/json/events.ts";
import { ApplyTally } from "../render/progress/tally.ts";
import { TextProgress } from "../render/progress/text.ts";
import { renderApplied } from "../render/totals.ts";
import { renderOutputs } from "../render/value.ts";
import type { Secrets } from "../secrets/secrets.ts";
import { formatObjectId, type StateOutput } from "../state/state.ts";
import { PlanFailure } from "../workspace/plans/plan.ts";
import { planListing } from "./plan-listing.ts";
import type { Terminal } from "./terminal.ts";
import { tuneCompilerForApply } from "./tuning.ts";

/** How a run of the engine is shown: to a person, or as the `-json` event stream. */
export interface RunView {
  readonly emit: Emit;
  plan(plan: Plan, config?: ModuleNode): void;
  /** A person has seen a saved plan already; a program is told again what it holds. */
  savedPlan(plan: Plan): void;
  /** Those that an apply is about to ask about. */
  lateChanges(changes: readonly ResourceChange[]): void;
  applied(plan: Plan, operation: "apply" | "destroy"): void;
  outputs(outputs: ReadonlyMap<string, StateOutput>): void;
  /** What to type next. Programs and pipelines do without. */
  advise(text: string): void;
  /** The run has ended with these errors. If it was applying, a person is told how far it got. */
  failed(cause: TufaError): void;
  /** Stops the timers and clears live progress, until the next event. */
  pause(): void;
}

interface ViewFlags {
  readonly concise: boolean;
  readonly "show-sensitive"?: boolean;
}

/** Tools that post plans on pull requests take a rule for the end of the listing. */
const RULE = "─".repeat(77);

function textView(terminal: Terminal, flags: ViewFlags): RunView {
  const { style } = terminal;
  const listing = { showSensitive: flags["show-sensitive"] };
  const progress = new TextProgress({
    write: (text) => terminal.write(text),
    style,
    concise: flags.concise,
    conceal: flags["show-sensitive"] ? undefined : (text) => terminal.secrets.scrub(text),
    terminal: terminal.isWatched ? () => terminal.size() : undefined,
  });
  let tally = new ApplyTally();
  const write = (text: string): void => {
    progress.close();
    terminal.write(text);
  };
  return {
    emit(event) {
      // Warnings about the run as a whole, such as of a wiped or recovered state, must come before it changes anything.
      if (event.type === "apply-start") terminal.showDiagnostics(({ range }) => !range);
      tally.count(event);
      progress.emit(event);
    },
    plan: (plan, config) => write(planListing(terminal, plan, config, listing)),
    savedPlan: () => undefined,
    lateChanges(changes) {
      const entries = changes.map((change) => renderChange(change, listingLayout(style, listing)));
      write(`\nThe plan did not show these actions:\n\n${entries.join("\n\n")}\n`);
    },
    applied(plan, operation) {
      tally = new ApplyTally();
      progress.close();
      terminal.showDiagnostics();
      write(renderApplied(plan, operation, style, terminal.dialect()));
      if (plan.deferred?.length) write(`${MORE_REMAINS}\n`);
    },
    outputs(outputs) {
      if (outputs.size > 0) write(`\n${style.bold(style.green("Outputs:"))}\n\n${renderOutputs(outputs, listing)}`);
    },
    advise(text) {
      terminal.showDiagnostics();
      if (!terminal.inAutomation) write(`\n${style.dim(RULE)}\n\n${text}\n`);
    },
    failed({ diagnostics }) {
      const line = tally.line();
      if (line === undefined) return;
      progress.close();
      for (const diagnostic of diagnostics) terminal.report(diagnostic);
      terminal.showDiagnostics();
      write(`\n${style.bold(style.red(line))}\n`);
    },
    pause: () => progress.close(),
  };
}

function jsonView(stream: EventStream): RunView {
  return {
    emit: (event) => stream.emit(event),
    plan: (plan) => stream.plan(plan),
    savedPlan: (plan) => stream.savedPlan(plan),
    lateChanges: () => undefined,
    applied: (plan, operation) => stream.applied(plan, operation),
    outputs: (outputs) => stream.outputs(outputs),
    advise: () => undefined,
    failed: () => undefined,
    pause: () => stream.close(),
  };
}

/** Text for a person, and the stream for the file of `-json-into`. */
function bothViews(views: readonly RunView[]): RunView {
  const tell = (use: (view: RunView) => void): void => views.forEach(use);
  return {
    emit: (event) => tell((view) => view.emit(event)),
    plan: (plan, config) => tell((view) => view.plan(plan, config)),
    savedPlan: (plan) => tell((view) => view.savedPlan(plan)),
    lateChanges: (changes) => tell((view) => view.lateChanges(changes)),
    applied: (plan, operation) => tell((view) => view.applied(plan, operation)),
    outputs: (outputs) => tell((view) => view.outputs(outputs)),
    advise: (text) => tell((view) => view.advise(text)),
    failed: (cause) => tell((view) => view.failed(cause)),
    pause: () => tell((view) => view.pause()),
  };
}

function openView(terminal: Terminal, flags: ViewFlags): RunView {
  const stream = terminal.startStream();
  if (!stream) return textView(terminal, flags);
  return terminal.showsText ? bothViews([textView(terminal, flags), jsonView(stream)]) : jsonView(stream);
}

function concealing(view: RunView, secrets: Secrets, flags: ViewFlags): RunView {
  if (flags["show-sensitive"]) return view;
  return {
    ...view,
    plan: (plan, config) => view.plan(concealPlan(plan, secrets), config),
    savedPlan: (plan) => view.savedPlan(concealPlan(plan, secrets)),
    lateChanges: (changes) => view.lateChanges(changes.map((change) => concealChange(change, secrets))),
    outputs: (outputs) => view.outputs(concealOutputs(outputs, secrets)),
  };
}

function logEvent(terminal: Terminal, event: EngineEvent): void {
  if ("step" in event) terminal.log("debug", `${event.type}: ${event.step} ${formatObjectId(event)}`);
}

export async function withRunView<T>(
  { terminal, flags }: { readonly terminal: Terminal; readonly flags: ViewFlags },
  use: (view: RunView) => Promise<T>,
): Promise<T> {
  const view = concealing(openView(terminal, flags), terminal.secrets, flags);
  const emit: Emit = (event) => {
    logEvent(terminal, event);
    if (event.type === "apply-start") tuneCompilerForApply();
    if (event.type !== "provision-output") return view.emit(event);
    const line = event.line.trimEnd();
    if (line !== "") view.emit({ ...event, line });
  };
  try {
    return await use({ ...view, emit });
  } catch (cause) {
    if (cause instanceof PlanFailure && cause.saved.plan.changes.some(isVisible)) view.plan(cause.saved.plan);
    if (cause instanceof TufaError) view.failed(cause);
    throw cause;
  } finally {
    view.pause();
  }
}
