import type { InstanceAddress } from "../../../addresses/resource.ts";
import { formatConfigResource } from "../../../addresses/resource.ts";
import { fail } from "../../../diagnostics/diagnostic.ts";
import type { Range } from "../../../diagnostics/range.ts";
import type { RelevantAttribute } from "../../../engine/plan.ts";
import { APPLYING, ON_DEMAND } from "../../../engine/purpose.ts";
import { admits, contains, meets } from "../../../engine/selection.ts";
import type { Host, OutputGoal, ProviderGoal } from "../../../engine/source.ts";
import { evaluate } from "../../../expressions/evaluate.ts";
import { references } from "../../../expressions/references.ts";
import type { Expression } from "../../../hcl/ast.ts";
import { isIdentifier } from "../../../hcl/characters.ts";
import { DefinitionReader } from "../../../providers/typescript/definition-reader.ts";
import type { CheckResult } from "../../../state/state.ts";
import { didYouMean } from "../../../support/suggest.ts";
import type { Value } from "../../../values/value.ts";
import { objectValue, SENSITIVE, unknownValue } from "../../../values/value.ts";
import type {
  DeclaredRemoval,
  ModuleRun,
  Placement,
  RecordedObject,
  RemovalTarget,
  Traced,
} from "../../tree/module.ts";
import { joinDependencies } from "../../tree/module.ts";
import { holdsProvider, isNeededToRemove } from "../../tree/removals.ts";
import type { Recipe } from "../output.ts";
import { originsOf, recipeOf } from "../output.ts";
import { Calls } from "./calls.ts";
import { attributesBehind } from "./contributors.ts";
import type { Declarations, DeclaredCall, DeclaredResource } from "./declarations.ts";
import { Handles } from "./handles.ts";
import { ModuleProviders } from "./module-providers.ts";
import { declaredMoves } from "./moves.ts";
import { outsideScope } from "./outside-scope.ts";
import type { ProgramInstance } from "./program-instance.ts";
import { Resources } from "./resources.ts";

/** One instance of a program, in one phase. Its `run` ends before anything that it declares is registered. */
export class ProgramRun implements ModuleRun {
  private readonly host: Host;
  private readonly declarations: Declarations;
  private readonly providers: ModuleProviders;
  private readonly resources: Resources;
  private readonly calls: Calls;
  private declaring: Promise<boolean> | undefined;

  constructor(readonly instance: ProgramInstance) {
    this.host = instance.phase.host;
    this.declarations = instance.declarations;
    this.providers = new ModuleProviders(instance);
    this.resources = new Resources(instance, this.providers);
    this.calls = new Calls(instance, this.providers);
  }

  /** Runs the program, once. False if it cannot run, for want of a variable's value. */
  declare(): Promise<boolean> {
    this.declaring ??= this.host.failures.guard(this.runProgram());
    return this.declaring;
  }

  async run(): Promise<void> {
    const { selection, failures, purpose } = this.host;
    if (!(await this.declare()) || ON_DEMAND.has(purpose)) return;
    const { resources, calls, watched } = this.declarations;
    const { isTargeted } = this.instance.phase.tree.selector;
    const isWanted = ({ node }: DeclaredCall): boolean => selection.targets.some((target) => meets(target, node.path));
    await failures.all<unknown>([
      ...resources.all
        .filter(({ address }) => !isTargeted || admits(selection, address))
        .map((each) => this.resources.register(each)),
      ...calls.all.filter((call) => !isTargeted || isWanted(call)).map((call) => this.calls.runOf(call).run()),
      ...(isTargeted ? [] : watched.map((recipe) => this.instance.resolver.resolve(recipe))),
    ]);
  }

  async output(name: string, range?: Range): Promise<Traced> {
    const { variables, program, resolver } = this.instance;
    if (!(await this.declare())) return { value: unknownValue(), dependencies: variables.behindUnknown };
    const { outputs } = this.declarations;
    const given =
      outputs.get(name) ??
      fail(
        "Unsupported attribute",
        `${program.file} returns no output "${name}".${didYouMean(name, outputs.keys())}`,
        range,
      );
    const { value, dependencies } = await resolver.data(given, undefined, { name: `output.${name}` });
    return { value, dependencies: joinDependencies([dependencies, (await this.instance.prelude()).dependencies]) };
  }

  async whole(): Promise<Traced> {
    if (!(await this.declare())) return { value: unknownValue(), dependencies: this.instance.variables.behindUnknown };
    const { origins, outputs } = this.declarations;
    const members = await this.instance.dependenciesOf([...origins.keys()]);
    const values = await this.host.failures.all(
      [...outputs.keys()].map(async (name) => ({ name, ...(await this.output(name)) })),
    );
    return {
      value: objectValue(values.map(({ name, value }) => [name, value])),
      dependencies: joinDependencies([members, ...values.map(({ dependencies }) => dependencies)]),
    };
  }

  checks(): readonly CheckResult[] {
    return [];
  }

  contributors(outputs: readonly string[]): readonly RelevantAttribute[] {
    const changed = this.resources.changed.flatMap(({ args }) => args.parts);
    const returned = outputs.flatMap((name) => this.declarations.outputs.get(name)?.parts ?? []);
    return attributesBehind(this.declarations, [...changed, ...returned]);
  }

