// The seam by which a value is traced back from one module into another, whatever their languages.

import type { InstanceAddress, InstanceKey, ModulePath } from "../../addresses/resource.ts";
import { type AttributeRead, NO_READS, type Reads } from "../../engine/provenance/reads.ts";
import type { InstanceTracer, StoredValues } from "../../engine/provenance/tracer.ts";
import type { BlockSchema, NestedSchema } from "../../providers/schema.ts";
import type { Pattern } from "../../secrets/foreseen.ts";
import { memoize } from "../../support/memoize.ts";
import type { PathStep } from "../../values/path.ts";
import { unknownValue, type Value } from "../../values/value.ts";
import type { KeyShape } from "./shape.ts";

/** As a step: every element. */
export const EVERY = Symbol("every");
/** As the last step: no more of the value than that it is there. */
export const EXISTENCE = Symbol("existence");

/** The part of a value that is wanted. */
export type Part = readonly (PathStep | typeof EVERY | typeof EXISTENCE)[];

/** How one value was made. */
export interface Derivation {
  readsAt(part: Part): Reads;
  /** The value as it is when every object has its stored value. Unknown if that cannot be worked out. */
  replay(): Value;
}

export const UNTRACED: Derivation = { readsAt: () => NO_READS, replay: () => unknownValue() };

/** One instance of a module, and whatever below it is in the same run. */
export interface ModuleTracer {
  readonly path: ModulePath;
  instance(address: InstanceAddress): InstanceTracer | undefined;
  repetition(address: InstanceAddress): Reads;
  /** What it passes to the module that it calls at that path. Undefined for a variable that it does not set. */
  argument(called: ModulePath, name: string): Derivation | undefined;
  output(name: string): Derivation;
  outputNames(): readonly string[];
  /** What went into the outputs of the HCL modules that HCL calls. */
  innerOutputs(): Reads;
}

/** What the tracers of one tree share. */
export interface Tracing {
  readonly stored: StoredValues;
  /** The tracer that covers this module instance. */
  at(path: ModulePath): ModuleTracer | undefined;
}

/** A read of one instance, or of as much of the part as a path can say. */
export function attributeRead(address: InstanceAddress, part: Part): AttributeRead {
  const end = part.findIndex((step) => typeof step === "symbol");
  const path = part.slice(0, end === -1 ? undefined : end).filter((step) => typeof step !== "symbol");
  return { kind: "attribute", address, path, isOfExistence: part[0] === EXISTENCE || undefined };
}

export function formatPart(part: Part): string {
  return part.map((step) => (typeof step === "symbol" ? step.description : JSON.stringify(step))).join();
}

/** The outputs that a part of a module's value lies in, and the rest of that part. */
export function readsOfOutputs(module: Pick<ModuleTracer, "output" | "outputNames">, [name, ...rest]: Part): Reads {
  if (name === EXISTENCE) return NO_READS;
  const names = typeof name === "string" ? [name] : module.outputNames();
  return names.map((each) => module.output(each).readsAt(rest));
}

/** The instance that a part of a resource or module call lies in, and the part of that instance. */
export function splitKey(
  shape: KeyShape,
  part: Part,
): { readonly key: InstanceKey | typeof EVERY; readonly rest: Part } {
  const [step, ...rest] = part;
  // A splat makes a list of a single object.
  if (shape === "single") return { key: undefined, rest: typeof step === "number" || step === EVERY ? rest : part };
  if (step === undefined || step === EVERY) return { key: EVERY, rest };
  if (step === EXISTENCE) return { key: EVERY, rest: part };
  return { key: shape === "count" ? Number(step) : String(step), rest };
}

export function partOfPattern(pattern: Pattern): Part {
  return pattern.map((step) => (typeof step === "symbol" ? EVERY : step));
}

/** The parts of a block that its provider calls sensitive. */
export const sensitiveParts: (block: BlockSchema) => Part[] = memoize(({ attributes, blocks }) => {
  const within = (name: string, nested: NestedSchema | undefined): Part[] => {
    if (!nested) return [];
    const holder: Part = nested.nesting === "single" || nested.nesting === "group" ? [name] : [name, EVERY];
    return sensitiveParts(nested.block).map((part) => [...holder, ...part]);
  };
  return [
    ...[...attributes].flatMap(([name, { sensitive, nested }]) => (sensitive ? [[name]] : within(name, nested))),
    ...[...blocks].flatMap(([name, nested]) => within(name, nested)),
  ];
});

/** The part of its arguments that a part of an object is a copy of, if that is set. */
export function argumentBehind(type: string, part: Part): Part {
  return type === "terraform_data" && part[0] === "output" ? ["input", ...part.slice(1)] : part;
}
