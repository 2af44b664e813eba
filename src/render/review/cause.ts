// What a cause is, and how it is put into words. It names attributes and addresses, and never a value.

import { formatInstance, type InstanceAddress } from "../../addresses/resource.ts";
import type { History } from "../../engine/provenance/history.ts";
import { formatPath, type Path } from "../../values/path.ts";
import { valueAt } from "../../values/walk.ts";
import { hasSensitiveMark } from "../diff/pair.ts";

/** As `show -summary -json` spells them. */
export type CauseKind =
  | "configuration"
  | "dependency"
  | "trigger"
  | "drift"
  | "data"
  | "provider"
  | "added"
  | "removed"
  | "tainted"
  | "requested"
  | "deposed"
  | "moved"
  | "imported"
  | "check";

/** One reason why something happens to an object, which would be enough by itself. */
export interface Cause {
  readonly address: InstanceAddress;
  readonly kind: CauseKind;
  /** The object's own attributes that it accounts for. */
  readonly attributes: readonly string[];
  /** What is said of them, or of the object: `changed outside Tufa`. */
  readonly predicate: string;
  /** The root variables that may have brought it about. Their earlier values are not stored. */
  readonly variables: readonly string[];
  /** The record allows it, but does not show it. */
  readonly isUncertain?: boolean;
  /** Absent if it starts here. */
  readonly link?: Link;
}

/** What a cause follows: one part of one or more objects. */
export interface Link {
  readonly objects: readonly History[];
  /** Absent if it follows what the plan does to them, and no value. */
  readonly path?: Path;
}

const MAX_NAMES = 3;

export function describeCause({ attributes, predicate }: Cause): string {
  return attributes.length === 0 ? predicate : `${nameList(attributes)} ${predicate}`;
}

export function nameList(names: readonly string[], most = MAX_NAMES): string {
  return names.slice(0, most).join(", ") + (names.length > most ? ` and ${names.length - most} more` : "");
}

/** `aws_subnet.a[0].id and 2 more` */
export function describeLink({ objects, path = [] }: Link): string {
  const names = objects.slice(0, 1).map((first) => formatInstance(first.address) + formatPath(shownPath(first, path)));
  return names.join() + (objects.length > 1 ? ` and ${objects.length - 1} more` : "");
}

export function attributeName(history: History, path: Path): string {
  return formatPath(shownPath(history, path)).replace(/^\./, "");
}

/** Stops where the value is sensitive, since the keys inside it are secret too. */
function shownPath({ stored, refreshed, planned }: History, path: Path): Path {
  const secretAt = path.findIndex((_, at) =>
    [stored, refreshed, planned].some((side) => hasSensitiveMark(valueAt(side, path.slice(0, at + 1)))),
  );
  return secretAt === -1 ? path : path.slice(0, secretAt + 1);
}

/** Those that say the same of different attributes become one. Those that lead on to other objects come first. */
export function mergeCauses(causes: readonly Cause[]): Cause[] {
  const merged = new Map<string, Cause>();
  for (const cause of causes) {
    const key = identityOfCause(cause);
    const earlier = merged.get(key);
    merged.set(
      key,
      earlier ? { ...earlier, attributes: [...new Set([...earlier.attributes, ...cause.attributes])] } : cause,
    );
  }
  return [...merged.values()].sort((a, b) => Number(!a.link) - Number(!b.link));
}

export function identityOfCause({ address, predicate }: Cause): string {
  return `${formatInstance(address)} ${predicate}`;
}
