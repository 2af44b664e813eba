import { fail } from "../../diagnostics/diagnostic.ts";
import { positionAt, type SourceFile } from "../../diagnostics/range.ts";
import { entriesOf, tryParseJson } from "../../support/untrusted-json.ts";

/**
 * CLI configuration is written in the first version of HCL, which allows quoted names and commas between items, and
 * has no templates. A block is an item whose value is a section; each label adds one level of nesting.
 */
export class Section {
  constructor(readonly items: readonly (readonly [name: string, value: Setting])[]) {}

  /** The last value of that name. */
  get(name: string): Setting | undefined {
    return this.items.findLast(([key]) => key === name)?.[1];
  }

  /** All nested sections with their names, in order. JSON may write repeated blocks as a list. */
  children(): [name: string, section: Section][] {
    return this.items.flatMap(([name, value]) =>
      (Array.isArray(value) ? value : [value]).flatMap((each): [string, Section][] =>
        each instanceof Section ? [[name, each]] : [],
      ),
    );
  }

  blocks(type: string): Section[] {
    return this.children().flatMap(([name, section]) => (name === type ? [section] : []));
  }
}

export type Setting = string | number | boolean | Section | Setting[];

const MAX_DEPTH = 32;
const BLANK = /(?:\s+|(?:#|\/\/).*|\/\*[\s\S]*?\*\/)*/y;
const TOKEN = /"(?:[^"\\\n]|\\.)*"|[\p{L}\p{N}_.-]+|[{}[\]=,]/uy;

/** Errors name a line and never show it: these files hold tokens. */
export function parseCliConfig(file: SourceFile): Section {
  if (!file.text.trimStart().startsWith("{")) return new Parser(file).section("", 0);
  const json = tryParseJson(file.text) ?? fail("Invalid CLI configuration", `${file.name} is not valid JSON.`);
  return sectionFromJson(json);
}

function sectionFromJson(json: unknown): Section {
  const present = entriesOf(json).filter(([, value]) => value !== null);
  return new Section(present.map(([name, value]) => [name, settingFromJson(value)]));
}

function settingFromJson(json: unknown): Setting {
  if (typeof json === "string" || typeof json === "number" || typeof json === "boolean") return json;
  return Array.isArray(json) ? json.map(settingFromJson) : sectionFromJson(json);
}

class Parser {
  private offset = 0;
  /** Empty at the end of the file. */
  private token = "";

  constructor(private readonly file: SourceFile) {
    this.advance();
  }

  section(closer: string, depth: number): Section {
    const items: [string, Setting][] = [];
    while (!this.accept(closer)) {
      items.push([this.name(), this.itemValue(depth)]);
      this.accept(",");
    }
    return new Section(items);
  }

  private itemValue(depth: number): Setting {
    if (depth > MAX_DEPTH) this.expected("less nesting");
    if (this.accept("=") || this.token === "{") return this.value(depth);
    return new Section([[this.name(), this.itemValue(depth + 1)]]);
  }

  private value(depth: number): Setting {
    if (depth > MAX_DEPTH) this.expected("less nesting");
    if (this.accept("{")) return this.section("}", depth + 1);
    if (this.accept("[")) return this.list(depth + 1);
    if (this.token.startsWith('"')) return this.name();
    if (this.token === "true" || this.token === "false") return this.advance() === "true";
    return /^-?\d+(?:\.\d+)?$/.test(this.token) ? Number(this.advance()) : this.expected("a value");
  }

  private list(depth: number): Setting[] {
    const items: Setting[] = [];
    while (!this.accept("]")) {
      items.push(this.value(depth));
      if (!this.accept(",") && this.token !== "]") this.expected('"," or "]"');
    }
    return items;
  }

  private name(): string {
    if (/^[\p{L}_]/u.test(this.token)) return this.advance();
    if (!this.token.startsWith('"')) this.expected('a name, "=" or a brace');
    const text = tryParseJson(this.token);
    if (typeof text !== "string") return this.expected("a string with each backslash doubled");
    this.advance();
    return text;
  }

  private accept(token: string): boolean {
    if (this.token !== token) return false;
    this.advance();
    return true;
  }

  /** Returns the token that it leaves behind. */
  private advance(): string {
    const previous = this.token;
    this.offset += previous.length;
    this.offset += this.match(BLANK).length;
    this.token = this.match(TOKEN);
    if (this.token === "" && this.offset < this.file.text.length) this.expected("a name, a value or a closing quote");
    return previous;
  }

  private match(pattern: RegExp): string {
    pattern.lastIndex = this.offset;
    return pattern.exec(this.file.text)?.[0] ?? "";
  }

  private expected(what: string): never {
    const { line, column } = positionAt(this.file, this.offset);
    return fail("Invalid CLI configuration", `${this.file.name}:${line}: expected ${what} at column ${column}.`);
  }
}
