import type { InstanceAddress } from "../addresses/resource.ts";
import { error, type Report, TufaError } from "../diagnostics/diagnostic.ts";
import type { ProviderPool } from "../providers/pool.ts";
import type { Provider } from "../providers/provider.ts";
import { Secrets } from "../secrets/secrets.ts";
import type { Value } from "../values/value.ts";
import type { Emit, EngineEvent } from "./events.ts";
import { identityOf } from "./failures.ts";
import type { ProviderGoal } from "./source.ts";

export const DEFAULT_PARALLELISM = 10;

/** What the phases of one command share. */
export interface Runtime {
  readonly pool: ProviderPool;
  readonly signal: AbortSignal;
  readonly parallelism: number;
  /** The user has set it, and it holds for refreshes too. Otherwise they find their own pace. */
  readonly isParallelismGiven: boolean;
  readonly emit: Emit;
  readonly report: Report;
  /** Is told of every secret that goes to a provider or comes from one. Events arrive without them. */
  readonly secrets: Secrets;
  /** Gives what answers for an object in place of its provider, if anything does. That is then not configured. */
  readonly standIn?: (address: InstanceAddress, provider: ProviderGoal) => Promise<Provider> | undefined;
  /** The last configuration of each instance that a configured provider accepted, so that it is not asked twice. */
  readonly accepted: Map<string, Value>;
}

type RuntimeParts = Pick<Runtime, "pool" | "signal" | "emit" | "report" | "standIn"> &
  Partial<Pick<Runtime, "secrets" | "parallelism">>;

export function createRuntime(parts: RuntimeParts): Runtime {
  const { secrets = new Secrets(), parallelism = DEFAULT_PARALLELISM } = parts;
  const emit: Emit = (event) => parts.emit(concealEvent(event, secrets));
  const isParallelismGiven = parts.parallelism !== undefined;
  return {
    ...parts,
    secrets,
    parallelism,
    isParallelismGiven,
    emit,
    report: onceEach(parts.report),
    accepted: new Map(),
  };
}

/** For a run that only looks ahead, of which the user hears nothing. */
export function silenced(runtime: Runtime): Runtime {
  return { ...runtime, emit: () => undefined, report: () => undefined };
}

function concealEvent(event: EngineEvent, secrets: Secrets): EngineEvent {
  if (event.type === "message")
    return { ...event, text: event.invocation ? secrets.maskProgress(event.text) : secrets.maskMessage(event.text) };
  if (event.type === "provision-output" && !secrets.areAskedFor)
    return { ...event, line: secrets.maskProgress(event.line) };
  if (!("label" in event) || !event.label) return event;
  return secrets.showsLabels && !secrets.mayOccurInProgress(event.label.value) ? event : { ...event, label: undefined };
}

/** The failure of work that is not begun, because the run's signal was aborted. */
export function interruption(): TufaError {
  return new TufaError([error("Interrupted", "Tufa was asked to stop, and left the remaining work undone.")]);
}

/** Each phase evaluates the same source, and would repeat its warnings. */
function onceEach(report: Report): Report {
  const seen = new Set<string>();
  return (diagnostic) => {
    const key = identityOf({ ...diagnostic, values: undefined });
    if (!seen.has(key)) report(diagnostic);
    seen.add(key);
  };
}
