// Plans a change from the description of attributes alone, so that a provider's author writes no diff.

import type { Handler } from "../../loader/definition-reader.ts";
import { memoize } from "../../support/memoize.ts";
import { identical } from "../../values/equality.ts";
import type { Path, PathStep } from "../../values/path.ts";
import { toPlain } from "../../values/plain.ts";
import { isMapping, isSequence, nullValue, unknownValue, type Value } from "../../values/value.ts";
import { childOf, mapChildren, unknownAsNull } from "../../values/walk.ts";
import { containsFlag, mapNested, withoutWriteOnly } from "../schema-values.ts";
import type { CompiledResource } from "./compile.ts";
import type { LayoutMember, ObjectLayout } from "./layout.ts";

/** Which differences count: all, or only those that force a replacement. */
type Scope = "all" | "forcing";

function mapMembers(
  object: Value,
  layout: ObjectLayout,
  change: (value: Value, member: LayoutMember, name: string) => Value,
): Value {
  return mapChildren(object, (value, name) => {
    const member = layout.members.get(String(name));
    return member ? change(value, member, String(name)) : value;
  });
}

export function withDefaults(config: Value, layout: ObjectLayout): Value {
  return mapMembers(config, layout, (given, { nested, default: fallback }) => {
    const value = given.kind === "null" && fallback ? fallback : given;
    return nested ? mapNested(value, nested, (object) => withDefaults(object, nested.layout)) : value;
  });
}

/** What `create` and `update` get. The configuration at apply time knows nothing of `ignore_changes`; the plan does. */
export function changeInput(planned: Value, config: Value, layout: ObjectLayout): Value {
  return mapMembers(planned, layout, (value, { attribute, nested }, name) => {
    const given = childOf(config, name);
    if (attribute?.writeOnly) return given.kind === "null" ? value : given;
    if (!nested || !containsFlag(nested.block, "writeOnly")) return unknownAsNull(value);
    const withSecrets = (object: Value, step?: PathStep): Value =>
      changeInput(object, step === undefined ? given : childOf(given, step), nested.layout);
    return unknownAsNull(mapNested(value, nested, withSecrets));
  });
}

export function planChange(
  resource: CompiledResource,
  prior: Value,
  config: Value,
): { value: Value; requiresReplace: Path[] } {
  const { layout } = resource;
  const desired = keepSpelling(withoutWriteOnly(withDefaults(config, layout), layout.schema), prior, layout);
  if (desired.kind === "null") return { value: desired, requiresReplace: [] };
  if (prior.kind === "null") return { value: predict(desired, prior, layout), requiresReplace: [] };
  if (objectMatches(desired, prior, layout, "all")) return { value: prior, requiresReplace: [] };
  const scope = resource.update ? "forcing" : "all";
  const requiresReplace = [...layout.members]
    .filter(([name, member]) => !memberMatches(childOf(desired, name), childOf(prior, name), member, scope))
    .map(([name]) => [name]);
  return { value: predict(desired, requiresReplace.length > 0 ? nullValue() : prior, layout), requiresReplace };
}

/** Takes from `known` each attribute that the provider calls equivalent to the object's own. */
export function keepSpelling(object: Value, known: Value, layout: ObjectLayout): Value {
  if (!hasEquivalents(layout)) return object;
  return mapMembers(object, layout, (value, { equivalent, nested }, name) => {
    const before = childOf(known, name);
    if (equivalent && areEquivalent(equivalent, [value, before], [object, known])) return before;
    if (!nested) return value;
    return mapNested(value, nested, (inner, step) => {
      if (before.kind !== "set")
        return keepSpelling(inner, step === undefined ? before : childOf(before, step), nested.layout);
      for (const item of before.items) {
        const respelled = keepSpelling(inner, item, nested.layout);
        if (objectMatches(respelled, item, nested.layout, "all")) return respelled;
      }
      return inner;
    });
  });
}

