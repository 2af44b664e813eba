import type { ModuleConfig, ModuleNode } from "../../config/declarations.ts";
import type { Host, Source } from "../../engine/source.ts";
import type { ProviderPackage, ProviderRequest, ResolvePackage } from "../../providers/provider.ts";
import type { HclOptions } from "../../sources/hcl/options.ts";
import type { Evaluation } from "../../sources/hcl/run/evaluation.ts";
import type { HclSource } from "../../sources/hcl/source.ts";
import type { Context } from "../context.ts";

/** A Pulumi program cannot evaluate expressions, and a source with any program has no static graph. */
export interface ProjectSource extends Source, Partial<Pick<HclSource, "graph">> {
  evaluation?(host: Host): Promise<Pick<Evaluation, "evaluate">>;
}

export interface SourceKind {
  /** What the program in this folder declares. `dir` is relative to the root module. */
  load(context: Context, dir: string): Promise<ModuleConfig>;
  /** The source for a tree of modules whose outermost program is of this kind. */
  source(context: Context, options: HclOptions): ProjectSource | Promise<ProjectSource>;
  openProvider(context: Context, root: ModuleNode | undefined, request: ProviderRequest): Promise<ProviderPackage>;
  /** The last step of `init`, when all is installed. */
  finishInit?(context: Context, root: ModuleNode, resolve: ResolvePackage): Promise<void>;
}
