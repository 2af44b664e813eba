import { fail } from "../../../diagnostics/diagnostic.ts";
import type { Range } from "../../../diagnostics/range.ts";
import { type Dependencies, type Invocation, joinDependencies, type Prelude } from "../../tree/module.ts";
import { describe } from "../describe.ts";
import { type DataSnapshot, type Origin, type Owner, outputOf, type Recipe } from "../output.ts";
import type { TypeScriptProgram } from "../program.ts";
import { Conditions } from "./conditions.ts";
import { Declarations } from "./declarations.ts";
import { Fingerprints } from "./fingerprints.ts";
import type { ProgramPhase } from "./phase.ts";
import { PlannedInputs } from "./planned-inputs.ts";
import { ProgramReads } from "./reads.ts";
import { Resolver } from "./resolver.ts";
import { handOverRead } from "./secret-flows.ts";
import { type Inputs, ProgramVariables } from "./variables.ts";

/** What the parts of one instance of a program share, in one phase. */
export class ProgramInstance implements Owner {
  readonly madeAt = performance.now();
  readonly resolver: Resolver;
  readonly declarations: Declarations;
  readonly variables: ProgramVariables;
  readonly reads: ProgramReads;
  readonly fingerprints: Fingerprints;
  readonly conditions: Conditions;
  private reading: Promise<Inputs | undefined> | undefined;
  private loadedPrelude: Promise<Prelude> | undefined;

  constructor(
    readonly phase: ProgramPhase,
    readonly invocation: Invocation,
    readonly program: TypeScriptProgram,
  ) {
    const { code, range } = program;
    this.resolver = new Resolver({
      failures: phase.host.failures,
      secrets: phase.tree.options.secrets,
      place: (...sites) =>
        sites.reduce<Range | undefined>((found, site) => found ?? code.locate(site), undefined) ?? range,
      call: (work) => phase.call(code, work),
      isTooLate: (recipe, origins) => this.declarations.isDeclaredAfter(recipe, origins),
    });
    // A resource's value becomes plain, and so can be a key, by `read` or as a module's input.
    const hasPlainValues = (): boolean => this.reads.recipes.length > 0 || invocation.path.length > 0;
    this.declarations = new Declarations(
      this,
      invocation.path,
      (site) => this.resolver.place(site),
      (key) => phase.tree.options.secrets?.keys.note(key, hasPlainValues),
    );
    this.variables = new ProgramVariables(phase.tree, invocation, program, this);
    this.reads = new ProgramReads(phase, invocation, this.resolver, this.declarations);
    const inputs = new PlannedInputs(phase.host.notes, invocation.path, this.resolver, this.variables.names);
    this.fingerprints = new Fingerprints(phase.host, this.resolver, inputs);
    this.conditions = new Conditions(phase.host, this.resolver);
  }

  watch(recipe: Recipe): void {
    this.declarations.watch(recipe);
  }

  /** The Output of a function's call. `given` is the array of its arguments. */
  callOutput(name: string, given: DataSnapshot, site: Error, get: Origin["get"]): unknown {
    const label = (depth: number): string => name + describe(given.data, depth);
    const origin: Origin = { kind: "origin", site, parts: given.parts, owner: this, label, get };
    this.watch(origin);
    return outputOf(origin);
  }

  read(given: DataSnapshot, site: Error): Promise<unknown> {
    handOverRead(this, given);
    return this.reads.read(given, site);
  }

  /** Undefined if the program cannot run, for want of a variable's value. */
  inputs(): Promise<Inputs | undefined> {
    this.reading ??= this.variables.read();
    return this.reading;
  }

  async dependenciesOf(recipes: readonly Recipe[]): Promise<Dependencies> {
    if (recipes.length === 0) return [];
    const traced = await this.phase.host.failures.all(recipes.map((recipe) => this.resolver.resolve(recipe)));
    return joinDependencies(traced.map(({ dependencies }) => dependencies));
  }

  prelude(): Promise<Prelude> {
    this.loadedPrelude ??= Promise.all([this.invocation.prelude(), this.requiredInputs()]).then(([outer, inputs]) => ({
      dependencies: joinDependencies([outer.dependencies, inputs.dependencies]),
      waitFor: outer.waitFor,
    }));
    return this.loadedPrelude;
  }

  /** For use once the program has run. */
  async requiredInputs(): Promise<Inputs> {
    return (await this.inputs()) ?? fail("Internal error", `${this.program.file} has not run.`);
  }
}
