import type { Dialect } from "../../addresses/dialect.ts";
import { TUFA_VERSION } from "../../addresses/release.ts";
import { formatInstance } from "../../addresses/resource.ts";
import { formatTarget } from "../../addresses/target.ts";
import type { Diagnostic } from "../../diagnostics/diagnostic.ts";
import { isReplace } from "../../engine/actions.ts";
import type { EngineEvent, InvocationNews } from "../../engine/events.ts";
import { type Plan, type Reason, type ResourceChange, summarize } from "../../engine/plan.ts";
import type { StateOutput } from "../../state/state.ts";
import { type JsonInput, stringifyJson } from "../../values/json-text.ts";
import { sortedMap } from "../../values/order.ts";
import { nullValue } from "../../values/value.ts";
import { deferredLine } from "../deferred.ts";
import { describeInvocation } from "../invocations.ts";
import { isSensitiveOutput, listedChanges, reportedDrift, unreadNotes } from "../plan-parts.ts";
import { RunningSteps, reminderLine, type StepEvent, stepLine, stepWords } from "../progress/steps.ts";
import { appliedTotals, planTotals } from "../totals.ts";
import { diagnosticJson } from "./diagnostic.ts";
import { addressJson, invocationHookJson, plannedInvocationJson } from "./event-addresses.ts";
import { outputJson } from "./outputs.ts";
import { importingJson, type JsonMembers } from "./value.ts";

type ProvisionEvent = Extract<EngineEvent, { readonly provisioner: string }>;

const APPLY_TYPES = { "step-start": "apply_start", "step-complete": "apply_complete", "step-failed": "apply_errored" };

const EPHEMERAL_TYPES = {
  "step-start": "ephemeral_op_start",
  "step-complete": "ephemeral_op_complete",
  "step-failed": "ephemeral_op_errored",
};

const READ_WORDS = { doing: "Refreshing", noun: "Refresh" };

/** The stream spells the reasons for a replacement differently from the plan. */
const REPLACE_REASONS: Partial<Record<Reason, string>> = {
  replace_because_tainted: "tainted",
  replace_because_cannot_update: "cannot_update",
  replace_by_request: "requested",
  replace_by_triggers: "replace_triggered_by",
};

/** The machine-readable output of `-json`: one object a line, in the format of the dialect's tool. */
export class EventStream {
  private readonly running = new RunningSteps((event, milliseconds) => {
    if (!isApplied(event)) return;
    const hook = { resource: addressJson(event.address), action: event.step, elapsed_seconds: seconds(milliseconds) };
    this.message("apply_progress", reminderLine(event, milliseconds), { hook });
  });

  constructor(
    private readonly write: (text: string) => void,
    readonly dialect: Dialect,
  ) {}

  message(type: string, text: string, fields: JsonMembers = {}, level = "info"): void {
    const module = `${this.dialect.command}.ui`;
    const header = { "@level": level, "@message": text, "@module": module, "@timestamp": new Date().toISOString() };
    this.write(`${stringifyJson({ ...header, ...fields, type })}\n`);
  }

  version(): void {
    const { command, release, eventFormat } = this.dialect;
    this.message("version", `Tufa ${TUFA_VERSION}`, { [command]: release, tufa: TUFA_VERSION, ui: eventFormat });
  }

  /** A stage or the outcome of `init`. `code` is Terraform's name for that message. */
  output(text: string, code?: string): void {
    if (this.dialect.eventFormat === "1.2") this.message("output", text);
    else this.message("init_output", text, { message_code: code });
  }

  log(text: string): void {
    this.message("log", text);
  }

  readonly diagnostic = (diagnostic: Diagnostic, fields: JsonMembers = {}): void => {
    const [level, label] = diagnostic.severity === "error" ? ["error", "Error"] : ["warn", "Warning"];
    this.message(
      "diagnostic",
      `${label}: ${diagnostic.summary}`,
      { ...fields, diagnostic: diagnosticJson(diagnostic) },
      level,
    );
  };

  readonly emit = (event: EngineEvent): void => {
    if (event.type === "message") this.news(event.text, event.invocation);
    else if ("step" in event) this.step(event);
    else if ("provisioner" in event) this.provision(event);
  };

  plan(plan: Plan): void {
    for (const change of reportedDrift(plan)) {
      const text = `${formatInstance(change.address)}: Drift detected (${changeAction(change)})`;
      this.message("resource_drift", text, { change: changeJson(change) });
    }
    const opened = plan.changes.filter(({ action }) => action === "open" && this.dialect.plansListEphemerals);
    for (const change of [...listedChanges(plan), ...opened]) this.planned(change);
    for (const deferral of plan.deferred ?? []) {
      this.message("deferred_change", deferredLine(deferral), {
        address: formatTarget(deferral.address),
        reason: deferral.reason,
      });
    }
    for (const text of unreadNotes(plan)) this.message("log", text, { unread_objects: plan.unread });
    this.plannedInvocations(plan);
    this.totals(planTotals(plan, this.dialect), plan, "plan");
    const outputs = plan.outputs.map((output): [string, JsonInput] => {
      const action = output.action === "no-op" ? "noop" : output.action;
      return [output.name, { sensitive: isSensitiveOutput(output), action }];
    });
    if (outputs.length > 0) this.emitOutputs(outputs);
  }

