import { fail } from "../../../diagnostics/diagnostic.ts";
import type { Dependencies, Invocation, Prelude } from "../../tree/module.ts";
import { joinDependencies } from "../../tree/module.ts";
import type { Recipe } from "../output.ts";
import type { TypeScriptProgram } from "../program.ts";
import { Declarations } from "./declarations.ts";
import type { ProgramPhase } from "./phase.ts";
import { Resolver } from "./resolver.ts";
import type { Inputs } from "./variables.ts";
import { Variables } from "./variables.ts";

/** What the parts of one instance of a program share, in one phase. */
export class ProgramInstance {
  readonly resolver: Resolver;
  readonly declarations = new Declarations((site) => this.resolver.place(site));
  readonly variables: Variables;
  private reading: Promise<Inputs | undefined> | undefined;
  private loadedPrelude: Promise<Prelude> | undefined;

  constructor(
    readonly phase: ProgramPhase,
    readonly invocation: Invocation,
    readonly program: TypeScriptProgram,
  ) {
    this.resolver = new Resolver(phase, program, (recipe, origins) =>
      this.declarations.isDeclaredAfter(recipe, origins),
    );
    this.variables = new Variables(phase.tree, invocation, program, this.declarations);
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
