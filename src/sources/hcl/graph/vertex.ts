import { type InstanceKey, isWithin, type ModuleStep } from "../../../addresses/resource.ts";
import type {
  Check,
  Import,
  Local,
  ModuleCall,
  Output,
  ProviderAction,
  ProviderConfig,
  Resource,
  Variable,
} from "../../../config/declarations.ts";
import type { ModuleNode } from "../../../config/module-node.ts";
import { fail } from "../../../diagnostics/diagnostic.ts";
import type { Range } from "../../../diagnostics/range.ts";
import type { Expression } from "../../../hcl/ast.ts";
import type { ProviderRequest } from "../../../providers/provider.ts";
import type { BlockSchema, ResourceSchema } from "../../../providers/schema.ts";
import { didYouMean } from "../../../support/suggest.ts";
import type { Path } from "../../../values/path.ts";
import type { Value } from "../../../values/value.ts";

/** One module of the configuration, whatever its instances. */
export interface ModuleGraph {
  readonly node: ModuleNode;
  /** The call that makes its instances. */
  readonly entry?: CallVertex;
  /** By the name that the module itself uses: `var.size`, `data.aws_ami.base`, `module.network.cidr`. */
  readonly vertices: Map<string, Vertex>;
  readonly children: Map<string, ModuleGraph>;
}

/** A reference, with the steps that follow the name. */
export interface VertexLink {
  readonly vertex: Vertex;
  readonly rest: Path;
}

/** Something that is evaluated once in each instance of its module. */
interface Common {
  readonly module: ModuleGraph;
  /** From the root, without instance keys. */
  readonly name: string;
  readonly range?: Range;
  /** What its expressions refer to, in its own module or the ones around it. These are evaluated first. */
  readonly links: VertexLink[];
  /** What else it depends on, and waits for in its own way. */
  readonly after: Vertex[];
}

export interface VariableVertex extends Common {
  readonly kind: "variable";
  readonly declaration: Variable;
  /** What the module call passes. */
  readonly argument?: Expression;
}

interface LocalVertex extends Common {
  readonly kind: "local";
  readonly declaration: Local;
}

export interface OutputVertex extends Common {
  readonly kind: "output";
  readonly declaration: Output;
}

/** Which provider configuration serves a resource, and how one of its instances is chosen. */
export interface ProviderBinding {
  readonly vertex: ProviderVertex;
  readonly request: ProviderRequest;
  /** Belongs to the resource, or else to the call of the enclosing module at `depth`. */
  readonly key?: { readonly expression: Expression; readonly depth?: number };
}

export interface ResourceVertex extends Common {
  readonly kind: "resource";
  readonly declaration: Resource;
  readonly provider: ProviderBinding;
  readonly schema: ResourceSchema;
  /** What `depends_on` names. */
  readonly explicit: Vertex[];
  /** What follows the resource's own name in each reference that its provisioners make to it. */
  readonly ownKeys: InstanceKey[];
}

/** Works out the instances of a module call. */
export interface CallVertex extends Common {
  readonly kind: "call";
  readonly declaration: ModuleCall;
  readonly explicit: Vertex[];
}

/** Gathers one output from the instances of a called module; or all of them, once the whole module is done. */
export interface GatherVertex extends Common {
  readonly kind: "gather";
  readonly call: CallVertex;
  readonly outputs: readonly OutputVertex[];
  readonly isWhole: boolean;
  /** For a program, whose outputs are not known beforehand: the one that is wanted, unless all are. */
  readonly program?: { readonly output?: string };
}

/** All that a program declares. It is the only vertex of its module but for the variables. */
export interface ProgramVertex extends Common {
  readonly kind: "program";
  /** What it inherits, by source, and what the call passes, by source and local name. */
  readonly bindings: ReadonlyMap<string, ProviderBinding>;
}

export interface ProviderVertex extends Common {
  readonly kind: "provider";
  readonly source: string;
  readonly alias?: string;
  /** Absent for a default configuration that nobody wrote. */
  readonly declaration?: ProviderConfig;
  /** Each key of its `for_each`, with `each.value`. */
  readonly instances?: ReadonlyMap<InstanceKey, Value>;
}

export interface CheckVertex extends Common {
  readonly kind: "check";
  readonly declaration: Check;
}

export interface ImportVertex extends Common {
  readonly kind: "import";
  readonly declaration: Import;
  /** Absent when the configuration is to be generated. */
  readonly target?: ResourceVertex;
}

/** Has no value. It stands for what the action's configuration needs. */
export interface ActionVertex extends Common {
  readonly kind: "action";
  readonly declaration: ProviderAction;
  readonly provider: ProviderBinding;
  readonly schema: BlockSchema;
}

/** Plans the actions that a resource triggers, and invokes those that follow its changes. */
export interface TriggerVertex extends Common {
  readonly kind: "trigger";
  readonly resource: ResourceVertex;
}

export type Vertex =
  | ActionVertex
  | TriggerVertex
  | VariableVertex
  | LocalVertex
  | OutputVertex
  | ResourceVertex
  | CallVertex
  | GatherVertex
  | ProgramVertex
  | ProviderVertex
  | CheckVertex
  | ImportVertex;

/** `name` is `TYPE.NAME`. */
export function actionIn(module: ModuleGraph, name: string, range?: Range): ActionVertex {
  const vertex = module.vertices.get(`action ${name}`);
  if (vertex?.kind === "action") return vertex;
  const advice = didYouMean(name, module.node.module.actions.keys());
  return fail("Reference to undeclared action", `There is no action.${name} in this module.${advice}`, range);
}

export function predecessors(vertex: Vertex): Vertex[] {
  const { entry } = vertex.module;
  return [...vertex.links.map((link) => link.vertex), ...vertex.after, ...(entry ? [entry] : [])];
}

export function* allVertices(module: ModuleGraph): Generator<Vertex> {
  yield* module.vertices.values();
  for (const child of module.children.values()) yield* allVertices(child);
}

export function graphAt(root: ModuleGraph, names: readonly string[]): ModuleGraph | undefined {
  const { path } = root.node;
  if (path.some((name, index) => name !== names[index])) return undefined;
  return names.slice(path.length).reduce<ModuleGraph | undefined>((module, name) => module?.children.get(name), root);
}

/** The program that the path leads into. */
export function programAround(root: ModuleGraph, path: readonly Pick<ModuleStep, "name">[]): ModuleGraph | undefined {
  if (!isWithin(path, root.node.path)) return undefined;
  let module: ModuleGraph | undefined = root;
  for (const { name } of path.slice(root.node.path.length)) {
    module = module?.children.get(name);
    if (module?.node.module.program) return module;
  }
  return undefined;
}

/** Whether a program calls this module. */
export function isCalledByProgram({ entry, node }: ModuleGraph): boolean {
  return !entry && node.path.length > 0;
}

/** Checks, and the data sources inside them, come after everything else and hold nothing up. */
export function belongsToCheck(vertex: Vertex): boolean {
  return vertex.kind === "check" || (vertex.kind === "resource" && vertex.declaration.check !== undefined);
}
