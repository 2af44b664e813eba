// The calls that change the world. Each is recorded before it is made, and its result before anybody hears of it.
// A provider stops only the calls that it has when it is asked to, and would see a later one through. So nothing may be
// awaited between the last look at the signal and a call.

import { diagnosticsIn } from "../../diagnostics/causes.ts";
import { type Diagnostic, error, hasErrors } from "../../diagnostics/diagnostic.ts";
import type { ObjectAnswer, RemoteObject } from "../../providers/provider.ts";
import type { Recorder } from "../../state/recorder.ts";
import type { ObjectId, StateEdit, StateObject } from "../../state/state.ts";
import { isInfinite } from "../../values/number.ts";
import type { Path } from "../../values/path.ts";
import { isMapping, isSequence, nullValue, type Value } from "../../values/value.ts";
import { mapChildren, unknownAsNull } from "../../values/walk.ts";
import type { Emit } from "../events.ts";
import type { ObjectClient } from "../object-client.ts";
import { objectContradictions } from "../objects/consistency.ts";
import type { ResourceChange } from "../plan.ts";
import { interruption } from "../runtime.ts";
import type { Provision } from "../source.ts";
import { type ApprovedBuild, type FinalPlan, priorOf } from "./final-plan.ts";
import type { Intent } from "./intent.ts";
import type { Slot } from "./write-ahead.ts";

const INCONSISTENT_RESULT = "Provider produced inconsistent result after apply";

export interface Build extends ApprovedBuild {
  /** Where the old object goes, in a create-first replacement. */
  readonly deposeAs?: string;
  readonly finalPlan: () => Promise<FinalPlan>;
}

/** What an operation is given to run with. Its caller withdraws an intent whose call was not made. */
export interface Attempt {
  readonly recorder: Recorder;
  readonly intent: Intent;
  readonly slot: Slot;
}

/** Creates or updates an object. */
export async function build({ recorder, intent, slot }: Attempt, work: Build): Promise<RemoteObject> {
  const { client, goal } = work;
  const { action } = intent.operation;
  const stored = recorder.state.get(client.id);
  const prior = priorOf(work, recorder.state);
  const { signal } = client.runtime;
  const { planned, needsProvider } = await begin(intent, work.finalPlan);

  return await client.step(action, prior.value, async () => {
    if (signal.aborted) throw interruption();
    if (!needsProvider) {
      const recording = intent.complete([put(work, { ...prior, value: planned.value })]);
      slot.release();
      await recording;
      return planned;
    }
    intent.markStarted();
    const result = await call(intent, client, prior.value, planned, work.config);
    const edits = action === "create" ? afterCreate(work, result, stored) : afterUpdate(work, result, stored);
    const recording = intent.complete(edits);
    const { provision } = goal;
    if (action !== "create" || !provision || hasErrors(result.diagnostics)) {
      slot.release();
      await recording;
      client.accept(result);
      return result;
    }
    await slot.continueAfter(recording, async () => {
      client.accept(result);
      if (signal.aborted) throw interruption();
      await provision(result.value);
    });
    const untainting = recorder.record({ edits: [put(work, result)] });
    slot.release();
    await untainting;
    return result;
  });
}

/** Makes the intent durable while the last preparation runs. */
async function begin<T>(intent: Intent, prepare: () => Promise<T>): Promise<T> {
  const [recorded, prepared] = await Promise.allSettled([intent.record(), prepare()]);
  if (recorded.status === "rejected") throw recorded.reason;
  if (prepared.status === "rejected") throw prepared.reason;
  return prepared.value;
}

function put({ client, change, goal }: Build, object: RemoteObject, tainted = false): StateEdit {
  const { dependencies, skipDestroy } = goal;
  const bookkeeping = { tainted, dependencies, skipDestroy, createBeforeDestroy: change.createBeforeDestroy };
  return { kind: "put", object: client.toState(object, bookkeeping) };
}

function afterCreate(work: Build, result: ObjectAnswer, stored: StateObject | undefined): StateEdit[] {
  if (result.value.kind === "null") return [];
  const isBotched = hasErrors(result.diagnostics) && !result.isResumable;
  const arrival = put(work, result, isBotched || work.goal.provision !== undefined);
  // The old object steps aside only together with the arrival of the new one, so no crash leaves neither.
  return stored && work.deposeAs
    ? [{ kind: "put", object: { ...stored, deposed: work.deposeAs } }, arrival]
    : [arrival];
}

function afterUpdate(work: Build, result: ObjectAnswer, stored: StateObject | undefined): StateEdit[] {
  if (stored && hasErrors(result.diagnostics)) return afterFailure(work.client, result, work.change.before, stored);
  return [put(work, result)];
}