  /** What a saved plan is about to do. */
  savedPlan(plan: Plan): void {
    for (const change of listedChanges(plan)) if (change.action !== "no-op") this.planned(change);
    this.plannedInvocations(plan);
  }

  applied(plan: Plan, operation: "apply" | "destroy"): void {
    this.totals(appliedTotals(plan, operation, this.dialect), plan, operation);
  }

  /** A stream is a log, so an output with a hidden part has no value here, nor a type, which would give its keys. */
  outputs(outputs: ReadonlyMap<string, StateOutput>): void {
    const entries = [...sortedMap(outputs)].map(([name, output]): [string, JsonInput] => {
      const shown = output.value.deepMarks === 0 || output.sensitive ? output : { value: nullValue(), sensitive: true };
      return [name, outputJson(shown, !shown.sensitive)];
    });
    this.emitOutputs(entries);
  }

  close(): void {
    this.running.clear();
  }

  private planned(change: ResourceChange): void {
    const text = `${formatInstance(change.address)}: Plan to ${changeAction(change)}`;
    this.message("planned_change", text, { change: changeJson(change) });
  }

  private plannedInvocations({ invocations = [] }: Plan): void {
    for (const each of invocations) {
      this.message("planned_action_invocation", describeInvocation(each), { invocation: plannedInvocationJson(each) });
    }
  }

  private news(text: string, invocation: InvocationNews | undefined): void {
    if (invocation) this.message(`action_${invocation.stage}`, text, { hook: invocationHookJson(invocation, text) });
    else this.log(text);
  }

  private emitOutputs(entries: readonly [string, JsonInput][]): void {
    this.message("outputs", `Outputs: ${entries.length}`, { outputs: new Map(entries) });
  }

  private totals(text: string, { changes, invocations = [] }: Plan, operation: string): void {
    const { countsForgotten, jsonHasTerraformAdditions } = this.dialect;
    const { destroy, forget, ...others } = summarize(changes);
    const counts = {
      ...others,
      forget: countsForgotten ? forget : undefined,
      remove: destroy,
      action_invocation: jsonHasTerraformAdditions ? invocations.length : undefined,
    };
    this.message("change_summary", text, { changes: { ...counts, operation } });
  }

  private step(event: StepEvent): void {
    this.running.track(event);
    const { step, type, label } = event;
    // The stream words a read as a refresh, and does not tell deposed objects apart.
    const line = stepLine({ ...event, deposed: undefined }, step === "read" ? READ_WORDS : undefined);
    const send = (name: string, fields: JsonMembers, text = line): void => {
      this.message(name, text, { hook: { resource: addressJson(event.address), ...fields } });
    };
    const id = type === "step-failed" ? {} : { id_key: label?.key, id_value: label?.value };
    const elapsed = type === "step-start" ? undefined : seconds(event.milliseconds);
    if (isApplied(event)) {
      send(APPLY_TYPES[type], { action: step, ...id, elapsed_seconds: elapsed });
    } else if (type !== "step-failed" && step === "refresh") {
      send(type === "step-start" ? "refresh_start" : "refresh_complete", id);
    } else if (event.address.mode === "ephemeral" && this.dialect.eventFormat === "1.3") {
      send(EPHEMERAL_TYPES[type], { action: step, elapsed_seconds: elapsed });
    } else if (type !== "step-failed" && event.address.mode === "ephemeral") {
      const name = type === "step-start" ? "ephemeral_action_started" : "ephemeral_action_complete";
      const words = stepWords(step);
      const news = type === "step-start" ? `${words.doing}...` : `${words.noun} complete`;
      send(name, { Msg: news }, `${formatInstance(event.address)}: ${news}`);
    }
  }

  private provision(event: ProvisionEvent): void {
    const { address, provisioner } = event;
    const send = (type: string, text: string, output?: string): void => {
      const hook = { resource: addressJson(address), provisioner, output };
      this.message(type, `${formatInstance(address)}: ${text}`, { hook });
    };
    if (event.type === "provision-output") send("provision_progress", `(${provisioner}): ${event.line}`, event.line);
    else if (event.type === "provision-start") send("provision_start", `Provisioning with '${provisioner}'...`);
    else if (event.type === "provision-complete") send("provision_complete", `(${provisioner}) Provisioning complete`);
    else send("provision_errored", `(${provisioner}) Provisioning errored`);
  }
}

function isApplied({ step }: StepEvent): boolean {
  return step === "create" || step === "update" || step === "delete" || step === "read";
}

function seconds(milliseconds: number): number {
  return Math.round(milliseconds / 1000);
}

function changeAction({ action, previousAddress, importing }: ResourceChange): string {
  if (isReplace(action)) return "replace";
  if (action === "forget") return "remove";
  if (action !== "no-op") return action;
  if (previousAddress) return "move";
  return importing ? "import" : "noop";
}

function changeJson(change: ResourceChange): JsonInput {
  const { previousAddress, reason, importing } = change;
  return {
    resource: addressJson(change.address),
    previous_resource: previousAddress && addressJson(previousAddress),
    action: changeAction(change),
    reason: reason && (REPLACE_REASONS[reason] ?? reason),
    importing: importing && importingJson(importing),
    generated_config: importing?.generatedConfig,
  };
}
