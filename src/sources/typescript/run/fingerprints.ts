// A program runs once to plan and once to apply. If it gives other arguments the second time, as with Date.now(), a
// provider would be blamed for that halfway through the apply. So the plan keeps a checksum of each argument.
import { crc32 } from "node:zlib";
import { formatInstance, formatModule } from "../../../addresses/resource.ts";
import { fail } from "../../../diagnostics/diagnostic.ts";
import type { Host } from "../../../engine/source.ts";
import type { BlockSchema } from "../../../providers/schema.ts";
import { containsFlag } from "../../../providers/schema-values.ts";
import { toJson } from "../../../values/json.ts";
import { unmarkDeep } from "../../../values/marks.ts";
import { childAt, EPHEMERAL, type Value } from "../../../values/value.ts";
import { describe } from "../describe.ts";
import { recipeOf } from "../output.ts";
import type { DeclaredCall, DeclaredResource } from "./declarations.ts";
import type { Resolver } from "./resolver.ts";

interface Fingerprint {
  /** By argument, of how it is written. That can be compared before anything is changed. */
  readonly written: Readonly<Record<string, number>>;
  /** Of the values that the plan knew, for arguments that a function of the program computes. */
  readonly computed: Readonly<Record<string, number>>;
  /** Those that may differ. */
  readonly free: readonly string[];
}

/** What an argument goes by when all of them are given as one Output. */
const WHOLE = "";

export class Fingerprints {
  constructor(
    private readonly host: Host,
    private readonly resolver: Resolver,
  ) {}

  /** For a resource that the plan changes. `ignored` are the arguments that have no say in that. */
  noteResource(resource: DeclaredResource, value: Value, block: BlockSchema, ignored: readonly unknown[]): void {
    const isFree = (name: string): boolean => ignored.includes(name) || isWriteOnly(block, name);
    const names = [...block.attributes.keys(), ...block.blocks.keys()];
    const free = names.filter(isFree);
    this.note(resource, free.length > 0 && recipeOf(resource.args.data) ? [WHOLE] : free, value);
  }

  noteCall(call: DeclaredCall): void {
    const variables = [...call.node.module.variables.values()];
    this.note(
      call,
      variables.filter(({ ephemeral }) => ephemeral).map(({ name }) => name),
    );
  }

  compareWritten(declared: DeclaredResource | DeclaredCall): void {
    const noted = this.noted(declared);
    if (!noted) return;
    const now = checksums(argumentsOf(declared, noted.free));
    const names = [...Object.keys(noted.written), ...Object.keys(now)];
    this.refuseAny(
      declared,
      names.find((name) => noted.written[name] !== now[name]),
    );
  }

  compareComputed(resource: DeclaredResource, value: Value): void {
    const computed = Object.entries(this.noted(resource)?.computed ?? {});
    this.refuseAny(resource, computed.find(([name, checksum]) => checksum !== valueChecksum(value, name))?.[0]);
  }

  private note(declared: DeclaredResource | DeclaredCall, free: readonly string[], value?: Value): void {
    const given = argumentsOf(declared, free);
    const computed = given.flatMap(([name, text]) => {
      const checksum = value && text.includes(".apply()") ? valueChecksum(value, name) : undefined;
      return checksum === undefined ? [] : [[name, checksum] as const];
    });
    const fingerprint: Fingerprint = { written: checksums(given), computed: Object.fromEntries(computed), free };
    this.host.notes.set(keyOf(declared), JSON.stringify(fingerprint));
  }

  private noted(declared: DeclaredResource | DeclaredCall): Fingerprint | undefined {
    const text = this.host.notes.get(keyOf(declared));
    return text === undefined ? undefined : JSON.parse(text);
  }

  private refuseAny(declared: DeclaredResource | DeclaredCall, argument: string | undefined): void {
    if (argument === undefined) return;
    const subject = argument === WHOLE ? "other arguments" : `another "${argument}"`;
    const detail =
      `The program now gives ${nameOf(declared)} ${subject} than when the plan was made. It runs once for each, so it ` +
      "cannot use the time, random numbers, or files and settings that change in between. Pass such a value in as a " +
      "variable, or take it from a resource.";
    fail("Program differs from its plan", detail, this.resolver.place(declared.site));
  }
}

function nameOf(declared: DeclaredResource | DeclaredCall): string {
  return "address" in declared ? formatInstance(declared.address) : formatModule(declared.path);
}

function keyOf(declared: DeclaredResource | DeclaredCall): string {
  return `arguments ${nameOf(declared)}`;
}

/** The description of each argument that is set. */
function argumentsOf(declared: DeclaredResource | DeclaredCall, free: readonly string[]): [string, string][] {
  const given =
    "address" in declared
      ? membersOf(declared.args.data)
      : [...declared.args].map(([name, { data }]) => [name, data] as const);
  return given.flatMap(([name, data]) =>
    data === undefined || data === null || free.includes(name) ? [] : [[name, describe(data)]],
  );
}

function membersOf(data: unknown): (readonly [string, unknown])[] {
  return typeof data === "object" && data !== null && !recipeOf(data) ? Object.entries(data) : [[WHOLE, data]];
}

function checksums(described: readonly [string, string][]): Record<string, number> {
  return Object.fromEntries(described.map(([name, text]) => [name, crc32(text)]));
}

function valueChecksum(args: Value, name: string): number | undefined {
  const value = name === WHOLE ? args : childAt(args, name);
  if (!value || value.hasUnknown || value.deepMarks & EPHEMERAL) return undefined;
  return crc32(toJson(unmarkDeep(value)));
}

function isWriteOnly({ attributes, blocks }: BlockSchema, name: string): boolean {
  const attribute = attributes.get(name);
  const nested = attribute?.nested ?? blocks.get(name);
  return attribute?.writeOnly === true || (nested !== undefined && containsFlag(nested.block, "writeOnly"));
}
