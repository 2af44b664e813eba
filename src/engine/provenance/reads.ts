// The record of what each argument read. Causes and relevant attributes are both derived from it.

import { formatInstance, formatResource, type InstanceAddress } from "../../addresses/resource.ts";
import type { Path } from "../../values/path.ts";

export type Read = AttributeRead | InputRead;

interface Common {
  /** A program had the value as plain data, so any of its arguments may have used it, or none. */
  readonly isIndirect?: boolean;
}

/** A part of a resource or data source. */
export interface AttributeRead extends Common {
  readonly kind: "attribute";
  readonly address: InstanceAddress;
  readonly path: Path;
  /** The same part is read of every instance, and the address has no key. */
  readonly isOfEveryInstance?: boolean;
  /** Only which instances exist matters, as to `length`. */
  readonly isOfExistence?: boolean;
}

/** Something whose earlier value is not stored: a root variable such as `var.env`, or a call such as `file()`. */
export interface InputRead extends Common {
  readonly kind: "variable" | "other";
  readonly name: string;
}

/** Nested, so that all who read one local value share its list. */
export type Reads = Read | readonly Reads[];

export const NO_READS: Reads = [];

/** What an argument comes to when each object that it reads has its stored value again. */
export type Replay = "stored" | "planned" | "other";

/** One place in an object, at which the planned value is not the stored or the refreshed one. */
export interface PlaceRecord {
  readonly path: Path;
  /** Absent if the configuration does not set it. */
  readonly reads?: readonly Read[];
  /** Absent unless one of the objects that it reads changes. */
  readonly replay?: Replay;
}

export interface InstanceRecord {
  readonly places: readonly PlaceRecord[];
  /** What decides whether it exists: its `count`, `for_each` or `enabled`, and those of the modules around it. */
  readonly repetition: readonly Read[];
  /** What fired its `replace_triggered_by`, or what a data source waits for. */
  readonly triggers: readonly AttributeRead[];
  /** What its provider's configuration reads. */
  readonly provider: readonly Read[];
}

/** By `formatInstance`, for the objects that change and the data sources that answer differently. */
export type ReadRecord = ReadonlyMap<string, InstanceRecord>;

export function isAttributeRead(read: Read): read is AttributeRead {
  return read.kind === "attribute";
}

export function resourceOf({ address, isOfEveryInstance }: AttributeRead): string {
  return isOfEveryInstance ? formatResource(address) : formatInstance(address);
}

export function identityOfRead(read: Read): string {
  if (read.kind !== "attribute") return `${read.name} ${read.isIndirect}`;
  return `${resourceOf(read)} ${read.isOfExistence} ${read.isIndirect} ${JSON.stringify(read.path)}`;
}

/** Leaves out whatever is in `seen`, and adds to it. */
export function flattenReads(reads: Reads, seen = new Set<Reads>()): Read[] {
  const found: Read[] = [];
  const pending = [reads];
  for (let next = pending.pop(); next; next = pending.pop()) {
    if (seen.has(next)) continue;
    seen.add(next);
    if ("kind" in next) found.push(next);
    else for (const inner of next.toReversed()) pending.push(inner);
  }
  return found;
}

export function distinctReads(reads: Reads): Read[] {
  return [...new Map(flattenReads(reads).map((read) => [identityOfRead(read), read])).values()];
}
