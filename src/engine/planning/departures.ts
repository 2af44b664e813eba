import { formatConfigResource, formatInstance } from "../../addresses/resource.ts";
import type { StateObject } from "../../state/state.ts";
import type { ObjectClient } from "../object-client.ts";
import { planDeletion } from "../objects/diff.ts";
import { reachable } from "../ordering/cycles.ts";
import { admits, isPartial } from "../selection.ts";
import type { Departure, Run } from "../source.ts";
import type { PlanHost } from "./plan-host.ts";
import { refuseDestruction } from "./plan-managed.ts";

/** Plans for the objects that the source no longer wants: orphans and deposed objects, or in a destroy, all. */
export async function planDepartures(host: PlanHost, run: Run): Promise<void> {
  const leaving = host.mode === "destroy" ? selectedForDestroy(host, run) : unwanted(host, run);
  const work = leaving.map(async (object) => {
    if (object.address.mode !== "managed") return host.draft.priorState.remove(object);
    const departure = await run.departure(object);
    const client = await host.client(object, departure);
    const dependencies = host.mode === "destroy" ? run.dependenciesOf(formatConfigResource(object.address)) : [];
    await host.inTurn(() => planDeparture(host, client, departure, { ...object, dependencies }));
  });
  await host.failures.settle(work);
}

function unwanted({ draft, declared }: PlanHost, run: Run): StateObject[] {
  return draft.storedState.objects().filter((object) => {
    const isWanted = object.deposed === undefined && declared.has(formatInstance(object.address));
    return !isWanted && run.selects(object.address);
  });
}

/** A target takes along what depends on it, and an excluded managed object keeps what it depends on. */
function selectedForDestroy({ draft, selection }: PlanHost, run: Run): StateObject[] {
  const objects = draft.storedState.objects();
  const managed = objects.filter((object) => object.address.mode === "managed");
  if (!isPartial(selection)) return managed;
  const isTargeted = selection.targets.length > 0;
  const links = new Map<string, Set<string>>();
  for (const object of objects) {
    const user = formatConfigResource(object.address);
    for (const used of [...object.dependencies, ...run.dependenciesOf(user)]) {
      const [from, to] = isTargeted ? [used, user] : [user, used];
      links.set(from, (links.get(from) ?? new Set<string>()).add(to));
    }
  }
  const next = (resource: string): Iterable<string> => links.get(resource) ?? [];
  const isNamed = ({ address }: StateObject): boolean => admits(selection, address) === isTargeted;
  const named = new Set(
    (isTargeted ? objects : managed).filter(isNamed).map(({ address }) => formatConfigResource(address)),
  );
  const drawnIn = reachable(
    [...named].flatMap((resource) => [...next(resource)]),
    next,
  );
  return managed.filter(
    (object) => (isNamed(object) || drawnIn.has(formatConfigResource(object.address))) === isTargeted,
  );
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
