// The calls that change the world. Each is recorded before it is made, and its result before anybody hears of it.
import { type Diagnostic, hasErrors, TufaError } from "../../diagnostics/diagnostic.ts";
import type { ObjectAnswer, RemoteObject } from "../../providers/provider.ts";
import type { Operation, Recorder } from "../../state/recorder.ts";
import type { StateEdit } from "../../state/state.ts";
import { identical } from "../../values/equality.ts";
import type { Value } from "../../values/value.ts";
import { unknownAsNull } from "../../values/walk.ts";
import type { ObjectClient } from "../object-client.ts";
import { diff, sameSensitivity } from "../objects/diff.ts";
import { type Breach, contradictions } from "../objects/promises.ts";
import type { ResourceChange } from "../plan.ts";
import type { Goal, Provision } from "../source.ts";

const INCONSISTENT_RESULT = "Provider produced inconsistent result after apply";

export interface Build {
  readonly client: ObjectClient;
  readonly change: ResourceChange;
  readonly goal: Goal;
  readonly config: Value;
  /** Where the old object goes, in a create-first replacement. */
  readonly deposeAs?: string;
  /** The change was planned just now, from the final configuration. */
  readonly isFinal?: boolean;
}

/** Creates or updates an object. */
export async function build(recorder: Recorder, work: Build): Promise<RemoteObject> {
  const { client, change, goal } = work;
  const action = change.action === "update" ? "update" : "create";
  const stored = recorder.state.get(client.id);
  const current = { value: change.before, private: stored?.private, identity: stored?.identity };
  const prior = action === "update" ? current : client.absent;
  const { planned, needsProvider } = await planAgain(work, prior);
  const bookkeeping = {
    tainted: false,
    dependencies: goal.dependencies,
    createBeforeDestroy: change.createBeforeDestroy,
  };
  const put = (object: RemoteObject, tainted: boolean): StateEdit => ({
    kind: "put",
    object: client.toState(object, { ...bookkeeping, tainted }),
  });

  return client.step(action, prior.value, async () => {
    if (!needsProvider) {
      await recorder.record({ edits: [put({ ...prior, value: planned.value }, false)] });
      return planned;
    }
    const operation: Operation = { action, ...client.id };
    await recorder.record({ begins: operation });
    const answer = await call(client, prior.value, planned, work.config);
    const diagnostics = [...answer.diagnostics, ...judge(client, planned.value, answer)];
    const object = client.dress({ ...answer, value: unknownAsNull(answer.value) }, planned.value);
    const provision = action === "create" ? goal.provision : undefined;

    const edits: StateEdit[] = [];
    if (object.value.kind !== "null") {
      // The old object steps aside only together with the arrival of the new one, so no crash leaves neither.
      if (stored && work.deposeAs) edits.push({ kind: "put", object: { ...stored, deposed: work.deposeAs } });
      const isBotched = hasErrors(diagnostics) && !answer.isResumable;
      if (action === "create") edits.push(put(object, isBotched || provision !== undefined));
      // After a failed update, the object may still use what it used before.
      else if (stored && hasErrors(diagnostics)) edits.push({ kind: "put", object: client.toState(object, stored) });
      else edits.push(put(object, false));
    }
    await recorder.record({ edits, ends: operation });
    client.accept({ diagnostics });

    if (provision) {
      await provision(object.value);
      await recorder.record({ edits: [put(object, false)] });
    }
    return object;
  });
}