const hasEquivalents = memoize(({ members }: ObjectLayout): boolean =>
  [...members.values()].some(({ equivalent, nested }) => equivalent || (nested && hasEquivalents(nested.layout))),
);

function areEquivalent(equivalent: Handler, [a, b]: [Value, Value], holders: [Value, Value]): boolean {
  if ([a, b].some((value) => value.kind === "null" || value.hasUnknown) || identical(a, b)) return false;
  const verdict = equivalent(...[a, b, ...holders].map((value) => toPlain(value)));
  if (typeof verdict !== "boolean") throw new TypeError('"equivalent" must return true or false, and cannot be async.');
  return verdict;
}

function isLeftToProvider(desired: Value, member: LayoutMember): boolean {
  return desired.kind === "null" && member.attribute?.computed === true && !member.default;
}

/** Computed attributes become unknown, except the stable ones of an object that goes on existing. */
function predict(desired: Value, prior: Value, layout: ObjectLayout): Value {
  return mapMembers(desired, layout, (value, member, name) => {
    const before = childOf(prior, name);
    if (isLeftToProvider(value, member))
      return member.stable && before.kind !== "null" ? before : unknownValue(value.type);
    const { nested } = member;
    if (!nested) return value;
    return mapNested(value, nested, (object, step) => {
      if (before.kind !== "set")
        return predict(object, step === undefined ? before : childOf(before, step), nested.layout);
      const same = before.items.find((item) => objectMatches(object, item, nested.layout, "all"));
      return predict(object, same ?? nullValue(), nested.layout);
    });
  });
}

function objectMatches(desired: Value, prior: Value, layout: ObjectLayout, scope: Scope): boolean {
  if (desired.kind === "unknown") return false;
  if (scope === "all" && (desired.kind === "null" || prior.kind === "null")) return desired.kind === prior.kind;
  return [...layout.members].every(([name, member]) =>
    memberMatches(childOf(desired, name), childOf(prior, name), member, scope),
  );
}

function memberMatches(desired: Value, prior: Value, member: LayoutMember, outer: Scope): boolean {
  const scope = member.forcesReplacement ? "all" : outer;
  if (isLeftToProvider(desired, member) || (scope === "forcing" && !holdsForcing(member))) return true;
  if ((desired.kind === "null" && prior.kind === "null") || identical(desired, prior)) return true;
  if (!member.nested) return false;
  const { nesting, layout } = member.nested;
  const matches = (a: Value, b: Value): boolean => objectMatches(a, b, layout, scope);
  if (nesting === "single") return matches(desired, prior);
  if (isMapping(desired) && isMapping(prior)) {
    if (desired.entries.size !== prior.entries.size) return false;
    return [...desired.entries].every(
      ([key, object]) => prior.entries.has(key) && matches(object, childOf(prior, key)),
    );
  }
  if (!isSequence(desired) || !isSequence(prior) || desired.items.length !== prior.items.length) return false;
  if (nesting === "list") return desired.items.every((object, index) => matches(object, childOf(prior, index)));
  return pairsUp(desired.items, prior.items, matches);
}

function holdsForcing({ forcesReplacement, nested }: LayoutMember): boolean {
  return forcesReplacement || [...(nested?.layout.members.values() ?? [])].some(holdsForcing);
}

/** Whether each desired item can be given a prior one of its own. An item gives up its partner if it has another. */
function pairsUp(
  desired: readonly Value[],
  prior: readonly Value[],
  matches: (a: Value, b: Value) => boolean,
): boolean {
  const partners = new Map<Value, Value>();
  const place = (item: Value, tried: Set<Value>): boolean =>
    prior.some((candidate) => {
      if (tried.has(candidate) || !matches(item, candidate)) return false;
      tried.add(candidate);
      const holder = partners.get(candidate);
      if (holder && !place(holder, tried)) return false;
      partners.set(candidate, item);
      return true;
    });
  return desired.every((item) => place(item, new Set()));
}
