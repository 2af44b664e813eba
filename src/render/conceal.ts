// The one way from a plan or a state to a view for people. Every copy of a secret comes out marked as sensitive, so a
// view needs to know only marks. Documents for programs, and whatever is applied or stored, take the original.

import type { ResourceAddress } from "../addresses/resource.ts";
import type { OutputChange, Plan, ResourceChange } from "../engine/plan.ts";
import type { Secrets } from "../secrets/secrets.ts";
import { DISTINCTIVE_LENGTH } from "../secrets/spans.ts";
import { textOf } from "../secrets/texts.ts";
import { decodeObject, encodeValue } from "../state/decode.ts";
import type { SchemaTable } from "../state/schema-table.ts";
import type { State, StateObject, StateOutput } from "../state/state.ts";
import { identical } from "../values/equality.ts";
import { markedPaths, markPaths } from "../values/marks.ts";
import type { Path } from "../values/path.ts";
import { childAt, children, isMapping, SENSITIVE, type Value } from "../values/value.ts";
import { valueAt } from "../values/walk.ts";

type Sides = readonly [before: Value, after: Value];
type IsSecret = (text: string, key: Path[number] | undefined) => boolean;

export function concealPlan(plan: Plan, secrets: Secrets): Plan {
  return {
    ...plan,
    changes: plan.changes.map((change) => concealOnDemand(change, secrets)),
    drift: plan.drift.map((change) => concealOnDemand(change, secrets)),
    outputs: plan.outputs.map((output) => concealOutputChange(output, secrets)),
    invocations: plan.invocations?.map((each) => ({ ...each, config: concealValue(each.config, secrets) })),
    checks: plan.checks.map((check) => ({
      ...check,
      instances: check.instances.map((each) => ({
        ...each,
        messages: each.messages.map((text) => secrets.mask(text)),
      })),
    })),
  };
}

export function concealState(state: State, schemas: SchemaTable, secrets: Secrets): State {
  const concealed = state.clone();
  for (const object of state.objects()) concealed.put(concealObject(object, schemas, secrets));
  concealed.outputs = concealOutputs(state.outputs, secrets);
  return concealed;
}

export function concealObject(object: StateObject, schemas: SchemaTable, secrets: Secrets): StateObject {
  const schema = schemas.get(object);
  if (!schema || (secrets.isEmpty && object.sensitivePaths.length === 0)) return object;
  const value = decodeObject(object, schema);
  const [concealed] = concealAttributes(object.address, [value, value], secrets);
  return concealed === value ? object : { ...object, ...encodeValue(concealed, schema) };
}

export function concealOutputs(outputs: ReadonlyMap<string, StateOutput>, secrets: Secrets): Map<string, StateOutput> {
  return new Map([...outputs].map(([name, each]) => [name, { ...each, value: concealValue(each.value, secrets) }]));
}

export function concealValue(value: Value, secrets: Secrets): Value {
  if (secrets.isEmpty) return value;
  return markPaths(
    value,
    secretPlaces(value, (text) => secrets.occursIn(text)),
    SENSITIVE,
  );
}

export function concealChange(change: ResourceChange, secrets: Secrets): ResourceChange {
  const [before, after] = concealAttributes(change.address, [change.before, change.after], secrets);
  const { importing } = change;
  if (before === change.before && after === change.after && !importing) return change;
  const generatedConfig = importing?.generatedConfig && secrets.mask(importing.generatedConfig);
  return {
    ...change,
    before,
    after,
    importing: importing && { ...importing, id: secrets.mask(importing.id), generatedConfig },
  };
}

/** A view leaves out most of a large plan: what does not change, and drift that has no effect. */
function concealOnDemand(change: ResourceChange, secrets: Secrets): ResourceChange {
  if (change.importing) return concealChange(change, secrets);
  if (!mayHaveCopies([change.before, change.after], secrets)) return change;
  let sides: Sides | undefined;
  const concealed = (): Sides => {
    sides ??= concealAttributes(change.address, [change.before, change.after], secrets);
    return sides;
  };
  return {
    ...change,
    get before() {
      return concealed()[0];
    },
    get after() {
      return concealed()[1];
    },
  };
}