  /** A target needs only the very instances that it reads, and so never a resource as a whole. */
  async placementOf(address: InstanceAddress): Promise<Placement | undefined> {
    if (!(await this.declaring)) return undefined;
    const call = this.callAround(address);
    if (call) return this.calls.runs.get(call)?.placementOf(address);
    const traced = this.instance.phase.tree.tracedDependencies(formatConfigResource(address));
    const dependencies = traced ?? (await this.instance.prelude()).dependencies;
    return { isDeclared: traced !== undefined, isNeeded: false, dependencies, isStatic: false };
  }

  async removal(object: RemovalTarget): Promise<DeclaredRemoval> {
    if (!(await this.declare())) return {};
    const found = await (this.isOwn(object.address) ? this.resources.removal(object) : this.calledRemoval(object));
    if (!isNeededToRemove(this.instance.invocation.node, object)) return found;
    const { dependencies } = await this.instance.requiredInputs();
    return { ...found, after: joinDependencies([found.after ?? [], dependencies]) };
  }

  async providerOf(object: RecordedObject): Promise<ProviderGoal | undefined> {
    const { provider, address } = object;
    if (!(await this.declare())) return undefined;
    if (provider.module.length === this.instance.invocation.path.length)
      return this.providers.at(provider.source, provider.alias);
    const call = this.callAround(address);
    return call && holdsProvider(call.node, provider) ? this.calls.runOf(call).providerOf(object) : undefined;
  }

  async defaultProvider({ provider: { source } }: RecordedObject): Promise<ProviderGoal> {
    const request = { source };
    const handle = this.providers.inherited({ name: "", request });
    return handle ? this.providers.goal(handle) : this.instance.phase.tree.provider(request, undefined);
  }

  async outputs(): Promise<ReadonlyMap<string, OutputGoal>> {
    const { selector } = this.instance.phase.tree;
    const outputs = new Map<string, OutputGoal>();
    if (!(await this.declare())) return outputs;
    const evaluate = async (name: string): Promise<void> => {
      const { value, dependencies } = await this.output(name);
      if (selector.followsExcluded(dependencies)) return;
      if (value.deepMarks & ~SENSITIVE) {
        fail(
          "Output does not allow ephemeral value",
          `The output "${name}" would be stored.`,
          this.instance.program.range,
        );
      }
      outputs.set(name, { value, sensitive: value.deepMarks !== 0 });
    };
    const wanted = [...this.declarations.outputs].filter(
      ([, { parts }]) => !selector.isTargeted || this.isTargeted(parts),
    );
    await this.host.failures.settle(wanted.map(([name]) => evaluate(name)));
    return outputs;
  }

  async evaluate(expression: Expression): Promise<Value> {
    return evaluate(expression, await outsideScope(this, references(expression)));
  }

  /** Whether the targets cover all that these are computed from, which must be something. */
  private isTargeted(recipes: readonly Recipe[]): boolean {
    const { targets } = this.host.selection;
    const isCovered = (declared: DeclaredResource | DeclaredCall): boolean => {
      if ("address" in declared) return this.resources.isRegistered(declared);
      const anything = { module: declared.path, mode: "managed", type: "", name: "", key: undefined } as const;
      return targets.some((target) => contains(target, anything));
    };
    const behind = originsOf(recipes).flatMap((origin) => this.declarations.origins.get(origin) ?? []);
    return behind.length > 0 && behind.every(isCovered);
  }

  private async calledRemoval(object: RemovalTarget): Promise<DeclaredRemoval> {
    const call = this.callAround(object.address);
    if (!call) return {};
    const mayWait = call.node.module.program && APPLYING.has(this.host.purpose) && !isNeededToRemove(call.node, object);
    return mayWait ? {} : this.calls.runOf(call).removal(object);
  }

  private async runProgram(): Promise<boolean> {
    const { declarations, resolver, phase, program, invocation } = this.instance;
    const inputs = await this.instance.inputs();
    if (!inputs) return false;
    this.providers.addDefaults();
    const handles = new Handles(this.instance, this.providers, this.resources, this.calls);
    const context = { providers: handles.providers(), modules: handles.modules(), vars: inputs.vars };
    try {
      const returned = await resolver.user("Program failed", undefined, () => phase.leftovers.begin(program, context));
      await resolver.user("Program failed", undefined, () => this.readOutputs(returned));
    } finally {
      declarations.isClosed = true;
      await phase.leftovers.end();
    }
    phase.tree.moves.push((state) =>
      declaredMoves(declarations, invocation.path, state, (site) => resolver.place(site)),
    );
    return true;
  }

  private readOutputs(returned: unknown): void {
    const { program, variables } = this.instance;
    const outputs = new DefinitionReader(program.file, "what run returns", returned ?? {}, { noun: "module" });
    if (recipeOf(returned) || Array.isArray(returned))
      outputs.refuse("must be an object of outputs, such as { id: thing.id }");
    for (const name of outputs.names()) {
      if (!isIdentifier(name)) outputs.refuse(`has ${JSON.stringify(name)}, which cannot be the name of an output`);
      this.declarations.outputs.set(name, variables.snapshot(outputs.get(name)));
    }
  }

  private isOwn({ module }: InstanceAddress): boolean {
    return module.length === this.instance.invocation.path.length;
  }

  private callAround({ module }: InstanceAddress): DeclaredCall | undefined {
    return this.declarations.callAt(module, this.instance.invocation.path.length);
  }
}