/** Plans once more, now that the configuration is known, and holds the result to the plan that was approved. */
async function planAgain(work: Build, prior: RemoteObject): Promise<{ planned: RemoteObject; needsProvider: boolean }> {
  const { client, change, goal, config } = work;
  if (config.hasUnknown) {
    client.fail(
      "Configuration contains unknown value",
      `Part of the configuration of ${client.name} is still unknown.`,
    );
  }
  if (work.isFinal) {
    const planned = { value: change.after, private: change.private, identity: change.identity };
    return { planned, needsProvider: !identical(prior.value, planned.value) };
  }
  const { verdict, planned } = await diff(client, { prior, config, ignored: goal, forceReplace: false });
  const breaches: Breach[] = [...contradictions(change.after, planned.value)];
  if (verdict === "replace") breaches.push({ path: [], problem: "was to be updated, but would now be replaced" });
  if (breaches.length > 0)
    client.fail("Provider produced inconsistent final plan", describeDeviation(client, breaches));
  const onlyMarksDiffer = identical(prior.value, planned.value) && !sameSensitivity(prior.value, planned.value);
  return { planned, needsProvider: verdict !== "no-op" && !onlyMarksDiffer };
}

export function describeDeviation(client: ObjectClient, breaches: readonly Breach[]): string {
  return (
    `The change to ${client.name} is no longer the one that was planned, and was not made:\n` +
    breaches.map((breach) => `  ${client.describe(breach)}\n`).join("") +
    "\nEither something that the configuration reads has changed since, or the provider is at fault. Plan again."
  );
}

/** A provider that dies has given no object, and is treated like one that failed. */
async function call(client: ObjectClient, prior: Value, planned: RemoteObject, config: Value): Promise<ObjectAnswer> {
  try {
    return await client.provider.apply({ prior, planned, config, ...client.call });
  } catch (cause) {
    if (!(cause instanceof TufaError)) throw cause;
    const caution = `\n\nWhether the change to ${client.name} took effect is not known. Check it before applying again.`;
    const diagnostics = cause.diagnostics.map((diagnostic) => ({ ...diagnostic, detail: diagnostic.detail + caution }));
    return { ...client.absent, diagnostics };
  }
}

function judge(client: ObjectClient, planned: Value, answer: ObjectAnswer): Diagnostic[] {
  const whole = (problem: string): Diagnostic[] => client.blame(INCONSISTENT_RESULT, [{ path: [], problem }]);
  if (hasErrors(answer.diagnostics)) return [];
  if (answer.value.hasUnknown) return whole("is still partly unknown");
  if (planned.kind === "null") return answer.value.kind === "null" ? [] : whole("still exists");
  if (answer.value.kind === "null") return whole("does not exist");
  return answer.legacyTypeSystem ? [] : client.blame(INCONSISTENT_RESULT, contradictions(planned, answer.value));
}

export async function destroy(
  recorder: Recorder,
  client: ObjectClient,
  change: ResourceChange,
  provision: Provision | undefined,
): Promise<void> {
  const stored = recorder.state.get(client.id);
  if (!stored) return;
  await client.step("delete", change.before, async () => {
    if (!stored.tainted && stored.deposed === undefined) await provision?.(change.before);
    // The private data of a replacement describes the new object.
    const kept = change.action === "delete" ? change.private : stored.private;
    const planned = { ...client.absent, private: kept, identity: stored.identity };
    const operation: Operation = { action: "delete", ...client.id };
    await recorder.record({ begins: operation });
    const answer = await call(client, change.before, planned, planned.value);
    const diagnostics = [...answer.diagnostics, ...judge(client, planned.value, answer)];

    const edits: StateEdit[] = [];
    if (!hasErrors(diagnostics)) edits.push({ kind: "remove", id: client.id });
    else if (answer.value.kind !== "null") {
      const remains = client.dress({ ...answer, value: unknownAsNull(answer.value) }, change.before);
      edits.push({ kind: "put", object: client.toState(remains, stored) });
    }
    await recorder.record({ edits, ends: operation });
    client.accept({ diagnostics });
    return client.absent;
  });
}

export async function forget(recorder: Recorder, client: Pick<ObjectClient, "id" | "runtime">): Promise<void> {
  const { id, runtime } = client;
  runtime.emit({ type: "step-start", ...id, step: "forget" });
  await recorder.record({ edits: [{ kind: "remove", id }] });
  runtime.emit({ type: "step-complete", ...id, step: "forget", milliseconds: 0 });
}
