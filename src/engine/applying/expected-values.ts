// What an apply is going to answer, as far as its plan and the objects that it drops can tell.

import { formatInstance } from "../../addresses/resource.ts";
import type { ResourceSchema } from "../../providers/schema.ts";
import { groupBy } from "../../support/groups.ts";
import { identical } from "../../values/equality.ts";
import { isMapping, nullValue, unknownValue, type Value } from "../../values/value.ts";
import { entriesOf, mapChildren, withEntries } from "../../values/walk.ts";
import { partOf } from "../objects/parts.ts";
import { isDropped } from "../ordering/renames.ts";
import type { Plan, ResourceChange } from "../plan.ts";
import { Matching } from "../suggested-moves/matching.ts";

/** By the address of a create, the deletion that it makes up for: the one with its arguments, or the only other of its type. */
export function predecessorsOf({ changes, priorState }: Plan): Map<string, ResourceChange> {
  const deletions = changes.filter(isDropped);
  if (deletions.length === 0) return new Map();
  const creates = changes.filter(({ action }) => action === "create");
  const creations = creates.map((change) => ({
    change: { ...change, after: onlyArguments(change.after, change.schema) },
    hasUnknownArgument: onlyArguments(change.after, change.schema, nullValue()).hasUnknown,
  }));
  const { pairs } = new Matching(deletions, creations, priorState);
  const found = new Map([...pairs].map(([deletion, { address }]) => [formatInstance(address), deletion]));
  const unpaired = [
    ...creates.filter(({ address }) => !found.has(formatInstance(address))),
    ...deletions.filter((change) => !pairs.has(change)),
  ];
  for (const [first, second, third] of groupBy(unpaired, ({ address }) => address.type).values()) {
    if (first?.action === "create" && second?.action === "delete" && !third)
      found.set(formatInstance(first.address), second);
  }
  return found;
}

/** By address. Only a create may borrow what the plan does not know, from its predecessor. Undefined if that is not enough. */
export function expectedValues(
  changes: readonly ResourceChange[],
  predecessors: ReadonlyMap<string, ResourceChange>,
): Map<string, Value> | undefined {
  const values = new Map<string, Value>();
  for (const { address, before, after } of changes.filter((change) => change.after.kind !== "null")) {
    const name = formatInstance(address);
    const predecessor = predecessors.get(name);
    const old = predecessor?.before ?? before;
    const value = mapChildren(after, (attribute, step) => completed(attribute, partOf(old, step)));
    if (!predecessor && !identical(value, after)) return undefined;
    values.set(name, value);
  }
  return values;
}

/** With `computed` in the place of each attribute that the provider sets. */
export function onlyArguments(object: Value, { block }: ResourceSchema, computed: Value = unknownValue()): Value {
  return mapChildren(object, (part, name) => (block.attributes.get(String(name))?.computed ? computed : part));
}

/** A preview may also leave out the members that it does not know. */
function completed(attribute: Value, old: Value): Value {
  const value = withoutUnknowns(attribute, old);
  return isMapping(value) ? withEntries(value, new Map([...entriesOf(old), ...value.entries])) : value;
}

function withoutUnknowns(planned: Value, old: Value): Value {
  if (!planned.hasUnknown) return planned;
  if (planned.kind === "unknown") return old;
  return mapChildren(planned, (part, step) => withoutUnknowns(part, partOf(old, step)));
}
