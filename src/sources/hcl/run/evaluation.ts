import { deferredModuleName } from "../../../engine/deferral/deferrals.ts";
import { APPLYING, ON_DEMAND } from "../../../engine/purpose.ts";
import type { Host, ProviderGoal } from "../../../engine/source.ts";
import { reachable } from "../../../support/cycles.ts";
import { addToGroup } from "../../../support/groups.ts";
import { type Dependencies, type Invocation, joinDependencies, NO_PRELUDE, type Prelude } from "../../tree/module.ts";
import type { ModuleTree } from "../../tree/module-tree.ts";
import type { SourceOptions } from "../../tree/options.ts";
import { isPlaceholder, placeholderOf } from "../graph/dependencies.ts";
import type { Graph } from "../graph/graph.ts";
import { select, type VertexSet } from "../graph/select.ts";
import { type CallVertex, type ProviderVertex, predecessors, type Vertex } from "../graph/vertex.ts";
import { RemovedBlocks } from "../removed-blocks.ts";
import { CheckLog } from "./check-log.ts";
import { Functions, type GoalOf } from "./functions.ts";
import { ImportLog } from "./import-log.ts";
import { InstanceBudget } from "./instance-budget.ts";
import { WaitLists } from "./wait-lists.ts";

/** What the module instances of one graph share for one phase. */
export class GraphEvaluation {
  readonly host: Host;
  readonly options: SourceOptions;
  readonly selected: VertexSet;
  /** The resources that are replaced by creating first. */
  readonly createFirst: ReadonlySet<string>;
  /** Nothing is evaluated until somebody needs it, and no condition is tried. */
  readonly isOnDemand: boolean;
  /** Whether any value comes from a program. Otherwise the graph has all dependencies. */
  readonly meetsPrograms: boolean;
  readonly functions: Functions;
  readonly removed: RemovedBlocks;
  readonly waitLists: WaitLists;
  readonly providers = new Map<ProviderVertex, Map<string, ProviderGoal>>();
  readonly imports = new ImportLog();
  readonly budget = new InstanceBudget();
  readonly checks = new CheckLog();
  private readonly behindPlaceholders = new Map<string, Dependencies>();
  private readonly afterDeferredCalls = new Map<CallVertex, ReadonlySet<Vertex>>();
  private excludesDeparted: boolean | undefined;

  /** `caller` is absent for the root module. */
  constructor(
    readonly tree: ModuleTree,
    readonly graph: Graph,
    readonly caller: Invocation | undefined,
    goalOf: GoalOf,
  ) {
    this.host = tree.host;
    this.options = tree.options;
    this.isOnDemand = ON_DEMAND.has(this.host.purpose);
    this.meetsPrograms = caller !== undefined || graph.vertices.some(({ kind }) => kind === "program");
    this.waitLists = new WaitLists(graph, this.host.instances);
    this.selected = select(graph, tree.selector, (vertex) => this.behind(vertex));
    this.createFirst = graph.dependencies.createFirst((vertex) => this.selected.has(vertex));
    this.functions = new Functions(this.options, this.host, graph, goalOf);
    this.removed = new RemovedBlocks(graph.root.node);
  }

  /**
   * Whether failing to evaluate it is an error only if something needs the value. An apply may run where a file that
   * the plan read is missing, and need nothing of it.
   */
  canDoWithout(vertex: Vertex): boolean {
    if (!APPLYING.has(this.host.purpose)) return false;
    if (vertex.kind === "variable") return vertex.declaration.validations.length === 0;
    if (vertex.kind !== "output") return vertex.kind === "local" || vertex.kind === "gather";
    const { name, preconditions } = vertex.declaration;
    return preconditions.length === 0 && (vertex.module.node.path.length > 0 || this.host.knownOutputs.has(name));
  }

  followsProgram(vertex: Vertex): boolean {
    return this.caller !== undefined || (this.meetsPrograms && this.graph.dependencies.of(vertex).some(isPlaceholder));
  }

  /** Says which resources are behind a value that has come from a program. */
  note(vertex: Vertex, dependencies: Dependencies): void {
    const name = placeholderOf(vertex);
    this.behindPlaceholders.set(name, joinDependencies([this.behindPlaceholders.get(name) ?? [], dependencies]));
  }

  /** Puts what has been noted in the place of each placeholder. */
  fillIn(names: Dependencies): Dependencies {
    if (!this.meetsPrograms || !names.some(isPlaceholder)) return names;
    const noted = names.filter(isPlaceholder).map((name) => this.behindPlaceholders.get(name) ?? []);
    return joinDependencies([names.filter((name) => !isPlaceholder(name)), ...noted]);
  }

  /** What the graph says that something comes after, with all that programs add to it. */
  async complete(dependencies: Dependencies, waitFor: Dependencies = []): Promise<Prelude> {
    const outer = (await this.caller?.prelude()) ?? NO_PRELUDE;
    return {
      dependencies: joinDependencies([this.fillIn(dependencies), outer.dependencies]),
      waitFor: joinDependencies([this.fillIn(waitFor), outer.waitFor]),
    };
  }

  async dependenciesOf(vertex: Vertex | undefined): Promise<Dependencies> {
    return (await this.complete(vertex ? this.behind(vertex) : [])).dependencies;
  }

  /** What depends on the call is deferred with it, even where no resource is behind the value that it takes. */
  deferCall(call: CallVertex): void {
    if (this.afterDeferredCalls.has(call)) return;
    const users = new Map<Vertex, Vertex[]>();
    for (const vertex of this.graph.vertices) for (const used of predecessors(vertex)) addToGroup(users, used, vertex);
    this.afterDeferredCalls.set(
      call,
      reachable(users.get(call) ?? [], (vertex) => users.get(vertex) ?? []),
    );
  }

  /** The resources that the graph has behind a vertex, and those that matter only to this run. */
  behind(vertex: Vertex): Dependencies {
    const declared = this.graph.dependencies.of(vertex);
    const { selector } = this.tree;
    this.excludesDeparted ??=
      selector.selection.excludes.length > 0 && selector.followsExcluded(this.waitLists.departed());
    if (!this.excludesDeparted && this.afterDeferredCalls.size === 0) return declared;
    // To depend on a whole module is also to depend on what it no longer declares, and `-exclude` may name that.
    const excluded = this.excludesDeparted
      ? this.waitLists.departedBehind([vertex]).filter((name) => selector.names(name))
      : [];
    const deferred = [...this.afterDeferredCalls]
      .filter(([, users]) => users.has(vertex))
      .map(([{ module, declaration }]) => deferredModuleName([...module.node.path, declaration.name]));
    return joinDependencies([declared, excluded, deferred]);
  }
}
