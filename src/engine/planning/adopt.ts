import type { InstanceAddress } from "../../addresses/resource.ts";
import type { Recorder } from "../../state/recorder.ts";
import { importObject } from "../objects/read.ts";
import type { Runtime } from "../runtime.ts";
import { EVERYTHING } from "../selection.ts";
import type { Source } from "../source.ts";
import { Draft, NO_BOOKKEEPING } from "./draft.ts";
import { PlanHost } from "./plan-host.ts";

/** Imports one object straight into state. As for a destroy, the source runs only as far as the provider needs. */
export async function adopt(
  runtime: Runtime,
  source: Source,
  recorder: Recorder,
  address: InstanceAddress,
  id: string,
): Promise<void> {
  const draft = new Draft(recorder.state.clone(), new Map(), false);
  const host = new PlanHost(runtime, { phase: "plan", mode: "destroy", selection: EVERYTHING }, draft, []);
  const run = source.run(host);
  await run.finished;
  const work = async (): Promise<void> => {
    const client = await host.client({ address }, await run.departure({ address }));
    const object = client.toState(await importObject(client, id), NO_BOOKKEEPING);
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
}
