import { isSequence, type Value } from "../values/value.ts";
import { entriesOf } from "../values/walk.ts";

/** Reads a block's arguments as plain values. One that is null or unknown reads as undefined. */
export class Arguments {
  private readonly entries: ReadonlyMap<string, Value>;

  constructor(block: Value) {
    this.entries = entriesOf(block);
  }

  /** Whether the argument is set, even if its value is not yet known. */
  has(name: string): boolean {
    return (this.entries.get(name)?.kind ?? "null") !== "null";
  }

  /** What is wrong unless just one of these is set. An unknown one may yet turn out to be null. */
  exactlyOneOf(names: readonly string[]): string | undefined {
    const set = names.filter((name) => this.has(name));
    const known = set.filter((name) => this.entries.get(name)?.kind !== "unknown");
    if (set.length > 0 && known.length <= 1) return undefined;
    return `Set exactly one of ${names.map((name) => `"${name}"`).join(", ")}.`;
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
