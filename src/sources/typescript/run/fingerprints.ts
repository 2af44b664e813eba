// A program runs once to plan and once to apply. If it gives other arguments the second time, as with Date.now(), a
// provider would be blamed for that halfway through the apply. So the plan keeps a checksum of each argument,
// and the names of all that was declared.
import { crc32 } from "node:zlib";
import { formatModule } from "../../../addresses/resource.ts";
import { fail } from "../../../diagnostics/diagnostic.ts";
import type { Host } from "../../../engine/source.ts";
import type { BlockSchema } from "../../../providers/schema.ts";
import { containsFlag } from "../../../providers/schema-values.ts";
import { reachable } from "../../../support/cycles.ts";
import { toJson } from "../../../values/json.ts";
import { unmarkDeep } from "../../../values/marks.ts";
import type { Path } from "../../../values/path.ts";
import { childAt, children, EPHEMERAL, type Value } from "../../../values/value.ts";
import { valueAt } from "../../../values/walk.ts";
import { describe } from "../describe.ts";
import { partsOf, recipeOf, snapshot } from "../output.ts";
import {
  type DeclarationScope,
  type Declarations,
  type DeclaredCall,
  type DeclaredResource,
  nameOf,
  type OutputOwner,
} from "./declarations.ts";
import type { PlannedInputs } from "./planned-inputs.ts";
import type { Resolver } from "./resolver.ts";

interface Fingerprint {
  /** By argument, of how it is written. */
  readonly written: Readonly<Record<string, number>>;
  /** For each argument that a function of the program computes, of the parts of its value that the plan knew. */
  readonly computed: Record<string, readonly (readonly [Path, number])[]>;
  /** Those that may differ. */
  readonly free: readonly string[];
}

/** What an argument goes by when all of them are given as one Output. */
const WHOLE = "";

export class Fingerprints {
  constructor(
    private readonly host: Host,
    private readonly resolver: Resolver,
    private readonly inputs: PlannedInputs,
  ) {}

  noteRun({ resources, calls, root, isComplete }: Declarations): void {
    for (const call of calls) this.noteCall(call);
    if (isComplete) this.host.notes.set(listKeyOf(root), JSON.stringify([...resources, ...calls].map(nameOf)));
  }

  /** Needs no object, so it can come before any is changed. */
  async compareRun({ resources, calls, root }: Declarations): Promise<void> {
    const declared = [...resources, ...calls];
    const listed = this.host.notes.get(listKeyOf(root));
    if (listed !== undefined) {
      const planned = new Set<string>(JSON.parse(listed));
      for (const each of declared)
        if (!planned.delete(nameOf(each))) this.refuse(`declares ${nameOf(each)}, unlike`, each.site);
      for (const name of planned) this.refuse(`does not declare ${name}, unlike`);
    }
    await this.host.failures.all(declared.map((each) => this.compareEarly(each)));
  }

  /** For a resource that the plan changes. `ignored` are the arguments that have no say in that. */
  noteResource(resource: DeclaredResource, args: Value, block: BlockSchema, ignored: readonly unknown[]): void {
    const isFree = (name: string): boolean => ignored.includes(name) || isWriteOnly(block, name);
    const names = [...block.attributes.keys(), ...block.blocks.keys()];
    const free = names.filter(isFree);
    const fingerprint = writtenOnly(resource, free.length > 0 && recipeOf(resource.args.data) ? [WHOLE] : free);
    for (const [name, data] of argumentsOf(resource, fingerprint.free))
      this.addComputed(fingerprint, name, data, argumentIn(args, name));
    this.keep(resource, fingerprint);
  }

  private noteCall(call: DeclaredCall): void {
    const ephemeral = [...call.node.module.variables.values()].filter((variable) => variable.ephemeral);
    const free = ephemeral.map(({ name }) => name);
    this.keep(call, writtenOnly(call, free));
  }

  /** A called module asks for its arguments one by one. */
  noteCallArgument(call: DeclaredCall, name: string, value: Value): void {
    const fingerprint = this.noted(call);
    if (!fingerprint || fingerprint.free.includes(name)) return;
    this.addComputed(fingerprint, name, call.args.get(name)?.data, value);
    this.keep(call, fingerprint);
  }

