import { homedir } from "node:os";
import path from "node:path";
import { fail, type Report, warning } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/range.ts";
import type { NetworkSurroundings } from "../net/http-client.ts";
import { type AttributeSchema, type BlockSchema, blockType, type NestedSchema } from "../providers/schema.ts";
import { sortedMap } from "../values/order.ts";
import { primitiveText } from "../values/primitive-text.ts";
import { boolType, listType, mapType, numberType, setType, stringType, type Type } from "../values/type.ts";
import { isMapping, isSequence, nullValue, type Value } from "../values/value.ts";

export interface Surroundings extends NetworkSurroundings {
  /** What relative paths start from. */
  readonly dir: string;
  readonly report: Report;
  /** Is told, now and then, what a command is waiting for when the backend is slow to answer. */
  readonly onStateWait?: (notice: string) => void;
  /** No outage of a backend is waited out, because the command can do without its answer. */
  readonly triesOnce?: boolean;
}

/** Arguments by type. All are optional here, since flags and the environment can supply them. */
export interface SettingNames {
  readonly strings?: readonly string[];
  readonly bools?: readonly string[];
  readonly numbers?: readonly string[];
  readonly stringSets?: readonly string[];
  readonly stringLists?: readonly string[];
  readonly stringMaps?: readonly string[];
  readonly objects?: Readonly<Record<string, SettingNames>>;
  readonly blocks?: Readonly<Record<string, SettingNames>>;
  /** Blocks that are given at most once, but that OpenTofu stores in a list or a set. */
  readonly blockLists?: Readonly<Record<string, SettingNames>>;
  readonly blockSets?: Readonly<Record<string, SettingNames>>;
}

export function settingsSchema(names: SettingNames): BlockSchema {
  const typed = (type: Type, list: readonly string[] = []): [string, AttributeSchema][] =>
    list.map((name) => [name, { type, optional: true }]);
  const nestedAs = (nesting: NestedSchema["nesting"], group: SettingNames["objects"] = {}): [string, NestedSchema][] =>
    Object.entries(group).map(([name, inner]) => [name, { nesting, block: settingsSchema(inner) }]);
  const attributes = sortedMap<AttributeSchema>([
    ...typed(stringType, names.strings),
    ...typed(boolType, names.bools),
    ...typed(numberType, names.numbers),
    ...typed(setType(stringType), names.stringSets),
    ...typed(listType(stringType), names.stringLists),
    ...typed(mapType(stringType), names.stringMaps),
    ...nestedAs("single", names.objects).map(
      ([name, nested]) => [name, { type: blockType(nested.block), nested, optional: true }] as const,
    ),
  ]);
  const blocks = [
    ...nestedAs("single", names.blocks),
    ...nestedAs("list", names.blockLists),
    ...nestedAs("set", names.blockSets),
  ];
  return { attributes, blocks: sortedMap(blocks) };
}

export interface SettingsOrigin {
  /** What is being configured, such as `the s3 backend`. */
  readonly owner: string;
  /** Where an argument is written, or where it belongs. */
  readonly locate?: (name: string) => Range | undefined;
}

/** The decoded arguments of a backend or key provider. One that is null or empty falls back on the named variables. */
export class Settings {
  constructor(
    private readonly value: Value,
    readonly surroundings: Surroundings,
    private readonly origin: SettingsOrigin,
  ) {}

  private get(name: string): Value | undefined {
    const value = isMapping(this.value) ? this.value.entries.get(name) : undefined;
    return value?.kind === "null" ? undefined : value;
  }

  /** Whether it is written at all, even as an empty string. */
  has(name: string): boolean {
    return this.get(name) !== undefined;
  }

  /** `problem` continues a sentence about the argument, and must not quote a secret. */
  invalid(name: string, problem: string): never {
    const { owner, locate } = this.origin;
    return fail(`Invalid configuration of ${owner}`, `The argument "${name}" ${problem}.`, locate?.(name));
  }

  deprecated(name: string, advice: string): void {
    if (!this.has(name)) return;
    const detail = `The argument "${name}" of ${this.origin.owner} is deprecated. ${advice}`;
    this.surroundings.report(warning("Deprecated argument", detail, this.origin.locate?.(name)));
  }

  exclusive(first: string, second: string): void {
    if (this.has(first) && this.has(second)) this.invalid(first, `cannot be set together with "${second}"`);
  }

  /** The first of the environment variables that is set. */
  variable(...names: string[]): string | undefined {
    return names.map((name) => this.surroundings.env[name]).find(Boolean);
  }

  string(name: string, ...variables: string[]): string | undefined {
    return primitiveText(this.get(name)) || this.variable(...variables);
  }

  /** Where `string` finds its answer, for the log. */
  sourceOf(name: string, ...variables: string[]): string | undefined {
    return primitiveText(this.get(name))
      ? `the argument "${name}"`
      : variables.find((variable) => this.variable(variable));
  }

  required(name: string, ...variables: string[]): string {
    const alternative = variables.length > 0 ? `, unless ${variables.join(" or ")} is set` : "";
    return this.string(name, ...variables) ?? this.invalid(name, `is required${alternative}`);
  }

  /** An absolute path. */
  file(name: string, ...variables: string[]): string | undefined {
    const given = this.string(name, ...variables);
    return given && this.resolve(given);
  }

  resolve(file: string): string {
    const { dir, env } = this.surroundings;
    return path.resolve(
      dir,
      file.replace(/^~(?=$|[\\/])/, () => env.HOME ?? homedir()),
    );
  }

  bool(name: string, ...variables: string[]): boolean | undefined {
    const text = this.string(name, ...variables);
    if (text === undefined) return undefined;
    if (!/^(1|0|t|f|true|false)$/i.test(text)) this.invalid(name, `must be true or false, not "${text}"`);
    return /^[1t]/i.test(text);
  }

  /** A whole number that is not negative. */
  count(name: string, ...variables: string[]): number | undefined {
    const text = this.string(name, ...variables);
    if (text === undefined) return undefined;
    return /^\d{1,15}$/.test(text) ? Number(text) : this.invalid(name, `must be a whole number, not "${text}"`);
  }

  within(name: string, least: number, most: number, ...variables: string[]): number | undefined {
    const count = this.count(name, ...variables);
    const fits = count === undefined || (count >= least && count <= most);
    return fits ? count : this.invalid(name, `must be from ${least} to ${most}`);
  }

  strings(name: string): string[] | undefined {
    const value = this.get(name);
    return value && isSequence(value) ? value.items.flatMap((item) => primitiveText(item) ?? []) : undefined;
  }

  pairs(name: string): [string, string][] {
    const value = this.get(name);
    return value && isMapping(value) ? [...value.entries].map(([key, item]) => [key, primitiveText(item) ?? ""]) : [];
  }

  /** No arguments, and so only the environment. */
  empty(): Settings {
    return this.other(nullValue());
  }

  /** Other arguments, with the same environment. */
  other(value: Value): Settings {
    return new Settings(value, this.surroundings, this.origin);
  }

  object(name: string): Settings | undefined {
    const given = this.get(name);
    const [value, another] = given && isSequence(given) ? given.items : [given];
    if (another) this.invalid(name, "can be given only once");
    const { owner, locate } = this.origin;
    return (
      value && new Settings(value, this.surroundings, { owner: `${name} in ${owner}`, locate: () => locate?.(name) })
    );
  }
}
