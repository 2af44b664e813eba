import { formatConfigResource, type InstanceAddress } from "../../../addresses/resource.ts";
import { fail } from "../../../diagnostics/diagnostic.ts";
import type { Range } from "../../../diagnostics/range.ts";
import { APPLYING, ON_DEMAND } from "../../../engine/purpose.ts";
import { admits, contains, covers, meets } from "../../../engine/selection.ts";
import type { Host, OutputGoal, ProviderGoal } from "../../../engine/source.ts";
import { evaluate } from "../../../expressions/evaluate.ts";
import { references } from "../../../expressions/references.ts";
import type { Expression } from "../../../hcl/ast.ts";
import type { CheckResult } from "../../../state/state.ts";
import { didYouMean } from "../../../support/suggest.ts";
import { objectValue, SENSITIVE, unknownValue, type Value } from "../../../values/value.ts";
import type { ModuleTracer, Tracing } from "../../tree/derivation.ts";
import {
  type DeclaredRemoval,
  joinDependencies,
  type ModuleRun,
  type Placement,
  type RecordedObject,
  type RemovalTarget,
  type Traced,
} from "../../tree/module.ts";
import { forgettingWarning, holdsProvider, isNeededToRemove } from "../../tree/removals.ts";
import { originsOf, type Recipe } from "../output.ts";
import { ProgramTracer } from "../trace/program-tracer.ts";
import { ModuleCalls } from "./calls.ts";
import { anythingIn, type Declarations, type DeclaredCall, type OutputOwner } from "./declarations.ts";
import { executeProgram } from "./execute.ts";
import { ModuleProviders } from "./module-providers.ts";
import { outsideScope } from "./outside-scope.ts";
import type { ProgramInstance } from "./program-instance.ts";
import { ProgramResources } from "./resources.ts";

/** One instance of a program, in one phase. Until its `run` has ended, only what it reads is registered. */
export class ProgramRun implements ModuleRun {
  private readonly host: Host;
  private readonly declarations: Declarations;
  readonly providers: ModuleProviders;
  readonly resources: ProgramResources;
  readonly calls: ModuleCalls;
  private declaring: Promise<boolean> | undefined;

  constructor(readonly instance: ProgramInstance) {
    this.host = instance.phase.host;
    this.declarations = instance.declarations;
    this.providers = new ModuleProviders(instance);
    this.resources = new ProgramResources(instance, this.providers);
    this.calls = new ModuleCalls(instance, this.providers);
  }

  /** Runs the program, once. False if it cannot run, for want of a variable's value. */
  declare(): Promise<boolean> {
    this.declaring ??= this.host.failures.guard(executeProgram(this));
    return this.declaring;
  }

  /** False also if it was left waiting for a value that it reads. */
  async runsToEnd(): Promise<boolean> {
    return (await this.declare()) && !this.instance.reads.behindUnknown;
  }

  async run(): Promise<void> {
    const { selection, failures, purpose } = this.host;
    if (!(await this.declare()) || ON_DEMAND.has(purpose)) return;
    const { resources, calls, watched, checks } = this.declarations;
    const { resolver, reads, conditions } = this.instance;
    const { isTargeted } = this.instance.phase.tree.selector;
    const isWanted = ({ node }: DeclaredCall): boolean => selection.targets.some((target) => meets(target, node.path));
    await failures.all<unknown>([
      ...resources
        .filter(({ address }) => !isTargeted || admits(selection, address))
        .map((each) => this.resources.register(each)),
      ...calls.filter((call) => !isTargeted || isWanted(call)).map((call) => this.calls.runOf(call).run()),
      ...[...reads.recipes, ...(isTargeted ? [] : watched)].map((recipe) => resolver.resolve(recipe)),
      ...(isTargeted ? [] : [...checks.values()].map((check) => conditions.tryCheck(check))),
    ]);
  }

  async output(name: string, range?: Range): Promise<Traced> {
    const { program, resolver } = this.instance;
    if (!(await this.runsToEnd())) return this.unknown();
    const { outputs } = this.declarations;
    const given = outputs.get(name);
    if (!given) {
      const advice = didYouMean(name, outputs.keys());
      fail("Unsupported attribute", `${program.file} returns no output "${name}".${advice}`, range);
    }
    const { value, dependencies } = await resolver.data(given, undefined, { name: `output.${name}` });
    return { value, dependencies: joinDependencies([dependencies, (await this.instance.prelude()).dependencies]) };
  }

  async whole(): Promise<Traced> {
    if (!(await this.runsToEnd())) return this.unknown();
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
    return this.instance.conditions.results();
  }

  tracer(tracing: Tracing): ModuleTracer | undefined {
    return ON_DEMAND.has(this.host.purpose) ? undefined : new ProgramTracer(this.instance, this.resources, tracing);
  }

  /** A target needs only the very instances that it reads, and so never a resource as a whole. */
  async placementOf(address: InstanceAddress): Promise<Placement | undefined> {
    if (!this.declaring || !(await this.runsToEnd())) return undefined;
    const call = this.callAround(address);
    if (call) return this.calls.runs.get(call)?.placementOf(address);
    const traced = this.instance.phase.tree.tracedDependencies(formatConfigResource(address));
    const dependencies = traced ?? (await this.instance.prelude()).dependencies;
    return { isDeclared: traced !== undefined, isNeeded: false, dependencies, isStatic: false };
  }

  async removal(object: RemovalTarget): Promise<DeclaredRemoval> {
    if (!(await this.declare())) return {};
    const holder = this.declarations.holderOf(object.address.module);
    const said = await (holder && "node" in holder
      ? this.calledRemoval(holder, object)
      : this.resources.removal(object, holder));
    const found = this.isRemoved(object) ? { ...said, forget: true } : said;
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
    if (!(await this.runsToEnd())) return outputs;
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
    const isCovered = (declared: OutputOwner): boolean => {
      if ("address" in declared) return this.resources.isRegistered(declared);
      return targets.some((target) => contains(target, anythingIn(declared.path)));
    };
    const behind = originsOf(recipes).flatMap((origin) => this.declarations.origins.get(origin) ?? []);
    return behind.length > 0 && behind.every(isCovered);
  }

  private unknown(): Traced {
    const { reads, variables } = this.instance;
    return { value: unknownValue(), dependencies: reads.behindUnknown ?? variables.behindUnknown };
  }

  private isRemoved(object: RemovalTarget): boolean {
    const isRemoved = this.declarations.removed.some(({ target }) => covers(target, object.address));
    if (isRemoved && this.host.purpose === "plan") this.host.report(forgettingWarning(object));
    return isRemoved;
  }

  private async calledRemoval(call: DeclaredCall, object: RemovalTarget): Promise<DeclaredRemoval> {
    const mayWait = call.node.module.program && APPLYING.has(this.host.purpose) && !isNeededToRemove(call.node, object);
    return mayWait ? {} : this.calls.runOf(call).removal(object);
  }

  private callAround({ module }: InstanceAddress): DeclaredCall | undefined {
    const holder = this.declarations.holderOf(module);
    return holder && "node" in holder ? holder : undefined;
  }
}