function concealOutputChange(output: OutputChange, secrets: Secrets): OutputChange {
  if (secrets.isEmpty || output.beforeSensitive || output.afterSensitive) return output;
  const [before, after] = concealSides([output.before, output.after], (text) => secrets.occursIn(text));
  return { ...output, before, after };
}

/** Within one object even a short secret is recognised, under the key that it has where it is marked: as in `tags_all`. */
function concealAttributes(address: ResourceAddress, sides: Sides, secrets: Secrets): Sides {
  if (!mayHaveCopies(sides, secrets)) return sides;
  const marked = new Set(sides.flatMap((side) => [...markedEntries(side)]));
  const echoed = address.type === "terraform_data" ? withOutputHidden(sides) : sides;
  // The object's own attributes are named by its schema, even where a secret is as poor as "password".
  const isOwnName = (text: string): boolean => sides.some((side) => childAt(side, text) !== undefined);
  return concealSides(echoed, (text, key) =>
    key === undefined
      ? secrets.occursIn(text) && !isOwnName(text)
      : secrets.occursIn(text) || marked.has(`${key}=${text}`),
  );
}

function mayHaveCopies(sides: Sides, secrets: Secrets): boolean {
  return !secrets.isEmpty || sides.some(({ deepMarks }) => deepMarks & SENSITIVE);
}

function* markedEntries(value: Value, isInsideMark = false): Generator<string> {
  for (const [key, child] of children(value)) {
    const isMarked = isInsideMark || (child.marks & SENSITIVE) !== 0;
    const text = textOf(child);
    if (isMarked && text && typeof key === "string") yield `${key}=${text}`;
    else if (isMarked || child.deepMarks & SENSITIVE) yield* markedEntries(child, isMarked);
  }
}

/** `terraform_data` echoes `input` as `output`, whatever kind of value it is. */
function withOutputHidden(sides: Sides): Sides {
  const [before, after] = sides;
  if ((childAt(before, "output")?.kind ?? "null") === "null") return sides;
  const inputs = sides.flatMap((side) => childAt(side, "input") ?? []);
  const paths = inputs.flatMap((input) => markedPaths(input, SENSITIVE)).map((path) => ["output", ...path]);
  return [markPaths(before, paths, SENSITIVE), markPaths(after, paths, SENSITIVE)];
}

/** Marks a place on both sides, so that no listing says that it gains or loses a mark unless it really does. */
function concealSides([before, after]: Sides, isSecret: IsSecret): Sides {
  const placesIn = (side: Value, other: Value): Path[] =>
    secretPlaces(side, isSecret).filter((path) => !isHiddenBy(other, side, path));
  const [old, fresh] = [placesIn(before, after), placesIn(after, before)];
  if (old.length === 0 && fresh.length === 0) return [before, after];
  return [
    markPaths(before, [...old, ...fresh.filter(isByName)], SENSITIVE),
    markPaths(after, [...fresh, ...old.filter(isByName)], SENSITIVE),
  ];
}

/** A view hides both sides of a place if either is marked. Items of lists are paired by their content, not their index. */
function isHiddenBy(other: Value, side: Value, path: Path): boolean {
  const [own, opposite] = [valueAt(side, path), valueAt(other, path)];
  if (!own || !opposite || !(opposite.marks & SENSITIVE)) return false;
  return isByName(path) || identical(own, opposite);
}

function isByName(path: Path): boolean {
  return path.every((step) => typeof step === "string");
}

/** The unmarked places that hold a secret, as their value or as a key of theirs. */
function secretPlaces(value: Value, isSecret: IsSecret, path: Path = []): Path[] {
  if (value.marks & SENSITIVE) return [];
  const text = textOf(value);
  if (text !== undefined) return isSecret(text, path.at(-1)) ? [path] : [];
  if (dataKeys(value).some((key) => isSecret(key, undefined))) return [path];
  return [...children(value)].flatMap(([step, child]) => secretPlaces(child, isSecret, [...path, step]));
}

/** A `for` expression makes objects too. A short name there is more likely a schema's. */
function dataKeys(value: Value): string[] {
  if (!isMapping(value)) return [];
  const keys = [...value.entries.keys()];
  return value.kind === "map" ? keys : keys.filter((key) => key.length >= DISTINCTIVE_LENGTH);
}
