import type { ModuleConfig } from "../../config/declarations.ts";
import type { ModuleNode } from "../../config/module-node.ts";
import type { Source } from "../../engine/source.ts";
import type { ProviderPackage, ProviderRequest, ResolvePackage } from "../../providers/provider.ts";
import type { SourceOptions } from "../../sources/tree/options.ts";
import type { TreeSource } from "../../sources/tree/source.ts";
import type { Context } from "../context.ts";

/** A Pulumi program has no graph, and cannot evaluate expressions. */
export type ProjectSource = Source & Partial<Pick<TreeSource, "graph" | "open">>;

/** Loads the root module of any folder, as for the backend of a state that a program reads. */
export type LoadRoot = (context: Context) => Promise<ModuleNode>;

export interface SourceKind {
  /** What the program in this folder declares. `dir` is relative to the root module. */
  load(context: Context, dir: string, loadOtherRoot: LoadRoot): Promise<ModuleConfig>;
  /** The source for a tree of modules whose outermost program is of this kind. */
  source(context: Context, options: SourceOptions): ProjectSource | Promise<ProjectSource>;
  openProvider(context: Context, root: ModuleNode | undefined, request: ProviderRequest): Promise<ProviderPackage>;
  /** The last step of `init`, when all is installed. */
  finishInit?(context: Context, root: ModuleNode, resolve: ResolvePackage): Promise<void>;
}
