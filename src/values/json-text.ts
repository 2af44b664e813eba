import { checkLimit, LIMITS } from "../diagnostics/limits.ts";
import { ValueError } from "./errors.ts";

/** A number that a JavaScript number might not hold exactly, as it was written. */
export class JsonNumber {
  constructor(readonly text: string) {}
}

/** JSON text to be written as part of a larger document. */
export class RawJson {
  constructor(readonly json: string) {}
}

/** JSON with nothing lost. A `number` is always a safe integer, and an object keeps the order of its keys. */
export type Json = JsonScalar | Json[] | JsonObject;
export type JsonScalar = null | boolean | string | number | JsonNumber;
export type JsonObject = Map<string, Json>;

/** What can be written as JSON. Fields that are undefined are left out. */
export type JsonInput =
  | null
  | boolean
  | string
  | number
  | bigint
  | JsonNumber
  | RawJson
  | readonly JsonInput[]
  | ReadonlyMap<string, JsonInput | undefined>
  | { readonly [key: string]: JsonInput | undefined };

export class JsonSyntaxError extends ValueError {
  constructor(
    reason: string,
    /** In UTF-16 units. */
    readonly offset: number,
  ) {
    super(reason);
  }
}

/** Makes what a reader of JSON wants of each part, from the inside out. */
export interface JsonBuilder<T> {
  scalar(json: JsonScalar): T;
  array(items: T[]): T;
  object(fields: Map<string, T>): T;
  key?(text: string): string;
  /** Has a say on each member of an object. `section` is the member of the whole document that it is in. */
  member?(value: T, key: string, depth: number, section: string): T;
  /** Of a repeated key, the last value is kept, unless this refuses it. */
  mayReplace?(earlier: T, later: T): boolean;
}

const AS_WRITTEN: JsonBuilder<Json> = { scalar: (json) => json, array: (items) => items, object: (fields) => fields };

/** Throws a JsonSyntaxError. */
export function parseJson(text: string, member?: JsonBuilder<Json>["member"]): Json {
  return readJson(text, member ? { ...AS_WRITTEN, member } : AS_WRITTEN);
}

export function readJson<T>(text: string, builder: JsonBuilder<T>): T {
  return new JsonReader(text, builder).document();
}

