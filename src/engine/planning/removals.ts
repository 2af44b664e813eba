import { formatConfigResource, formatInstance } from "../../addresses/resource.ts";
import type { StateObject } from "../../state/state.ts";
import type { ObjectClient } from "../object-client.ts";
import { planDeletion } from "../objects/diff.ts";
import { admits } from "../selection.ts";
import type { Departure, Run } from "../source.ts";
import { selectedForDestroy } from "./destroy-selection.ts";
import type { PlanHost } from "./plan-host.ts";
import { refuseDestruction } from "./plan-managed.ts";

/** Plans for the objects that the source no longer wants: orphans and deposed objects, or in a destroy, all. */
export async function planDepartures(host: PlanHost, run: Run): Promise<void> {
  const { mode, draft, selection } = host;
  const leaving = mode === "destroy" ? selectedForDestroy(draft.storedState, selection, run) : unwanted(host, run);
  const work = leaving.map(async (object) => {
    if (object.address.mode !== "managed") return draft.priorState.remove(object);
    const departure = await run.departure(object);
    const client = await host.client(object, departure);
    const dependencies = mode === "destroy" ? run.dependenciesOf(formatConfigResource(object.address)) : [];
    await host.inTurn(() => planDeparture(host, client, departure, { ...object, dependencies }));
  });
  await host.failures.settle(work);
}

function unwanted({ draft, declared, selection }: PlanHost, run: Run): StateObject[] {
  return draft.storedState.objects().filter(({ address, deposed, provider }) => {
    // A target needs the current objects of what it depends on, and has no use for the deposed ones.
    const isKept = deposed === undefined ? declared.has(formatInstance(address)) : !admits(selection, address);
    return !isKept && run.selects(address, provider);
  });
}

async function planDeparture(
  host: PlanHost,
  client: ObjectClient,
  departure: Departure,
  object: StateObject,
): Promise<void> {
  const { draft, mode } = host;
  const prior = await draft.observe(client);
  if (mode === "refresh-only") return;
  const isDeposed = object.deposed !== undefined;
  const nothing = client.absent.value;
  if (prior.value.kind === "null") {
    if (isDeposed) draft.add(client, { action: "no-op", before: nothing, after: nothing });
    return;
  }
  const isReleased = departure.forget === true && mode === "normal";
  const forget = isReleased || departure.retain === true;
  draft.add(client, {
    action: forget ? "forget" : "delete",
    reason: isDeposed || mode === "destroy" ? undefined : reasonFor(host, client, departure),
    ...(mode === "destroy" && { previousAddress: undefined }),
    before: prior.value,
    after: nothing,
    private: forget ? undefined : await planDeletion(client, prior),
    identity: prior.identity,
    dependencies: object.dependencies,
    createBeforeDestroy: object.createBeforeDestroy,
  });
  if (departure.preventDestroy && !isReleased && !isDeposed) refuseDestruction(client);
}

function reasonFor({ draft }: PlanHost, client: ObjectClient, departure: Departure): Departure["reason"] {
  const reason = departure.reason ?? "delete_because_no_resource_config";
  const movedNowhere = reason === "delete_because_no_resource_config" && draft.origins.has(client.name);
  return movedNowhere ? "delete_because_no_move_target" : reason;
}