/** What remains of an object may still use what it used before, and hold the secrets that it held. */
function afterFailure(client: ObjectClient, result: RemoteObject, before: Value, stored: StateObject): StateEdit[] {
  if (result.value.kind === "null") return [];
  return [{ kind: "put", object: client.toState(client.applyMarks(result, before), stored) }];
}

/** Has the provider make a change. The answer has been judged, and its object is fit for state whatever went wrong. */
async function call(
  intent: Intent,
  client: ObjectClient,
  prior: Value,
  planned: RemoteObject,
  config: Value,
): Promise<ObjectAnswer> {
  const answer = await send(intent, client, prior, planned, config);
  const diagnostics = [...answer.diagnostics, ...judge(client, planned.value, answer)];
  const value = withoutInfinities(unknownAsNull(answer.value), [], (path) => {
    const detail = `${client.describe({ path, problem: "is infinite" })}, which state cannot hold. It is stored as null.`;
    diagnostics.push({ ...error("Invalid value", detail), path });
  });
  return { ...client.applyMarks({ ...answer, value }, planned.value), diagnostics, isResumable: answer.isResumable };
}

/** A provider that dies has given no object, and is treated like one that failed, but for the record of its intent. */
async function send(
  intent: Intent,
  client: ObjectClient,
  prior: Value,
  planned: RemoteObject,
  config: Value,
): Promise<ObjectAnswer> {
  try {
    return await client.provider.apply({ prior, planned, config, ...client.call });
  } catch (cause) {
    intent.markUnanswered();
    const caution = `\n\nWhether the change to ${client.name} took effect is not known. Check it before applying again.`;
    const diagnostics = diagnosticsIn(cause).map((each) => ({ ...each, detail: each.detail + caution }));
    return { ...client.absent, diagnostics };
  }
}

function isOrHoldsInfinity(value: Value): boolean {
  if (value.kind === "number") return isInfinite(value.value);
  if (isMapping(value)) return [...value.entries.values()].some(isOrHoldsInfinity);
  return isSequence(value) && value.items.some(isOrHoldsInfinity);
}

function withoutInfinities(value: Value, path: Path, found: (path: Path) => void): Value {
  if (!isOrHoldsInfinity(value)) return value;
  if (value.kind !== "number")
    return mapChildren(value, (child, step) => withoutInfinities(child, [...path, step], found));
  found(path);
  return nullValue(value.type);
}

function judge(client: ObjectClient, planned: Value, answer: ObjectAnswer): Diagnostic[] {
  const whole = (problem: string): Diagnostic[] => client.blame(INCONSISTENT_RESULT, [{ path: [], problem }]);
  if (hasErrors(answer.diagnostics)) return [];
  if (answer.value.hasUnknown) return whole("is still partly unknown");
  if (planned.kind === "null") return answer.value.kind === "null" ? [] : whole("still exists");
  if (answer.value.kind === "null") return whole("does not exist");
  if (answer.legacyTypeSystem) return [];
  return client.blame(INCONSISTENT_RESULT, objectContradictions(client.schema.block, planned, answer.value));
}

export async function destroy(
  { recorder, intent, slot }: Attempt,
  client: ObjectClient,
  change: ResourceChange,
  provision: Provision | undefined,
): Promise<void> {
  const stored = recorder.state.get(client.id);
  if (!stored) return;
  await client.step("delete", change.before, async () => {
    if (client.runtime.signal.aborted) throw interruption();
    if (!stored.tainted && stored.deposed === undefined) await provision?.(change.before);
    // It holds the timeouts. As under the peers, only a deposed object goes by those that it was made with.
    const kept = change.action === "create-then-delete" ? stored.private : change.private;
    const planned = { ...client.absent, private: kept, identity: stored.identity };
    await intent.record();
    if (client.runtime.signal.aborted) throw interruption();
    intent.markStarted();
    const result = await call(intent, client, change.before, planned, planned.value);
    const gone: StateEdit = { kind: "remove", id: client.id };
    const edits = hasErrors(result.diagnostics) ? afterFailure(client, result, change.before, stored) : [gone];
    const recording = intent.complete(edits);
    slot.release();
    await recording;
    client.accept(result);
    return client.absent;
  });
}

export async function forget(recorder: Recorder, id: ObjectId, emit: Emit): Promise<void> {
  emit({ type: "step-start", ...id, step: "forget" });
  await recorder.record({ edits: [{ kind: "remove", id }] });
  emit({ type: "step-complete", ...id, step: "forget", milliseconds: 0 });
}