  private async compareEarly(declared: OutputOwner): Promise<void> {
    const noted = this.noted(declared);
    if (!noted) return;
    const { written } = writtenOnly(declared, noted.free);
    for (const name of Object.keys({ ...noted.written, ...written }))
      if (noted.written[name] !== written[name]) this.refuseArgument(declared, name);
    for (const [name, data] of argumentsOf(declared, noted.free)) {
      if (!Object.hasOwn(noted.computed, name)) continue;
      if (differs(noted, name, await this.inputs.workOut(snapshot(data), declared.site)))
        this.refuseArgument(declared, name);
    }
  }

  /** For what could not be worked out early. */
  compareLate(resource: DeclaredResource, args: Value): void {
    const noted = this.noted(resource);
    if (!noted) return;
    for (const name of Object.keys(noted.computed))
      if (differs(noted, name, argumentIn(args, name))) this.refuseArgument(resource, name);
  }

  private addComputed({ computed }: Fingerprint, name: string, data: unknown, value: Value | undefined): void {
    if (!value || typeof data !== "object") return;
    const given = snapshot(data);
    if (![...reachable(given.parts, partsOf)].some(({ kind }) => kind === "apply")) return;
    const known = knownParts(value, []);
    if (known.length === 0) return;
    computed[name] = known;
    this.inputs.note(given);
  }

  private keep(declared: OutputOwner, fingerprint: Fingerprint): void {
    this.host.notes.set(keyOf(declared), JSON.stringify(fingerprint));
  }

  private noted(declared: OutputOwner): Fingerprint | undefined {
    const text = this.host.notes.get(keyOf(declared));
    return text === undefined ? undefined : JSON.parse(text);
  }

  private refuseArgument(declared: OutputOwner, argument: string): never {
    const subject = argument === WHOLE ? "other arguments" : `another "${argument}"`;
    return this.refuse(`gives ${nameOf(declared)} ${subject} than`, declared.site);
  }

  private refuse(difference: string, site?: Error): never {
    const detail =
      `The program now ${difference} when the plan was made. It runs once for each, so it cannot use the time, ` +
      "random numbers, or files and settings that change in between. Pass such a value in as a variable, or take it " +
      "from a resource.";
    return fail("Program differs from its plan", detail, this.resolver.place(site));
  }
}

function listKeyOf({ path }: DeclarationScope): string {
  return `declared ${formatModule(path)}`;
}

function keyOf(declared: OutputOwner): string {
  return `arguments ${nameOf(declared)}`;
}

/** Those that are set. */
function argumentsOf(declared: OutputOwner, free: readonly string[]): (readonly [string, unknown])[] {
  const given =
    "address" in declared
      ? membersOf(declared.args.data)
      : [...declared.args].map(([name, { data }]) => [name, data] as const);
  return given.filter(([name, data]) => data !== undefined && data !== null && !free.includes(name));
}

function membersOf(data: unknown): (readonly [string, unknown])[] {
  return typeof data === "object" && data !== null && !recipeOf(data) ? Object.entries(data) : [[WHOLE, data]];
}

function argumentIn(args: Value, name: string): Value | undefined {
  return name === WHOLE ? args : childAt(args, name);
}

function writtenOnly(declared: OutputOwner, free: readonly string[]): Fingerprint {
  const written = argumentsOf(declared, free).map(([name, data]) => [name, crc32(describe(data))]);
  return { written: Object.fromEntries(written), computed: {}, free };
}

/** Undefined unless all of the value may be compared. */
function checksumOf(value: Value): number | undefined {
  return value.hasUnknown || value.deepMarks & EPHEMERAL ? undefined : crc32(toJson(unmarkDeep(value)));
}

/** The items of a set have no place that lasts. */
function knownParts(value: Value, path: Path): [Path, number][] {
  const checksum = checksumOf(value);
  if (checksum !== undefined) return [[path, checksum]];
  if (value.kind === "set" || value.marks !== 0) return [];
  return [...children(value)].flatMap(([step, child]) => knownParts(child, [...path, step]));
}

function differs({ computed }: Fingerprint, name: string, now: Value | undefined): boolean {
  return (computed[name] ?? []).some(([path, planned]) => {
    const part = now && valueAt(now, path);
    return part !== undefined && (checksumOf(part) ?? planned) !== planned;
  });
}

function isWriteOnly({ attributes, blocks }: BlockSchema, name: string): boolean {
  const attribute = attributes.get(name);
  const nested = attribute?.nested ?? blocks.get(name);
  return attribute?.writeOnly === true || (nested !== undefined && containsFlag(nested.block, "writeOnly"));
}
