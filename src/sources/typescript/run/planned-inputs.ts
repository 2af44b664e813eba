import { formatModule, type ModulePath } from "../../../addresses/resource.ts";
import type { Host } from "../../../engine/source.ts";
import { reachable } from "../../../support/cycles.ts";
import { impliedFromJsonText, toJson } from "../../../values/json.ts";
import { unknownValue, type Value } from "../../../values/value.ts";
import { describe } from "../describe.ts";
import { type DataSnapshot, type Origin, outputOf, type Recipe } from "../output.ts";
import type { Resolver } from "./resolver.ts";

/** The note for a value that was unknown or sensitive, or whose name stood for two. */
const WITHHELD = "";

/**
 * Keeps with the plan the values that a program's functions started from. An apply can then work out what those
 * functions give before it has changed anything.
 */
export class PlannedInputs {
  private readonly early: Resolver;

  constructor(
    private readonly notes: Host["notes"],
    private readonly path: ModulePath,
    private readonly resolver: Resolver,
    private readonly variables: ReadonlyMap<Origin, string>,
  ) {
    this.early = resolver.assuming((recipe) => (this.isInput(recipe) ? this.noted(recipe) : undefined));
  }

  /** For data that the plan has worked out. */
  note({ parts }: DataSnapshot): void {
    const behind = (recipe: Recipe): Recipe[] => (this.isInput(recipe) ? [] : this.resolver.inputsOf(recipe));
    for (const input of reachable(parts, behind)) {
      if (!this.isInput(input)) continue;
      const value = this.resolver.values.get(input);
      const text = !value || value.hasUnknown || value.deepMarks !== 0 ? WITHHELD : toJson(value);
      const key = this.keyOf(input);
      this.notes.set(key, (this.notes.get(key) ?? text) === text ? text : WITHHELD);
    }
  }

  /** Unknown wherever it needs a value that was not noted. */
  async workOut(given: DataSnapshot, site: Error): Promise<Value> {
    return (await this.early.data(given, site)).value;
  }

  /** An origin, or a part of one. The root module's variables are at hand, and need no note. */
  private isInput(recipe: Recipe): boolean {
    let start = recipe;
    while (start.kind === "step") start = start.of;
    return start.kind === "origin" && !(this.path.length === 0 && this.variables.has(start));
  }

  private noted(input: Recipe): Value {
    const text = this.notes.get(this.keyOf(input)) ?? WITHHELD;
    return text === WITHHELD ? unknownValue() : impliedFromJsonText(text);
  }

  private keyOf(input: Recipe): string {
    return `input ${formatModule(this.path)} ${describe(outputOf(input))}`;
  }
}
