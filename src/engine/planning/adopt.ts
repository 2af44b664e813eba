import type { InstanceAddress } from "../../addresses/resource.ts";
import type { Recorder } from "../../state/recorder.ts";
import { importObject } from "../objects/read.ts";
import { withOutputs } from "../outputs.ts";
import { Passes } from "../refresh/passes.ts";
import type { Runtime } from "../runtime.ts";
import { EVERYTHING } from "../selection.ts";
import type { Goal, Outcome, Source } from "../source.ts";
import { outputsFromState } from "../state-host.ts";
import { Draft, NO_BOOKKEEPING } from "./draft.ts";
import { PlanHost } from "./plan-host.ts";

/** What does not exist yet is wholly unknown, so that no data source goes looking for it. */
class AdoptHost extends PlanHost {
  protected override answer(goal: Goal): Promise<Outcome> {
    const { address } = goal;
    const isMissing = address.mode === "managed" && !this.draft.storedState.get({ address });
    return super.answer(isMissing ? { ...goal, skipped: true } : goal);
  }
}

/** Imports one object straight into state. The source runs only as far as that object needs. */
export async function adopt(
  runtime: Runtime,
  source: Source,
  recorder: Recorder,
  address: InstanceAddress,
  id: string,
): Promise<void> {
  const draft = new Draft(recorder.state.clone(), new Map());
  const host = new AdoptHost(runtime, { purpose: "import", selection: EVERYTHING }, draft, [], new Passes("none"));
  const run = source.run(host);
  await run.finished;
  const work = async (): Promise<void> => {
    const subject = await run.removal({ address });
    const client = await host.client({ address }, subject);
    const imported = client.applyMarks(await importObject(client, id), subject.config ?? client.absent.value);
    const object = client.toState(imported, NO_BOOKKEEPING);
    const { providers } = draft.priorState;
    await recorder.record({
      edits: [
        { kind: "providers", providers },
        { kind: "put", object },
      ],
    });
  };
  if (!host.failures.any) await host.failures.settle([work()]);
  await host.ephemerals.close();
  host.failures.throwIfAny();
  await updateOutputs(runtime, source, recorder);
}

/** An output that state has is not given up for one that is unknown. */
async function updateOutputs(runtime: Runtime, source: Source, recorder: Recorder): Promise<void> {
  const evaluated = await outputsFromState(runtime, source, recorder.state);
  const stored = recorder.state.outputs;
  const outputs = withOutputs(
    stored,
    [...evaluated].filter(([name, { value }]) => !value.hasUnknown || !stored.has(name)),
  );
  await recorder.record({ edits: [{ kind: "outputs", outputs }] });
}
