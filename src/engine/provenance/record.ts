import { formatInstance, formatResource, type InstanceAddress } from "../../addresses/resource.ts";
import { cached, memoize } from "../../support/memoize.ts";
import type { Path } from "../../values/path.ts";
import type { Value } from "../../values/value.ts";
import { valueAt } from "../../values/walk.ts";
import type { Plan, RelevantAttribute } from "../plan.ts";
import { differsAt, Histories, type History, type PlannedObjects } from "./history.ts";
import { changedPlaces, fulfils } from "./places.ts";
import {
  type AttributeRead,
  distinctReads,
  flattenReads,
  type InstanceRecord,
  isAttributeRead,
  NO_READS,
  type PlaceRecord,
  type Read,
  type Reads,
  type Replay,
  resourceOf,
} from "./reads.ts";
import type { InstanceTracer, StoredValues, Tracer } from "./tracer.ts";

/** For each thing that keeps a data source from being read now, the instances of it that change. */
type Awaited = (waiting: InstanceAddress) => readonly (readonly InstanceAddress[])[];

/** Asks the source what went into each object that changes. With `skipsCauses`, only the relevant attributes are wanted. */
export function recordReads(
  plan: PlannedObjects & Pick<Plan, "outputs">,
  tracerFor: (stored: StoredValues) => Tracer,
  awaited: Awaited,
  skipsCauses = false,
): Pick<Plan, "reads" | "relevantAttributes"> {
  const histories = new Histories(plan);
  const storedOf = memoize(
    (all: readonly History[]) => new Map(all.map(({ address, stored }) => [address.key, stored])),
  );
  const tracer = tracerFor((resource) => storedOf(histories.of(resource)));
  const recorder = new Recorder(histories, tracer, awaited);
  const reads = new Map<string, InstanceRecord>();
  for (const history of histories.all()) {
    if (skipsCauses && !history.change) continue;
    const record = recorder.record(history);
    if (record) reads.set(formatInstance(history.address), record);
  }
  const outputs = plan.outputs.filter(({ action }) => action !== "no-op").map(({ name }) => name);
  const relevantAttributes = recorder.relevantAttributes(tracer.outputs(outputs));
  return skipsCauses ? { relevantAttributes } : { reads, relevantAttributes };
}

class Recorder {
  private readonly behindChanges: Reads[] = [];
  private readonly flattened = new Map<Reads, readonly Read[]>();

  constructor(
    private readonly histories: Histories,
    private readonly tracer: Tracer,
    private readonly awaited: Awaited,
  ) {}

  /** Undefined if there is nothing to tell. */
  record(history: History): InstanceRecord | undefined {
    const { address, change, stored, planned } = history;
    const instance = planned.kind === "null" ? undefined : this.tracer.instance(address);
    const comesOrGoes = stored.kind === "null" || planned.kind === "null";
    const repetition = this.tracer.repetition(address);
    const triggers = change?.reason === "replace_by_triggers" ? (instance?.triggers() ?? []) : [];
    const whole = change && instance?.readsAt([]);
    if (whole) this.behindChanges.push(whole, repetition, triggers);

    const places = instance ? this.places(history, instance) : [];
    const record = {
      places,
      repetition: comesOrGoes ? this.distinct(repetition) : [],
      triggers: [...triggers, ...this.awaited(address).flatMap(readsOfAwaited)],
      provider: instance && change && places.length > 0 ? this.distinct(instance.provider()) : [],
    };
    return places.length + record.repetition.length + record.triggers.length > 0 ? record : undefined;
  }

  /** What the changes were computed from, and what those attributes were computed from in turn. */
  relevantAttributes(behindOutputs: Reads): RelevantAttribute[] {
    const seen = new Set<Reads>();
    const found = new Map<string, RelevantAttribute>();
    const queue: Reads[] = [this.behindChanges, behindOutputs];
    for (const reads of queue) {
      for (const read of flattenReads(reads, seen).filter(isAttributeRead)) {
        const attribute = { resource: resourceOf(read), path: read.isOfEveryInstance ? [] : read.path };
        const key = `${attribute.resource} ${JSON.stringify(attribute.path)}`;
        if (found.has(key)) continue;
        found.set(key, attribute);
        queue.push(this.behindAttribute(read));
      }
    }
    return [...found.values()];
  }

  private behindAttribute({ address, path, isOfEveryInstance }: AttributeRead): Reads {
    const instances = isOfEveryInstance ? this.histories.of(address).map((history) => history.address) : [address];
    return instances.flatMap((each) => {
      const reads = this.tracer.instance(each)?.readsAt(path.slice(0, 1));
      return reads ? [reads, this.tracer.repetition(each)] : [];
    });
  }

  private places(history: History, instance: InstanceTracer): PlaceRecord[] {
    if (history.stored.kind === "null") {
      // Nothing in a new object needs explaining, but for what keeps a data source from being read.
      const isWaiting = history.change?.reason === "read_because_config_unknown";
      return isWaiting ? [{ path: [], reads: this.distinct(instance.readsAt([]) ?? NO_READS) }] : [];
    }
    let replayed: Value | undefined;
    return changedPlaces(history).map((path) => {
      const nested = instance.readsAt(path);
      const reads = nested && this.distinct(nested);
      if (!reads?.some((read) => isAttributeRead(read) && this.hasChanged(read))) return { path, reads };
      replayed ??= instance.replay(history.schema);
      return { path, reads, replay: compareReplay(history, replayed, path) };
    });
  }

  private hasChanged(read: AttributeRead): boolean {
    return read.isOfEveryInstance
      ? this.histories.of(read.address).length > 0
      : this.histories.changedFor(read).length > 0;
  }

  /** The instances of a resource often share a list, and then share the result too. */
  private distinct(reads: Reads): readonly Read[] {
    return cached(this.flattened, reads, () => distinctReads(reads));
  }
}

function compareReplay({ stored, planned }: History, replayed: Value, path: Path): Replay {
  const isKnown = path.every((_, length) => valueAt(replayed, path.slice(0, length))?.kind !== "unknown");
  const part = valueAt(replayed, path);
  if (!isKnown || part?.hasUnknown) return "other";
  if (!differsAt(replayed, planned, path)) return "planned";
  return fulfils(valueAt(stored, path), part) ? "stored" : "other";
}

/** The instances of one resource are named together. */
const readsOfAwaited = memoize((changing: readonly InstanceAddress[]): AttributeRead[] => {
  const isOfEveryInstance = changing.length > 1;
  const resources = new Map(changing.map((address) => [formatResource(address), address]));
  return [...resources.values()].map((address) => ({
    kind: "attribute",
    address: isOfEveryInstance ? { ...address, key: undefined } : address,
    path: [],
    isOfEveryInstance,
  }));
});
