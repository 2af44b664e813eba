import type { ActionAddress } from "../../addresses/action.ts";
import { type InstanceAddress, moduleNames, pathWithoutKeys } from "../../addresses/resource.ts";
import type { Target } from "../../addresses/target.ts";
import { hclModules, moduleAt } from "../../config/module-node.ts";
import { firstProgram } from "../../config/program.ts";
import type { Purpose } from "../../engine/purpose.ts";
import type { Host, Move, OutputGoal, Run, Source } from "../../engine/source.ts";
import type { State } from "../../state/state.ts";
import type { Graph } from "../hcl/graph/graph.ts";
import { Graphs } from "../hcl/graph/graphs.ts";
import { HclRun } from "../hcl/hcl-run.ts";
import { hclLanguage } from "../hcl/language.ts";
import { movesOf, refuseStillDeclared } from "../hcl/moves.ts";
import { resourcesBehind, runDirectly } from "../hcl/run/actions.ts";
import { type Invocation, type ModuleRun, NO_PRELUDE } from "./module.ts";
import { type LanguageFactory, ModuleTree } from "./module-tree.ts";
import type { SourceOptions } from "./options.ts";
import { TreeRun } from "./tree-run.ts";

/** A tree of modules, in HCL and in programs, as a source of goals. */
export class TreeSource implements Source {
  readonly revealsMoves: boolean;
  private readonly graphs: Graphs;
  private readonly languages: Readonly<Record<string, LanguageFactory>>;
  private readonly invocation: Invocation;

  /** `programs` has the languages besides HCL that the tree needs, by their kind of program. */
  constructor(
    private readonly options: SourceOptions,
    programs: Readonly<Record<string, LanguageFactory>> = {},
  ) {
    const { root, variables } = options;
    // Any run of a root program shows its own.
    this.revealsMoves = root.children.size > 0 && firstProgram(root) !== undefined;
    this.graphs = new Graphs(options);
    this.languages = { ...programs, hcl: hclLanguage(this.graphs) };
    this.invocation = {
      node: root,
      path: [],
      input(name) {
        const given = variables.get(name);
        return given && Promise.resolve({ ...given, dependencies: [] });
      },
      prelude: async () => NO_PRELUDE,
      provider: async () => undefined,
      request: () => undefined,
    };
  }

  /** Those of programs, and of what they call, come to light as they run. */
  async moves(state: State, purpose: Purpose): Promise<readonly Move[]> {
    refuseStillDeclared(this.options.root, purpose);
    return movesOf(this.options.root, state);
  }

  removesLast(address: InstanceAddress): boolean {
    const names = moduleNames(address);
    return [...names.keys(), names.length].some(
      (depth) => moduleAt(this.options.root, names.slice(0, depth))?.module.program,
    );
  }

  blocks(): Target[] {
    return [...hclModules(this.options.root)].flatMap(({ path, module: { resources, calls } }) => {
      const module = pathWithoutKeys(path);
      return [
        ...[...resources.values()].map(({ mode, type, name }) => ({
          module,
          resource: { mode, type, name, key: undefined },
        })),
        ...[...calls.keys()].map((name) => ({ module: [...module, { name, key: undefined }] })),
      ];
    });
  }

  run(host: Host): Run {
    const tree = new ModuleTree(host, this.options, this.languages);
    return new TreeRun(tree, this.invokeRoot(tree));
  }

  /** Begins a phase in which only what is asked for is evaluated. */
  open(host: Host): ModuleRun {
    return this.invokeRoot(new ModuleTree(host, this.options, this.languages));
  }

  outputs(host: Host): Promise<ReadonlyMap<string, OutputGoal>> {
    return this.open(host).outputs();
  }

  async resourcesBehind(host: Host, action: ActionAddress): Promise<Target[]> {
    return this.options.root.module.program ? [] : resourcesBehind(await this.graphs.of(this.invocation, host), action);
  }

  runActions(host: Host, wanted?: ActionAddress): Promise<void> | undefined {
    const root = this.open(host);
    return root instanceof HclRun ? root.root().then((instance) => runDirectly(instance, wanted)) : undefined;
  }

  /** Undefined for a tree with a program in it, whose graph is known only once that has run. */
  graph(host: Host): Promise<Graph> | undefined {
    return firstProgram(this.options.root) ? undefined : this.graphs.of(this.invocation, host);
  }

  protected invokeRoot(tree: ModuleTree): ModuleRun {
    return tree.invoke(this.invocation);
  }
}
