import { mark, unmark } from "../../values/marks.ts";
import { boolType } from "../../values/type.ts";
import { EPHEMERAL, nullValue, SENSITIVE, unknownValue, type Value } from "../../values/value.ts";
import { mapChildren } from "../../values/walk.ts";
import { ANYTHING, declare, type FunctionTable, param } from "./declare.ts";

const asGiven = param.value("value", { ...ANYTHING, allowMarked: true });

function remarking(description: string, change: (value: Value) => Value) {
  return declare({
    description,
    parameters: [asGiven],
    returns: ([value]) => value.type,
    mayBeNull: true,
    call: ([value]) => change(value),
  });
}

function ephemeralAsNull(value: Value): Value {
  const otherMarks = value.marks & ~EPHEMERAL;
  if (value.kind === "unknown") return mark(unknownValue(value.type), otherMarks);
  return value.marks & EPHEMERAL ? mark(nullValue(value.type), otherMarks) : mapChildren(value, ephemeralAsNull);
}

/** Hears which values a configuration wants hidden, and which shown. */
export interface SensitivityListener {
  add(value: Value): void;
  reveal(value: Value): void;
  addDerived(args: readonly Value[], result: Value): void;
}

/** For functions that cut up or rewrite text, whose result would give away a secret that has lost its mark. */
export function withDerivations(table: FunctionTable, listener: SensitivityListener | undefined): FunctionTable {
  if (!listener) return table;
  const onResult = (args: readonly Value[], result: Value): void => listener.addDerived(args, result);
  return Object.fromEntries(Object.entries(table).map(([name, definition]) => [name, { ...definition, onResult }]));
}

export const markingFunctions = (listener?: SensitivityListener, knowsSensitiveUnknowns = false): FunctionTable => ({
  ephemeralasnull: remarking("Replaces each ephemeral part of a value with null.", ephemeralAsNull),
  issensitive: declare({
    description: "Tells whether a value itself, rather than a part of it, is sensitive.",
    parameters: [asGiven],
    returns: boolType,
    call([value]) {
      const isMarked = (value.marks & SENSITIVE) !== 0;
      return value.kind !== "unknown" || (isMarked && knowsSensitiveUnknowns) ? isMarked : unknownValue(boolType);
    },
  }),
  nonsensitive: remarking("Lets a sensitive value be shown. Parts marked on their own stay sensitive.", (value) => {
    const unmarked = unmark(value, SENSITIVE);
    listener?.reveal(unmarked);
    return unmarked;
  }),
  sensitive: remarking("Marks a value as sensitive, which hides it in output.", (value) => {
    listener?.add(value);
    return mark(value, SENSITIVE);
  }),
});
