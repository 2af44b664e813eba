import { type Diagnostic, error } from "../diagnostics/diagnostic.ts";
import { isSequence, type Value } from "../values/value.ts";
import { entriesOf } from "../values/walk.ts";

/** Reads a block's arguments as plain values. One that is null or unknown reads as undefined. */
export class Arguments {
  private readonly entries: ReadonlyMap<string, Value>;

  constructor(block: Value) {
    this.entries = entriesOf(block);
  }

  isUnknown(name: string): boolean {
    return this.entries.get(name)?.kind === "unknown";
  }

  /** Whether the argument is set, even if its value is not yet known. */
  has(name: string): boolean {
    return (this.entries.get(name)?.kind ?? "null") !== "null";
  }

  string(name: string): string | undefined {
    const value = this.entries.get(name);
    return value?.kind === "string" ? value.value : undefined;
  }

  boolean(name: string): boolean | undefined {
    const value = this.entries.get(name);
    return value?.kind === "bool" ? value.value : undefined;
  }

  /** NaN if the number is not a small integer. */
  integer(name: string): number | undefined {
    const value = this.entries.get(name);
    if (value?.kind !== "number") return undefined;
    return typeof value.value === "number" ? value.value : Number.NaN;
  }

  /** Null items are undefined. */
  strings(name: string): (string | undefined)[] {
    const value = this.entries.get(name);
    if (!value || !isSequence(value)) return [];
    return value.items.map((item) => (item.kind === "string" ? item.value : undefined));
  }

  /** Null entries are left out. */
  stringMap(name: string): Record<string, string> {
    const value = this.entries.get(name);
    const entries = [...entriesOf(value)];
    return Object.fromEntries(entries.flatMap(([key, item]) => (item.kind === "string" ? [[key, item.value]] : [])));
  }
}

/** Checks that just one of these arguments is set. An unknown one may yet turn out to be null. */
export function exactlyOneOf(summary: string, names: readonly string[]): (config: Value) => Diagnostic[] {
  return (config) => {
    const args = new Arguments(config);
    const set = names.filter((name) => args.has(name));
    if (set.length > 0 && set.filter((name) => !args.isUnknown(name)).length <= 1) return [];
    return [error(summary, `Set exactly one of ${names.map((name) => `"${name}"`).join(", ")}.`)];
  };
}
