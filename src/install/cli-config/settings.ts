import { fail } from "../../diagnostics/diagnostic.ts";
import type { Section } from "./syntax.ts";

/** Typed access to a section of one file. */
export class CliBlock {
  constructor(
    readonly section: Section,
    readonly file: string,
  ) {}

  blocks(type: string): CliBlock[] {
    return this.section.blocks(type).map((section) => new CliBlock(section, this.file));
  }

  children(): [name: string, settings: CliBlock][] {
    return this.section.children().map(([name, section]) => [name, new CliBlock(section, this.file)]);
  }

  labelled(type: string): [label: string, settings: CliBlock][] {
    return this.blocks(type).flatMap((block) => block.children());
  }

  string(name: string): string | undefined {
    const value = this.section.get(name);
    return value === undefined || typeof value === "string" ? value : this.invalid(`${name} must be a string`);
  }

  /** The items whose values are strings. */
  stringItems(): [name: string, value: string][] {
    return this.section.items.flatMap(([name, value]): [string, string][] =>
      typeof value === "string" ? [[name, value]] : [],
    );
  }

  strings(name: string): string[] {
    const value = this.section.get(name) ?? [];
    if (Array.isArray(value) && value.every((item) => typeof item === "string")) return value;
    return this.invalid(`${name} must be a list of strings`);
  }

  count(name: string): number | undefined {
    const value = this.section.get(name);
    if (value === undefined) return undefined;
    return /^\d+$/.test(String(value)) ? Number(value) : this.invalid(`${name} must be a whole number`);
  }

  has(name: string): boolean {
    return this.section.get(name) !== undefined;
  }

  isOn(name: string): boolean {
    return ["true", "1"].includes(String(this.section.get(name)));
  }

  invalid(problem: string): never {
    return fail("Invalid CLI configuration", `In ${this.file}, ${problem}.`);
  }
}