const NUMBER = /-?(?:0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?/y;
const LONE_SURROGATE = /\p{Surrogate}/gu;
const QUOTE = 0x22;
const BACKSLASH = 0x5c;

class JsonReader<T> {
  private at = 0;
  private section = "";

  constructor(
    private readonly text: string,
    private readonly builder: JsonBuilder<T>,
  ) {}

  document(): T {
    const value = this.value(1);
    if (this.peek() !== "") throw this.expected("the end of the text");
    return value;
  }

  /** Skips white space, and gives the next character. */
  private peek(): string {
    let code = this.text.charCodeAt(this.at);
    while (code === 0x20 || code === 0x0a || code === 0x0d || code === 0x09) code = this.text.charCodeAt(++this.at);
    return this.text.charAt(this.at);
  }

  private take(character: string): boolean {
    if (this.peek() !== character) return false;
    this.at++;
    return true;
  }

  private expected(what: string): JsonSyntaxError {
    const where = this.at < this.text.length ? `at character ${this.at + 1}` : "where the text ends";
    return new JsonSyntaxError(`invalid JSON: expected ${what} ${where}`, this.at);
  }

  private value(depth: number): T {
    const first = this.peek();
    if (first === "{") return this.builder.object(this.object(depth));
    if (first === "[") return this.builder.array(this.array(depth));
    return this.builder.scalar(this.scalar(first));
  }

  private scalar(first: string): JsonScalar {
    switch (first) {
      case '"':
        return this.string();
      case "t":
        return this.keyword("true", true);
      case "f":
        return this.keyword("false", false);
      case "n":
        return this.keyword("null", null);
      default:
        return this.number();
    }
  }

  private keyword(word: string, value: JsonScalar): JsonScalar {
    if (!this.text.startsWith(word, this.at)) throw this.expected("a value");
    this.at += word.length;
    return value;
  }

  private number(): JsonScalar {
    NUMBER.lastIndex = this.at;
    const match = NUMBER.exec(this.text);
    if (!match) throw this.expected("a value");
    const [text, fraction, exponent] = match;
    this.at += text.length;
    return !fraction && !exponent && Number.isSafeInteger(Number(text)) ? Number(text) : new JsonNumber(text);
  }

  private string(): string {
    const { text } = this;
    const start = this.at;
    let end = start + 1;
    let hasEscapes = false;
    for (let code = text.charCodeAt(end); code !== QUOTE; code = text.charCodeAt(++end)) {
      if (code === BACKSLASH) {
        hasEscapes = true;
        end++;
      } else if (!(code >= 0x20)) {
        this.at = end;
        throw this.expected("a closing quote");
      }
    }
    const value = hasEscapes ? this.unescape(text.slice(start, end + 1)) : text.slice(start + 1, end);
    this.at = end + 1;
    return value;
  }

  private unescape(quoted: string): string {
    try {
      return String(JSON.parse(quoted)).replace(LONE_SURROGATE, "\ufffd");
    } catch {
      throw this.expected("a string with valid escapes");
    }
  }

  private array(depth: number): T[] {
    checkLimit(LIMITS.jsonDepth, depth);
    this.at++;
    const items: T[] = [];
    if (this.take("]")) return items;
    do items.push(this.value(depth + 1));
    while (this.take(","));
    if (!this.take("]")) throw this.expected('"," or "]"');
    return items;
  }

  private object(depth: number): Map<string, T> {
    checkLimit(LIMITS.jsonDepth, depth);
    this.at++;
    const { builder } = this;
    const fields = new Map<string, T>();
    if (this.take("}")) return fields;
    do {
      if (this.peek() !== '"') throw this.expected("a quoted key");
      const key = builder.key ? builder.key(this.string()) : this.string();
      if (!this.take(":")) throw this.expected('":"');
      if (depth === 1) this.section = key;
      const read = this.value(depth + 1);
      const field = builder.member ? builder.member(read, key, depth, this.section) : read;
      const earlier = builder.mayReplace && fields.get(key);
      if (earlier !== undefined && !builder.mayReplace?.(earlier, field)) {
        throw new JsonSyntaxError(`invalid JSON: the key ${JSON.stringify(key)} is repeated`, this.at);
      }
      fields.set(key, field);
    } while (this.take(","));
    if (!this.take("}")) throw this.expected('"," or "}"');
    return fields;
  }
}

const NEEDS_NO_ESCAPE = /^[ !#-%'-;=?-[\]-~]*$/;
const UNSAFE_IN_HTML = /[<>&\u2028\u2029]/g;

/** Escapes as OpenTofu does, which includes the characters that are special in HTML. */
export function quoteJson(text: string): string {
  return NEEDS_NO_ESCAPE.test(text) ? `"${text}"` : stringifyPlain(text);
}

/** The same for data that `JSON.stringify` writes without loss, and as fast. */
export function stringifyPlain(data: string | object | null): string {
  return JSON.stringify(data).replace(
    UNSAFE_IN_HTML,
    (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** Compact, unless it is given an indent: a number of spaces, or the text itself. */
export function stringifyJson(data: JsonInput, indent: number | string = ""): string {
  const unit = typeof indent === "number" ? " ".repeat(indent) : indent;
  return write(data, unit, unit === "" ? "" : "\n");
}

function isList(data: JsonInput): data is readonly JsonInput[] {
  return Array.isArray(data);
}

function write(data: JsonInput, unit: string, margin: string): string {
  if (typeof data === "string") return quoteJson(data);
  if (data === null || typeof data !== "object") return Object.is(data, -0) ? "-0" : String(data);
  if (data instanceof JsonNumber) return data.text;
  if (data instanceof RawJson) return unit === "" ? data.json : write(parseJson(data.json), unit, margin);
  const inner = margin + unit;
  const parts: string[] = [];
  if (isList(data)) {
    for (const item of data) parts.push(write(item, unit, inner));
  } else {
    const colon = unit === "" ? ":" : ": ";
    for (const [key, field] of data instanceof Map ? data : Object.entries(data)) {
      if (field !== undefined) parts.push(quoteJson(key) + colon + write(field, unit, inner));
    }
  }
  const body = parts.length === 0 ? "" : inner + parts.join(`,${inner}`) + margin;
  return isList(data) ? `[${body}]` : `{${body}}`;
}
