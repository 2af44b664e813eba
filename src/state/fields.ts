import { fail, messageOf, TufaError } from "../diagnostics/diagnostic.ts";
import { decodeFile, isLossy } from "../support/text.ts";
import { type Json, type JsonBuilder, parseJson, stringifyJson } from "../values/json-text.ts";

const SUMMARY = "Damaged file";
const REMEDY = "It was left as it is. Mend it, or restore it from a backup.";

/** One object of a stored JSON document. A null field counts as absent, and each fault is named by its place. */
export class Fields {
  private readonly members: ReadonlyMap<string, Json>;

  /** `document` says in messages what this is. */
  static parse(source: string | Uint8Array, document: string, member?: JsonBuilder<Json>["member"]): Fields {
    let json: Json;
    try {
      const text = typeof source === "string" ? source : decodeFile(source);
      if (typeof source !== "string" && isLossy(text, source)) throw new Error("it has bytes of another encoding");
      json = parseJson(text, member);
    } catch (cause) {
      return fail(SUMMARY, `${document} is not JSON in UTF-8 or UTF-16: ${messageOf(cause)}. ${REMEDY}`);
    }
    return new Fields(json, document, "");
  }

  private constructor(
    json: Json,
    private readonly document: string,
    private readonly place: string,
  ) {
    if (!(json instanceof Map)) fail(SUMMARY, `In ${document}, ${place || "the content"} must be an object. ${REMEDY}`);
    this.members = json;
  }

  private placeOf(name: string): string {
    return this.place === "" ? name : `${this.place}.${name}`;
  }

  private get(name: string): Json {
    return this.members.get(name) ?? null;
  }

  private list(name: string, json: Json = this.get(name)): readonly Json[] {
    if (json === null) return [];
    return Array.isArray(json) ? json : this.invalid(name, "must be an array");
  }

  private fieldsOfEach(name: string, items: readonly Json[]): Fields[] {
    return items.map((item, index) => new Fields(item, this.document, `${this.placeOf(name)}[${index}]`));
  }

  invalid(name: string, problem: string): never {
    return fail(SUMMARY, `In ${this.document}, ${this.placeOf(name)} ${problem}. ${REMEDY}`);
  }

  names(): string[] {
    return [...this.members.keys()];
  }

  has(name: string): boolean {
    return this.get(name) !== null;
  }

  string(name: string): string {
    const json = this.get(name);
    return typeof json === "string" ? json : this.invalid(name, "must be a string");
  }

  optionalString(name: string): string | undefined {
    return this.has(name) ? this.string(name) : undefined;
  }

  oneOf<const Choice extends string>(name: string, choices: readonly Choice[]): Choice {
    const listed = (): string => choices.map((choice) => `"${choice}"`).join(", ");
    return choices.find((choice) => choice === this.get(name)) ?? this.invalid(name, `must be one of ${listed()}`);
  }

  /** A whole number that is not negative; 0 when absent. */
  count(name: string): number {
    const json = this.get(name) ?? 0;
    return typeof json === "number" && json >= 0 ? json : this.invalid(name, "must be a whole number");
  }

  /** An index or a key. */
  key(name: string): string | number {
    const json = this.get(name);
    const valid = typeof json === "string" || typeof json === "number";
    return valid ? json : this.invalid(name, "must be a string or a whole number");
  }

  flag(name: string): boolean {
    const json = this.get(name) ?? false;
    return typeof json === "boolean" ? json : this.invalid(name, "must be true or false");
  }

  strings(name: string): string[] {
    return this.list(name).map((item) => (typeof item === "string" ? item : this.invalid(name, "must hold strings")));
  }

  object(name: string): Fields {
    return new Fields(this.get(name), this.document, this.placeOf(name));
  }

  optionalObject(name: string): Fields | undefined {
    return this.has(name) ? this.object(name) : undefined;
  }

  objects(name: string): Fields[] {
    return this.fieldsOfEach(name, this.list(name));
  }

  objectLists(name: string): Fields[][] {
    return this.list(name).map((item, index) => this.fieldsOfEach(`${name}[${index}]`, this.list(name, item)));
  }

  /** The field as JSON text, with every digit of its numbers. */
  text(name: string): string | undefined {
    return this.has(name) ? stringifyJson(this.get(name)) : undefined;
  }

  /** What `convert` makes of the field. Its complaint is passed on with the place. */
  converted<T>(name: string, convert: (json: Json) => T): T {
    try {
      return convert(this.get(name));
    } catch (cause) {
      if (!(cause instanceof TufaError)) throw cause;
      return this.invalid(name, `is invalid: ${cause.message.replace(/\.$/, "")}`);
    }
  }

  parsed<T>(name: string, parse: (text: string) => T): T {
    const text = this.string(name);
    return this.converted(name, () => parse(text));
  }
}
