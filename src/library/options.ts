// Checks the options of library calls. Nothing may have type-checked the caller, and one that is misspelt or out of
// place could widen a destroy to everything, or turn it on another state.

import { fail } from "../diagnostics/diagnostic.ts";
import { didYouMean } from "../support/suggest.ts";
import { ConversionError } from "../values/errors.ts";
import { fromPlain, type PlainObject, toPlain } from "../values/plain.ts";

interface Rule {
  /** Completes "NAME must be". */
  readonly expected: string;
  accepts(value: unknown): boolean;
}

const MODES: readonly unknown[] = ["normal", "destroy", "refresh-only"];

const isObject = (value: unknown): value is object =>
  typeof value === "object" && value !== null && !Array.isArray(value);

const text: Rule = { expected: "a string", accepts: (value) => typeof value === "string" };
const flag: Rule = { expected: "true or false", accepts: (value) => typeof value === "boolean" };
const object: Rule = { expected: "an object", accepts: isObject };
const addresses: Rule = {
  expected: "an array of addresses",
  accepts: (value) => Array.isArray(value) && value.every(text.accepts),
};
// An empty name, list or argument would mean the default state, or all of it.
const name: Rule = { expected: "a string that is not empty", accepts: (value) => text.accepts(value) && value !== "" };
const someAddresses: Rule = {
  expected: "an array of one or more addresses. To destroy everything, leave it out",
  accepts: (value) => Array.isArray(value) && value.length > 0 && addresses.accepts(value),
};
const backendConfig: Rule = {
  expected: "an object without undefined members",
  accepts: (value) => isObject(value) && !Object.values(value).includes(undefined),
};
const mode: Rule = { expected: `one of ${MODES.join(", ")}`, accepts: (value) => MODES.includes(value) };
const parallelism: Rule = {
  expected: "a whole number above 0",
  accepts: (value) => Number.isInteger(value) && Number(value) > 0,
};
const signal: Rule = { expected: "an AbortSignal", accepts: (value) => value instanceof AbortSignal };
const onEvent: Rule = { expected: "a function", accepts: (value) => typeof value === "function" };

const milliseconds: Rule = {
  expected: "a number of milliseconds",
  accepts: (value) => typeof value === "number" && value >= 0,
};

const common = { signal, onEvent, variables: object };
const running = { ...common, parallelism };
const selecting = { ...running, target: addresses, exclude: addresses, refresh: flag };
const forcing = { ...common, force: flag };

const RULES = {
  openWorkspace: {
    dir: text,
    env: object,
    name,
    module: object,
    backendConfig,
    lockTimeout: milliseconds,
  },
  init: { ...common, upgrade: flag, backend: flag },
  plan: { ...selecting, mode, replace: addresses, minimalRefresh: flag, allowDeferral: flag },
  loadPlan: common,
  apply: running,
  destroy: { ...selecting, target: someAddresses },
  simulate: { ...common, mocks: object, overrides: object },
  outputs: common,
  import: running,
  "state.list": common,
  "state.get": common,
  "state.move": common,
  "state.remove": common,
  "state.taint": common,
  "state.untaint": common,
  "state.pull": common,
  "state.push": forcing,
  listWorkspaces: common,
  deleteWorkspace: forcing,
  forceUnlock: common,
};

export type CallName = keyof typeof RULES;

export function checkOptions(call: CallName, options: unknown): void {
  if (!isObject(options)) fail("Invalid options", `The options of ${call} must be an object.`);
  const rules = new Map<string, Rule>(Object.entries(RULES[call]));
  for (const [name, value] of Object.entries(options)) {
    const rule =
      rules.get(name) ?? fail("Invalid options", `${call} has no option "${name}".${didYouMean(name, rules.keys())}`);
    if (value !== undefined && !rule.accepts(value)) fail("Invalid options", `${name} must be ${rule.expected}.`);
  }
}

export function checkTexts(given: Readonly<Record<string, unknown>>): void {
  for (const [name, value] of Object.entries(given)) {
    if (!text.accepts(value)) fail("Invalid argument", `${name} must be ${text.expected}.`);
  }
}

/** A copy that can cross to another process, and that later changes to the caller's object do not reach. */
export function plainCopy(name: string, given: Readonly<Record<string, unknown>>): PlainObject {
  const entries = Object.entries(given).filter(([, value]) => value !== undefined);
  try {
    return Object.fromEntries(entries.map(([key, value]) => [key, toPlain(fromPlain(value, undefined, [key]))]));
  } catch (cause) {
    if (!(cause instanceof ConversionError)) throw cause;
    return fail("Invalid options", `${cause.describe(name)}.`);
  }
}
