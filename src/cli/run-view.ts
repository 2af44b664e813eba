import type { ModuleNode } from "../config/declarations.ts";
import type { Emit, EngineEvent } from "../engine/events.ts";
import { isVisible, type Plan, summarize } from "../engine/plan.ts";
import { EventStream } from "../render/json/events.ts";
import { TextProgress } from "../render/progress/text.ts";
import { renderApplied } from "../render/totals.ts";
import { renderOutputs } from "../render/value.ts";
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
  applied(plan: Plan, operation: "apply" | "destroy"): void;
  outputs(outputs: ReadonlyMap<string, StateOutput>): void;
  /** What to type next. Programs and pipelines do without. */
  advise(text: string): void;
  /** Stops the timers and clears live progress, until the next event. */
  pause(): void;
}

interface ViewFlags {
  readonly json?: boolean;
  readonly concise: boolean;
  readonly "show-sensitive"?: boolean;
}

function textView(terminal: Terminal, flags: ViewFlags): RunView {
  const { style } = terminal;
  const listing = { showSensitive: flags["show-sensitive"] };
  const progress = new TextProgress({
    write: (text) => terminal.write(text),
    style,
    concise: flags.concise,
    terminal: terminal.isWatched ? () => terminal.size() : undefined,
  });
  const write = (text: string): void => {
    progress.close();
    terminal.write(text);
  };
  return {
    emit(event) {
      // Warnings about the run as a whole, such as of a wiped or recovered state, must come before it changes anything.
      if (event.type === "apply-start") terminal.showDiagnostics(({ range }) => !range);
      if (event.type === "warning") terminal.report(event.diagnostic);
      else progress.emit(event);
    },
    plan: (plan, config) => write(planListing(terminal, plan, config, listing)),
    savedPlan: () => undefined,
    applied(plan, operation) {
      progress.close();
      terminal.showDiagnostics();
      write(renderApplied(summarize(plan.changes), operation, style));
    },
    outputs(outputs) {
      if (outputs.size > 0) write(`\n${style.bold(style.green("Outputs:"))}\n\n${renderOutputs(outputs, listing)}`);
    },
    advise(text) {
      terminal.showDiagnostics();
      if (!terminal.inAutomation) write(`\n${text}\n`);
    },
    pause: () => progress.close(),
  };
}

function jsonView(terminal: Terminal): RunView {
  const stream = new EventStream((text) => terminal.write(text));
  stream.version();
  terminal.divertTo(stream);
  return {
    emit: (event) => stream.emit(event),
    plan: (plan) => stream.plan(plan),
    savedPlan: (plan) => stream.savedPlan(plan),
    applied: (plan, operation) => stream.applied(summarize(plan.changes), operation),
    outputs: (outputs) => stream.outputs(outputs),
    advise: () => undefined,
    pause: () => stream.close(),
  };
}

function logEvent(terminal: Terminal, event: EngineEvent): void {
  if ("step" in event) terminal.log("debug", `${event.type}: ${event.step} ${formatObjectId(event)}`);
}

export async function withRunView<T>(
  { terminal, flags }: { readonly terminal: Terminal; readonly flags: ViewFlags },
  use: (view: RunView) => Promise<T>,
): Promise<T> {
  const view = flags.json ? jsonView(terminal) : textView(terminal, flags);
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
    throw cause;
  } finally {
    view.pause();
  }
}
