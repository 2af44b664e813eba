// The two promises that a provider makes: its plan follows the configuration, and its result follows its plan.
// A breach names a place and never a value, which may be a secret.

import type { AttributeSchema, BlockSchema, NestedSchema } from "../../providers/schema.ts";
import { equals, identical } from "../../values/equality.ts";
import type { Path } from "../../values/path.ts";
import { conforms } from "../../values/type-relations.ts";
import { children, isMapping, isSequence, type SetValue, type Value } from "../../values/value.ts";
import { sizeOf, valueAt } from "../../values/walk.ts";
import { isPresent, partOf } from "./parts.ts";
import { allMatch } from "./set-matching.ts";

export interface Breach {
  readonly path: Path;
  readonly problem: string;
}

interface Versions {
  readonly prior: Value;
  readonly config: Value;
  readonly planned: Value;
  readonly path: Path;
}

function descend({ prior, config, planned, path }: Versions, step: Path[number]): Versions {
  return {
    prior: partOf(prior, step),
    config: partOf(config, step),
    planned: partOf(planned, step),
    path: [...path, step],
  };
}

/** Where a plan overrules the configuration. */
export function* planBreaches(block: BlockSchema, versions: Versions): Generator<Breach> {
  const { config, planned, path } = versions;
  if (identical(config, planned)) return;
  if (!isPresent(config) || !isPresent(planned)) {
    yield { path, problem: `is ${describe(config)} in the configuration, but ${describe(planned)} in the plan` };
    return;
  }
  for (const [name, attribute] of block.attributes) {
    if (!isAllowed(attribute, partOf(config, name), partOf(planned, name))) {
      yield* attributeBreaches(attribute, descend(versions, name));
    }
  }
  for (const [name, nested] of block.blocks) yield* nestedBreaches(nested, descend(versions, name));
}

/** Whatever the prior value. */
function isAllowed(attribute: AttributeSchema, config: Value, planned: Value): boolean {
  if (attribute.computed && (config.kind === "null" || !attribute.optional)) return true;
  if (planned.kind === "null" && (attribute.writeOnly || config.kind === "null")) return true;
  return identical(config, planned);
}

function* attributeBreaches(attribute: AttributeSchema, versions: Versions): Generator<Breach> {
  const { prior, config, planned, path } = versions;
  // Keeping the prior value is how a provider says that the configured one means the same.
  if (config.kind !== "null" && prior.kind !== "null" && identical(prior, planned)) return;
  if (attribute.nested) yield* nestedBreaches(attribute.nested, versions);
  else yield { path, problem: "is planned with a value that is neither the configured nor the prior one" };
}

function* nestedBreaches({ nesting, block }: NestedSchema, versions: Versions): Generator<Breach> {
  const { config, planned, path } = versions;
  if (nesting === "single" || nesting === "group" || !isPresent(config) || !isPresent(planned)) {
    yield* planBreaches(block, versions);
  } else if (nesting !== "set") {
    if (sizeOf(config) !== sizeOf(planned)) {
      yield {
        path,
        problem: `has ${sizeOf(config)} elements in the configuration, but ${sizeOf(planned)} in the plan`,
      };
    } else for (const [step] of children(config)) yield* planBreaches(block, descend(versions, step));
  }
}

type Comparison = (planned: Value, actual: Value, path: Path) => Generator<Breach>;

/** Where a later version of an object contradicts what was known of it when it was planned. */
export function objectContradictions(
  block: BlockSchema,
  planned: Value,
  actual: Value,
  path: Path = [],
): Generator<Breach> {
  return compare(planned, actual, path, (before, after, place) => {
    const nested = block.blocks.get(String(place.at(-1)));
    return nested ? blockContradictions(nested, before, after, place) : contradictions(before, after, place);
  });
}

/** Providers write "no blocks" as null or as empty, and the legacy SDK can lose track of blocks that it once knew. */
function* blockContradictions(nested: NestedSchema, planned: Value, actual: Value, path: Path): Generator<Breach> {
  const compareObjects: Comparison = (before, after, place) => objectContradictions(nested.block, before, after, place);
  if (nested.nesting === "single" || nested.nesting === "group") yield* compareObjects(planned, actual, path);
  else if (isPresent(planned) && isPresent(actual)) yield* compare(planned, actual, path, compareObjects);
}

/** The same for the value of an attribute. */
export function contradictions(planned: Value, actual: Value, path: Path): Generator<Breach> {
  return compare(planned, actual, path, contradictions);
}

function* compare(planned: Value, actual: Value, path: Path, compareParts: Comparison): Generator<Breach> {
  if (planned.type.kind === "dynamic" || identical(planned, actual)) return;
  if (planned.kind === "unknown") {
    const comparison = equals(planned, actual);
    const isRuledOut = comparison.kind === "bool" && !comparison.value && !actual.hasUnknown;
    const isOfOtherType = isPresent(actual) && !conforms(actual.type, planned.type);
    if (isRuledOut || isOfOtherType) yield { path, problem: "does not fit what was planned for it" };
  } else if (planned.kind !== actual.kind) {
    yield { path, problem: `was ${describe(planned)}, but is now ${describe(actual)}` };
  } else if (planned.kind === "set" && actual.kind === "set") {
    if (!setsCorrespond(planned, actual, compareParts)) yield { path, problem: "has other elements than were planned" };
  } else if (isSequence(planned) || isMapping(planned)) {
    if (sizeOf(planned) < sizeOf(actual)) yield { path, problem: "has more elements than were planned" };
    for (const [step, part] of children(planned)) {
      const now = valueAt(actual, [step]);
      if (now) yield* compareParts(part, now, [...path, step]);
      else yield { path: [...path, step], problem: "has vanished" };
    }
  } else if (planned.kind !== "null") {
    yield { path, problem: "has another value than was planned" };
  }
}

/** Items with unknowns may turn out equal, so a set can shrink, but it cannot grow. */
function setsCorrespond(planned: SetValue, actual: SetValue, compareItems: Comparison): boolean {
  const fits = (before: Value, after: Value): boolean => compareItems(before, after, []).next().done === true;
  return planned.items.length >= actual.items.length && allMatch(planned.items, actual.items, fits);
}

function describe(value: Value): string {
  return isPresent(value) ? `a known ${value.kind}` : value.kind;
}
