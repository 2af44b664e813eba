import { formatInstance, type InstanceAddress, type ModulePath } from "../../../addresses/resource.ts";
import { unlessFailing } from "../../../diagnostics/causes.ts";
import { flattenReads, NO_READS, type Reads } from "../../../engine/provenance/reads.ts";
import type { InstanceTracer } from "../../../engine/provenance/tracer.ts";
import type { Path } from "../../../values/path.ts";
import { unknownValue } from "../../../values/value.ts";
import { attributeRead, type Derivation, type ModuleTracer, type Tracing, UNTRACED } from "../../tree/derivation.ts";
import { type DataSnapshot, recipeOf } from "../output.ts";
import { decodeArguments } from "../run/arguments.ts";
import type { DeclaredResource } from "../run/declarations.ts";
import type { ProgramInstance } from "../run/program-instance.ts";
import type { ProgramResources } from "../run/resources.ts";
import { RecipeTracer } from "./recipes.ts";

/** Tells what the values of one instance of a program were made from. */
export class ProgramTracer implements ModuleTracer {
  readonly path: ModulePath;
  private readonly recipes: RecipeTracer;
  private byName: ReadonlyMap<string, DeclaredResource> | undefined;
  private indirect: Reads | undefined;

  constructor(
    private readonly program: ProgramInstance,
    private readonly resources: ProgramResources,
    tracing: Tracing,
  ) {
    this.path = program.invocation.path;
    this.recipes = new RecipeTracer(program, tracing);
  }

  instance(address: InstanceAddress): InstanceTracer | undefined {
    this.byName ??= new Map(this.program.declarations.resources.map((each) => [formatInstance(each.address), each]));
    const resource = this.byName.get(formatInstance(address));
    if (!resource) return undefined;
    const args = this.derivation(resource.args);
    const { aliased } = resource.provider;
    const fired = this.resources.firedTriggers.get(resource) ?? [];
    return {
      readsAt: (path) => (isSet(resource.args.data, path) ? args.readsAt(path) : undefined),
      replay: ({ block }) =>
        unlessFailing(() => decodeArguments(args.replay(), block, "", () => undefined)) ?? unknownValue(),
      triggers: () => fired.map(({ resource: watched, steps }) => attributeRead(watched.address, steps)),
      provider: () => (aliased ? this.derivation(aliased.config).readsAt([]) : this.plainData()),
    };
  }

  repetition(): Reads {
    return this.plainData();
  }

  argument(called: ModulePath, name: string): Derivation | undefined {
    const holder = this.program.declarations.holderOf(called);
    const given = holder && "node" in holder ? holder.args.get(name) : undefined;
    return given && this.derivation(given);
  }

  output(name: string): Derivation {
    const given = this.program.declarations.outputs.get(name);
    return given ? this.derivation(given) : UNTRACED;
  }

  outputNames(): readonly string[] {
    return [...this.program.declarations.outputs.keys()];
  }

  innerOutputs(): Reads {
    return NO_READS;
  }

  private derivation(given: DataSnapshot): Derivation {
    return {
      readsAt: (part) => [this.recipes.readsOfData(given.data, part), this.plainData()],
      replay: () => this.recipes.replayData(given),
    };
  }

  /** The plain variables, and what `read` gave. Nothing can see where JavaScript takes those. */
  private plainData(): Reads {
    if (this.indirect) return this.indirect;
    const { invocation, program, reads } = this.program;
    const variables = [...invocation.node.module.variables.keys()].filter((name) => !program.lazyVariables.has(name));
    const all = [
      variables.map((name) => this.recipes.readsOfVariable(name, [])),
      reads.recipes.map((recipe) => this.recipes.readsOf(recipe, [])),
    ];
    this.indirect = flattenReads(all).map((read) => ({ ...read, isIndirect: true }));
    return this.indirect;
  }
}

function isSet(args: unknown, [name]: Path): boolean {
  if (name === undefined || recipeOf(args)) return true;
  return typeof args === "object" && args !== null && (Reflect.get(args, name) ?? null) !== null;
}
