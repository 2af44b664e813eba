import { formatInstance, type InstanceAddress, isWithin } from "../../../addresses/resource.ts";
import { fail } from "../../../diagnostics/diagnostic.ts";
import type { Range } from "../../../diagnostics/range.ts";
import { APPLYING } from "../../../engine/purpose.ts";
import { admits, contains, meets } from "../../../engine/selection.ts";
import type { ProviderGoal, Removal } from "../../../engine/source.ts";
import { isIdentifier } from "../../../hcl/characters.ts";
import { DefinitionReader } from "../../../providers/typescript/definition-reader.ts";
import { didYouMean } from "../../../support/suggest.ts";
import { objectValue, unknownValue } from "../../../values/value.ts";
import {
  type Dependencies,
  type Invocation,
  joinDependencies,
  type Leaving,
  type ModuleRun,
  type Prelude,
  shapesRemovals,
  type Traced,
} from "../../nesting.ts";
import { originsOf, type Recipe, recipeOf } from "../output.ts";
import type { TypeScriptProgram } from "../program.ts";
import { Calls } from "./calls.ts";
import { Declarations, type DeclaredCall, type DeclaredResource } from "./declarations.ts";
import { Handles } from "./handles.ts";
import { ModuleProviders } from "./module-providers.ts";
import { movesOf } from "./moves.ts";
import type { Phase } from "./phase.ts";
import { Resolver } from "./resolver.ts";
import { Resources } from "./resources.ts";
import { type Inputs, Variables } from "./variables.ts";

/** One instance of a program, in one phase. Its `run` ends before anything that it declares is registered. */
export class ProgramRun implements ModuleRun {
  readonly resolver: Resolver;
  readonly providers: ModuleProviders;
  readonly declarations = new Declarations((site) => this.resolver.place(site));
  readonly variables = new Variables(this);
  readonly resources = new Resources(this);
  readonly calls = new Calls(this);
  private inputs: Promise<Inputs | undefined> | undefined;
  private declaring: Promise<boolean> | undefined;
  private loadedPrelude: Promise<Prelude> | undefined;
  private hasRun = false;

  constructor(
    readonly phase: Phase,
    readonly invocation: Invocation,
    readonly program: TypeScriptProgram,
  ) {
    this.resolver = new Resolver(phase, program, (recipe, origins) =>
      this.declarations.isDeclaredAfter(recipe, origins),
    );
    this.providers = new ModuleProviders(this);
  }

  /** Runs the program, once. False if it cannot run, for want of a variable's value. */
  declare(): Promise<boolean> {
    this.declaring ??= this.phase.host.failures.guard(this.runProgram());
    return this.declaring;
  }

  async run(): Promise<void> {
    if (!(await this.declare())) return;
    const { selection, failures } = this.phase.host;
    const { resources, calls, watched } = this.declarations;
    const isTargeted = selection.targets.length > 0;
    const isWanted = ({ node }: DeclaredCall): boolean => selection.targets.some((target) => meets(target, node.path));
    await failures.all<unknown>([
      ...resources.all
        .filter(({ address }) => !isTargeted || admits(selection, address))
        .map((each) => this.resources.register(each)),
      ...calls.all.filter((call) => !isTargeted || isWanted(call)).map((call) => this.calls.runOf(call).run()),
      ...(isTargeted ? [] : watched.map((recipe) => this.resolver.resolve(recipe))),
    ]);
  }

  async output(name: string, range?: Range): Promise<Traced> {
    if (!(await this.declare())) return { value: unknownValue(), dependencies: this.variables.behindUnknown };
    const { outputs } = this.declarations;
    const given =
      outputs.get(name) ??
      fail(
        "Unsupported attribute",
        `${this.program.file} returns no output "${name}".${didYouMean(name, outputs.keys())}`,
        range,
      );
    const { value, dependencies } = await this.resolver.data(given, undefined, { name: `output.${name}` });
    return { value, dependencies: joinDependencies([dependencies, (await this.prelude()).dependencies]) };
  }

  async whole(): Promise<Traced> {
    if (!(await this.declare())) return { value: unknownValue(), dependencies: this.variables.behindUnknown };
    const { failures } = this.phase.host;
    const { origins, outputs } = this.declarations;
    const members = await this.dependenciesOf([...origins.keys()]);
    const values = await failures.all(
      [...outputs.keys()].map(async (name) => ({ name, ...(await this.output(name)) })),
    );
    return {
      value: objectValue(values.map(({ name, value }) => [name, value])),
      dependencies: joinDependencies([members, ...values.map(({ dependencies }) => dependencies)]),
    };
  }

