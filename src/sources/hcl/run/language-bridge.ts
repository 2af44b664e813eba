// Where HCL meets a program, above it or below it.

import { splitProviderSource } from "../../../addresses/provider-source.ts";
import { formatConfigResource, formatModuleNames, type InstanceAddress } from "../../../addresses/resource.ts";
import type { ModuleNode } from "../../../config/declarations.ts";
import { fail } from "../../../diagnostics/diagnostic.ts";
import { PLANNING } from "../../../engine/purpose.ts";
import { admits } from "../../../engine/selection.ts";
import type { ProviderGoal } from "../../../engine/source.ts";
import type { ProviderRequest } from "../../../providers/provider.ts";
import {
  type Dependencies,
  type Invocation,
  joinDependencies,
  type ModuleRun,
  type Nest,
  NO_PRELUDE,
  type Prelude,
  shapesRemovals,
  type WantedProvider,
} from "../../nesting.ts";
import { isPlaceholder, placeholderOf } from "../graph/dependencies.ts";
import {
  type ModuleGraph,
  type ProgramVertex,
  type ProviderVertex,
  programAround,
  type Vertex,
} from "../graph/vertex.ts";
import type { Evaluation } from "./evaluation.ts";
import type { ModuleInstance } from "./module-instance.ts";

/** The name by which a module knows a provider. */
export function localProviderName({ module }: ModuleNode, source: string): string {
  const required = [...module.requiredProviders.values()].find((each) => each.source === source);
  return required?.name ?? splitProviderSource(source).type;
}

export class LanguageBridge {
  /** Absent when the HCL is the root module. */
  readonly caller: Invocation | undefined;
  private readonly behind = new Map<string, Dependencies>();
  private readonly programs = new Map<ModuleInstance, ModuleRun>();
  private readonly excluded = new Set<string>();

  constructor(
    private readonly evaluation: Evaluation,
    readonly nest: Nest,
    caller: Invocation | undefined,
  ) {
    this.caller = caller;
  }

  /** Says which resources are behind a value that has come over. */
  note(vertex: Vertex, dependencies: Dependencies): void {
    const name = placeholderOf(vertex);
    this.behind.set(name, joinDependencies([this.behind.get(name) ?? [], dependencies]));
  }

  /** Puts what has been noted in the place of each placeholder. */
  fillIn(names: Dependencies): Dependencies {
    const noted = names.filter(isPlaceholder).map((name) => this.behind.get(name) ?? []);
    return noted.length === 0 ? names : joinDependencies([names.filter((name) => !isPlaceholder(name)), ...noted]);
  }

  /** What the graph says, with all that programs add to it. */
  async complete({ dependencies, waitFor }: Prelude): Promise<Prelude> {
    const outer = (await this.caller?.prelude()) ?? NO_PRELUDE;
    return {
      dependencies: joinDependencies([this.fillIn(dependencies), outer.dependencies]),
      waitFor: joinDependencies([this.fillIn(waitFor), outer.waitFor]),
    };
  }

  /** Undefined unless the configuration is the calling program's to give. */
  async inherited(vertex: ProviderVertex, request: ProviderRequest): Promise<ProviderGoal | undefined> {
    const { caller } = this;
    if (!caller || vertex.declaration) return undefined;
    const name = localProviderName(caller.node, vertex.source);
    const given = await caller.provider({ name, request, alias: vertex.alias });
    const goal = this.nest.provider(request, given);
    this.note(vertex, goal.dependencies);
    return shapesRemovals(caller.node) ? this.afterCallers(goal) : goal;
  }

  /** A removal that needs this module cannot start before the programs above it have their variables. */
  async afterCallers(goal: ProviderGoal): Promise<ProviderGoal> {
    if (!this.caller || !PLANNING.has(this.evaluation.host.purpose)) return goal;
    const { dependencies, waitFor } = await this.caller.prelude();
    const inputs = dependencies.filter((name) => !waitFor.includes(name));
    return inputs.length === 0 ? goal : { ...goal, dependencies: joinDependencies([goal.dependencies, inputs]) };
  }

  program(instance: ModuleInstance): ModuleRun {
    const vertex = instance.graph.vertices.get("program");
    if (vertex?.kind !== "program") return fail("Internal error", `${instance.nameOf("")} is not a program.`);
    const run = this.programs.get(instance) ?? this.nest.invoke(this.invocation(instance, vertex));
    this.programs.set(instance, run);
    return run;
  }

  /** Whether a resource or call follows something that `-exclude` names beyond a border, which no graph shows. */
  async excludes(vertex: Vertex): Promise<boolean> {
    const { host, graph } = this.evaluation;
    if (host.selection.excludes.length === 0) return false;
    const { dependencies } = await this.complete({ dependencies: graph.dependencies.of(vertex), waitFor: [] });
    const isExcluded = this.nest.followsExcluded(dependencies);
    if (isExcluded) this.excluded.add(vertex.name);
    return isExcluded;
  }

  /** Undefined where the graph has the answer. */
  selects(address: InstanceAddress): boolean | undefined {
    const { root, host } = this.evaluation;
    const names = address.module.map(({ name }) => name);
    const calls = names.map((_, depth) => formatModuleNames(names.slice(0, depth + 1)));
    if ([...calls, formatConfigResource(address)].some((name) => this.excluded.has(name))) return false;
    const program = programAround(root.graph, address.module);
    if (!program) return undefined;
    let instance = root;
    for (const { name, key } of address.module.slice(root.path.length, program.node.path.length)) {
      const call = instance.graph.children.get(name)?.entry;
      const called = call && instance.calls.get(call);
      const next = called?.instances.get(key);
      if (!next) return called !== undefined && admits(host.selection, address);
      instance = next;
    }
    return this.programs.get(instance)?.selects(address) ?? false;
  }

  private invocation(instance: ModuleInstance, vertex: ProgramVertex): Invocation {
    const { graph } = this.evaluation;
    const { node, entry, vertices }: ModuleGraph = instance.graph;
    return {
      node,
      path: instance.path,
      input: (name) => {
        const variable = vertices.get(`var.${name}`);
        if (variable?.kind !== "variable" || !variable.argument) return undefined;
        const { range } = variable.argument;
        return instance
          .force(variable)
          .then((value) => ({ value, range, dependencies: this.fillIn(graph.dependencies.of(variable)) }));
      },
      prelude: () =>
        this.complete({
          dependencies: entry ? graph.dependencies.of(entry) : [],
          waitFor: this.evaluation.awaited.within(instance.graph),
        }),
      provider: (wanted) => this.provider(instance, vertex, wanted),
      request: (name, source) => this.caller?.request(name, source),
    };
  }

  private async provider(
    instance: ModuleInstance,
    { bindings }: ProgramVertex,
    wanted: WantedProvider,
  ): Promise<ProviderGoal | undefined> {
    const { source } = wanted.request;
    const binding = bindings.get(`${source} ${wanted.name}`) ?? bindings.get(source);
    if (!binding || !instance.origin) return undefined;
    const { declaration, module, alias } = binding.vertex;
    if (!declaration) return this.caller?.provider({ ...wanted, name: localProviderName(module.node, source), alias });
    return this.evaluation.providers.bound(instance.origin.parent, binding, instance.origin.scope);
  }
}
