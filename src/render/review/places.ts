// What the three values of an object say of one place in it.

import type { ResourceChange } from "../../engine/plan.ts";
import { differsAt, type History } from "../../engine/provenance/history.ts";
import { changedPlaces, fulfils } from "../../engine/provenance/places.ts";
import type { PlaceRecord } from "../../engine/provenance/reads.ts";
import { hasFlagAlong } from "../../providers/schema.ts";
import { identical } from "../../values/equality.ts";
import type { Path } from "../../values/path.ts";
import { isZero, unknownAsNull, valueAt } from "../../values/walk.ts";

export function overlaps(a: Path, b: Path): boolean {
  return a.every((step, index) => index >= b.length || String(step) === String(b[index]));
}

export function hasDrifted({ stored, refreshed }: History, path: Path): boolean {
  return refreshed.kind !== "null" && differsAt(stored, refreshed, path);
}

/**
 * Whether a refresh only tells in one map what state already had in a computed one. So it goes when a key leaves a
 * provider's default tags: `tags` gains it, and `tags_all` stays as it was.
 */
export function isOnlyReportedAnew(history: History, path: Path): boolean {
  const { schema, stored, refreshed } = history;
  const [name, ...rest] = path;
  const now = valueAt(refreshed, path);
  if (!now || typeof rest[0] !== "string") return false;
  return [...schema.block.attributes].some(([other, { computed }]) => {
    const held = computed && other !== name ? valueAt(stored, [other, ...rest]) : undefined;
    return held !== undefined && identical(held, now) && !hasDrifted(history, [other, ...rest]);
  });
}

/** Whether all that a refresh found is of that kind, so that nothing has happened to the object. */
export function isFalseDrift({ address, schema, action, before, after }: ResourceChange): boolean {
  const history = { address, schema, stored: before, refreshed: after, planned: after };
  const places = action === "update" ? changedPlaces(history) : [];
  return places.length > 0 && places.every((path) => isOnlyReportedAnew(history, path));
}

/** For a place that follows no other object: whether the provider chose its planned value, and not the configuration. */
export function isProvidersChoice({ schema, stored, planned }: History, { path, reads }: PlaceRecord): boolean {
  const [old, now] = [valueAt(stored, path), valueAt(planned, path)];
  if (now?.hasUnknown) {
    if (reads?.some(({ kind }) => kind === "other")) return false;
    return now.kind === "unknown" || fulfils(old, unknownAsNull(now));
  }
  // Older providers store an argument that is not set as "", 0, false or an empty collection.
  return !reads && (hasFlagAlong(schema.block, path, "computed") || (isZero(old) && isZero(now)));
}