  async removal(object: Leaving): Promise<Partial<Removal>> {
    if (!(await this.declare())) return {};
    const { address } = object;
    const isApplying = APPLYING.has(this.phase.host.purpose);
    // Only an object that is being imported has no provider on record.
    if (this.isOwn(address) && !object.provider) return this.resources.destination(address);
    if (this.isOwn(address)) return isApplying ? {} : this.resources.removal(address);
    const call = this.callAround(address);
    if (!call) return {};
    const mayWait = call.node.module.program && this.calls.followsResources(call) && !shapesRemovals(call.node);
    return isApplying && mayWait ? {} : this.calls.runOf(call).removal(object);
  }

  async providerOf(object: Parameters<ModuleRun["providerOf"]>[0]): Promise<ProviderGoal | undefined> {
    const { module, source, alias } = object.provider;
    if (!(await this.declare())) return undefined;
    if (module.length === this.invocation.path.length) return this.providers.at(source, alias);
    const call = this.callAround(object.address);
    const holdsIt =
      call &&
      isWithin(
        module.map((name) => ({ name })),
        call.node.path,
      );
    return holdsIt ? this.calls.runOf(call).providerOf(object) : undefined;
  }

  selects(address: InstanceAddress): boolean {
    if (!this.hasRun) return false;
    const resource = this.isOwn(address) ? this.declarations.resourceAt(address) : undefined;
    if (resource) return this.resources.selected.has(resource);
    const call = this.callAround(address);
    if (call) return this.calls.runs.get(call)?.selects(address) ?? false;
    return admits(this.phase.host.selection, address);
  }

  /** Whether the targets cover all that these are computed from, which must be something. */
  isTargeted(recipes: readonly Recipe[]): boolean {
    const { targets } = this.phase.host.selection;
    const isCovered = (declared: DeclaredResource | DeclaredCall): boolean => {
      if ("address" in declared) return this.resources.selected.has(declared);
      const anything = { module: declared.path, mode: "managed", type: "", name: "", key: undefined } as const;
      return targets.some((target) => contains(target, anything));
    };
    const behind = originsOf(recipes).flatMap((origin) => this.declarations.origins.get(origin) ?? []);
    return behind.length > 0 && behind.every(isCovered);
  }

  /** Notes the attributes that a change was computed from, so that the plan shows their drift. */
  contribute(recipes: readonly Recipe[]): void {
    const seen = new Set(recipes);
    for (const recipe of seen) {
      const start = recipe.kind === "step" ? recipe.of : recipe;
      const declared = start.kind === "origin" ? this.declarations.origins.get(start) : undefined;
      if (declared && "address" in declared)
        this.phase.contribute(formatInstance(declared.address), recipe.kind === "step" ? [recipe.name] : []);
      else for (const part of "of" in recipe ? [recipe.of] : (recipe.parts ?? [])) seen.add(part);
    }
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
    return (await this.inputs) ?? fail("Internal error", `${this.program.file} has not run.`);
  }

  private async runProgram(): Promise<boolean> {
    const { declarations, resolver, phase } = this;
    this.inputs = this.variables.read();
    const inputs = await this.inputs;
    if (!inputs) return false;
    this.providers.addDefaults();
    const handles = new Handles(this);
    const context = { providers: handles.providers(), modules: handles.modules(), vars: inputs.vars };
    try {
      const returned = await resolver.user("Program failed", undefined, () =>
        phase.leftovers.begin(this.program, context),
      );
      await resolver.user("Program failed", undefined, () => this.readOutputs(returned));
    } finally {
      declarations.isClosed = true;
      await phase.leftovers.end();
    }
    phase.addMoves((stored) => movesOf(declarations, this.invocation.path, stored, (site) => resolver.place(site)));
    this.hasRun = true;
    return true;
  }

  private readOutputs(returned: unknown): void {
    const outputs = new DefinitionReader(this.program.file, "what run returns", returned ?? {}, { noun: "module" });
    if (recipeOf(returned) || Array.isArray(returned))
      outputs.refuse("must be an object of outputs, such as { id: thing.id }");
    for (const name of outputs.names()) {
      if (!isIdentifier(name)) outputs.refuse(`has ${JSON.stringify(name)}, which cannot be the name of an output`);
      this.declarations.outputs.set(name, this.variables.snapshot(outputs.get(name)));
    }
  }

  private isOwn({ module }: InstanceAddress): boolean {
    return module.length === this.invocation.path.length;
  }

  private callAround({ module }: InstanceAddress): DeclaredCall | undefined {
    return this.declarations.callAt(module, this.invocation.path.length);
  }
}
