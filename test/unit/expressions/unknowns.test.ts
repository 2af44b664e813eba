import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { TufaError } from "../../../src/diagnostics/diagnostic.ts";
import { identical, satisfiesRefinements } from "../../../src/values/equality.ts";
import { fromPlain } from "../../../src/values/plain.ts";
import { stringType } from "../../../src/values/type.ts";
import { conforms } from "../../../src/values/type-relations.ts";
import { childAt, children, listValue, stringValue, unknownValue, type Value } from "../../../src/values/value.ts";
import { SEEDED } from "../../support/arbitrary-values.ts";
import { evaluateText } from "../../support/evaluation.ts";

/** Fills each `N`, `B`, `S` and `L` of a form with an expression of a number, a bool, a string and a list. */
const FORMS = {
  N: [
    ["n", "1", "2.5"],
    ["(N + N)", "(N * N)", "(N % N)", "-(N)", "(B ? N : N)", "length(L)"],
  ],
  B: [
    ["b", "true", "false"],
    ["(B && B)", "(B || B)", "!B", "(N < N)", "(N >= N)", "(N == N)", "(S != S)", "(L == L)"],
  ],
  S: [
    ["s", '"x-"'],
    ['"x-${S}"', '"e${S}${N}"', "(B ? S : S)", "(B ? N : S)", '"%{ for x in L }${x}%{ endfor }"', "L[0]"],
  ],
  L: [
    ["l", 'tolist(["a"])'],
    ["tolist([S, S])", "(B ? L : L)", "L[*]", "tolist(toset(L))", "compact([for x in L : S if B])"],
  ],
};

function expressions(sort: keyof typeof FORMS, depth: number): fc.Arbitrary<string> {
  const [leaves = [], branches = []] = FORMS[sort];
  return fc.constantFrom(...leaves, ...(depth > 0 ? branches : [])).chain((form) => {
    const parts = form.split(/\b([NBSL])\b/).map((part) => {
      return part === "N" || part === "B" || part === "S" || part === "L"
        ? expressions(part, depth - 1)
        : fc.constant(part);
    });
    return fc.tuple(...parts).map((filled) => filled.join(""));
  });
}

const inputs = fc.record({
  n: fc.integer({ min: -2, max: 3 }).map((n) => fromPlain(n)),
  b: fc.boolean().map((b) => fromPlain(b)),
  s: fc.constantFrom("", "a", "x-", "\u0301").map(stringValue),
  l: fc
    .array(fc.constantFrom("a", "b").map(stringValue), { maxLength: 3 })
    .map((items) => listValue(stringType, items)),
});

function keepsPromise(planned: Value, actual: Value): boolean {
  if (planned.kind === "unknown") {
    return conforms(actual.type, planned.type) && satisfiesRefinements(actual, planned.refinements ?? {});
  }
  if (!planned.hasUnknown) return identical(planned, actual);
  const parts = [...children(planned)];
  return (
    parts.length === [...children(actual)].length &&
    parts.every(([step, part]) => keepsPromise(part, childAt(actual, step) ?? unknownValue()))
  );
}

test("a known result never contradicts the one found while its inputs were unknown", () => {
  const texts = fc.constantFrom("N", "B", "S", "L").chain((sort) => expressions(sort, 3));
  const holds = (text: string, known: Record<string, Value>, hidden: string[]) => {
    let actual: Value;
    try {
      actual = evaluateText(text, known);
    } catch (cause) {
      return cause instanceof TufaError;
    }
    const blurred = Object.entries(known).map(([name, value]) => [
      name,
      hidden.includes(name) ? unknownValue(value.type) : value,
    ]);
    return keepsPromise(evaluateText(text, Object.fromEntries(blurred)), actual);
  };
  const hidden = fc.subarray(["n", "b", "s", "l"], { minLength: 1 });
  fc.assert(fc.property(texts, inputs, hidden, holds), { ...SEEDED, numRuns: 2000 });
});

test("a template's prefix stops before a letter that could still take an accent", () => {
  const prefixOf = (text: string) => {
    const value = evaluateText(text, { s: unknownValue(stringType) });
    return value.kind === "unknown" && value.refinements?.prefix;
  };
  assert.equal(prefixOf('"cafe${s}"'), "caf");
  assert.equal(prefixOf('"arn:${s}/x"'), "arn:");
});
