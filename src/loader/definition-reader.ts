import { fail, messageOf } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/range.ts";
import { didYouMean } from "../support/suggest.ts";
import { fromPlain } from "../values/plain.ts";
import type { Value } from "../values/value.ts";

export type Handler = (...args: unknown[]) => unknown;

const NAME = /^[a-z_][a-z0-9_]*$/;

/** What is being defined, and where. */
interface Defined {
  readonly noun: string;
  readonly locate?: () => Range | undefined;
}

/** One object of a definition. Nothing has type-checked the file, so each member is checked as it is read. */
export class DefinitionReader {
  private readonly object: object;

  constructor(
    private readonly file: string,
    private readonly path: string,
    value: unknown,
    private readonly subject: Defined = { noun: "provider" },
  ) {
    this.object = typeof value === "object" && value !== null ? value : this.refuse("must be an object");
  }

  refuse(problem: string, advice = ""): never {
    const { noun, locate } = this.subject;
    return fail(
      `Invalid ${noun} definition`,
      `In ${this.file}, ${this.path || `the ${noun}`} ${problem}.${advice}`,
      locate?.(),
    );
  }

  allowOnly(names: readonly string[]): void {
    const stray = Object.keys(this.object).find((name) => !names.includes(name));
    if (stray === undefined) return;
    const advice = didYouMean(stray, names) || ` It may have: ${names.join(", ")}.`;
    this.refuse(`cannot have "${stray}"`, advice);
  }

  get(name: string): unknown {
    return Reflect.get(this.object, name);
  }

  value(name: string, data = this.get(name)): Value {
    try {
      return fromPlain(data);
    } catch (cause) {
      return this.refuse(`must have plain data as "${name}"`, ` ${messageOf(cause)}`);
    }
  }

  flag(name: string): boolean {
    const value = this.get(name) ?? false;
    return typeof value === "boolean" ? value : this.refuse(`must have true or false as "${name}"`);
  }

  text(name: string): string | undefined {
    const value = this.get(name);
    return value === undefined || typeof value === "string" ? value : this.refuse(`must have a string as "${name}"`);
  }

  requiredText(name: string): string {
    return this.text(name) ?? this.refuse(`needs a "${name}"`);
  }

  /** An absent member reads as an empty array. */
  list(name: string): readonly unknown[] {
    const value = this.get(name) ?? [];
    return Array.isArray(value) ? value : this.refuse(`must have an array as "${name}"`);
  }

  /** The objects of an array that the named member is or gives. */
  items(name: string, value: unknown = []): DefinitionReader[] {
    if (!Array.isArray(value)) this.refuse(`must give an array as "${name}"`);
    return value.map((item, index) => new DefinitionReader(this.file, `${name}[${index}]`, item, this.subject));
  }

  texts(name: string): string[] {
    return this.list(name).map((item) =>
      typeof item === "string" ? item : this.refuse(`must have only strings in "${name}"`),
    );
  }

  count(name: string): number {
    const value = this.get(name) ?? 0;
    const isCount = typeof value === "number" && Number.isSafeInteger(value) && value >= 0;
    return isCount ? value : this.refuse(`must have a whole number as "${name}"`);
  }

  choice<T extends string>(name: string, choices: readonly T[]): T {
    return (
      choices.find((choice) => choice === this.get(name)) ??
      this.refuse(`must have one of ${choices.join(", ")} as "${name}"`)
    );
  }

  handler(name: string): Handler | undefined {
    const value = this.get(name);
    if (value === undefined) return undefined;
    return typeof value === "function" ? value.bind(this.object) : this.refuse(`must have a function as "${name}"`);
  }

  requiredHandler(name: string): Handler {
    return this.handler(name) ?? this.refuse(`needs a "${name}" function`);
  }

  /** An absent member reads as an empty object. */
  child(name: string): DefinitionReader {
    return new DefinitionReader(
      this.file,
      this.path ? `${this.path}.${name}` : name,
      this.get(name) ?? {},
      this.subject,
    );
  }

  names(): string[] {
    return Object.keys(this.object);
  }

  /** Reads each member of the named table, whose keys must be usable as names in a configuration. */
  table<T>(name: string, read: (member: DefinitionReader) => T): Map<string, T> {
    const table = this.child(name);
    const invalid = table.names().find((key) => !NAME.test(key));
    if (invalid !== undefined) table.refuse(`has "${invalid}", but names take only lower-case letters, digits and "_"`);
    return new Map(table.names().map((key) => [key, read(table.child(key))]));
  }
}
