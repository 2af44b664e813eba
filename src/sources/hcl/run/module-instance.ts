import type { InstanceAddress } from "../../../addresses/resource.ts";
import { formatModule, type InstanceKey, type ModulePath, withinModule } from "../../../addresses/resource.ts";
import type { ModuleConfig } from "../../../config/declarations.ts";
import { BLOCKED, LatentError } from "../../../engine/failures.ts";
import type { Outcome } from "../../../engine/source.ts";
import { evaluate } from "../../../expressions/evaluate.ts";
import type { Scope } from "../../../expressions/scope.ts";
import type { Expression } from "../../../hcl/ast.ts";
import { unknownValue, type Value } from "../../../values/value.ts";
import type { ModuleRun } from "../../tree/module.ts";
import type { CallVertex, ModuleGraph, Vertex, VertexLink } from "../graph/vertex.ts";
import type { GraphEvaluation } from "./evaluation.ts";
import type { Expansion } from "./expansion.ts";
import { moduleScope } from "./scope.ts";

/** How an instance came to be: the instance that called it, and that call's scope, with `count` or `each`. */
export interface ModuleOrigin {
  readonly parent: ModuleInstance;
  readonly key: InstanceKey;
  readonly scope: Scope;
}

export interface Triggering {
  readonly address: InstanceAddress;
  readonly outcome: Outcome;
  readonly scope: Scope;
}

export interface Called {
  readonly expansion: Expansion;
  readonly instances: ReadonlyMap<InstanceKey, ModuleInstance>;
}

/** The values of one instance of a module. Each is evaluated once, when it is first needed. */
export class ModuleInstance {
  readonly path: ModulePath;
  readonly scope: Scope;
  /** What a test has put in the place of this instance. */
  readonly standIn: ModuleConfig | undefined;
  readonly values = new Map<Vertex, Value>();
  readonly calls = new Map<Vertex, Called>();
  readonly outcomes = new Map<Vertex, ReadonlyMap<InstanceKey, Outcome>>();
  /** For a resource with action triggers: each instance that has been planned or applied, with its scope. */
  readonly triggering = new Map<Vertex, Triggering[]>();
  /** An action is expanded once, however many resource instances trigger it. */
  readonly actionExpansions = new Map<Vertex, Promise<Expansion>>();
  /** Set once it has been invoked, if the module is a program. */
  program: ModuleRun | undefined;
  private readonly promised = new Map<Vertex, Promise<Value>>();
  private begun: Promise<void> | undefined;
  private latent: Map<Vertex, LatentError> | undefined;

  constructor(
    readonly evaluation: GraphEvaluation,
    readonly graph: ModuleGraph,
    private readonly computeVertex: (instance: ModuleInstance, vertex: Vertex) => Promise<Value>,
    readonly origin?: ModuleOrigin,
  ) {
    this.path =
      origin && graph.entry
        ? [...origin.parent.path, { name: graph.entry.declaration.name, key: origin.key }]
        : (evaluation.caller?.path ?? []);
    this.scope = moduleScope(evaluation, graph, (vertex) => this.need(vertex));
    // What the tree invokes, it has replaced already.
    const isInvoked = !origin || graph.node.module.program !== undefined;
    this.standIn = isInvoked ? undefined : evaluation.options.standInFor?.(graph.node, this.path)?.module;
  }

  child(graph: ModuleGraph, key: InstanceKey, scope: Scope): ModuleInstance {
    return new ModuleInstance(this.evaluation, graph, this.computeVertex, { parent: this, key, scope });
  }

  async called(call: CallVertex): Promise<Called> {
    await this.force(call);
    this.evaluation.budget.stopIfOverspent();
    return this.calls.get(call) ?? Promise.reject(BLOCKED);
  }

  /** The instance at a path that leads through this one. Undefined if the configuration no longer has it. */
  async descendant(path: ModulePath): Promise<ModuleInstance | undefined> {
    const step = path[this.path.length];
    if (!step) return this;
    const call = this.graph.children.get(step.name)?.entry;
    return call && (await this.called(call)).instances.get(step.key)?.descendant(path);
  }

  /** The address of something in this instance. */
  nameOf(local: string): string {
    return withinModule(formatModule(this.path), local);
  }

  /** This instance, or the one around it that is so many calls from the root. */
  at(depth: number): ModuleInstance {
    return this.origin && this.path.length > depth ? this.origin.parent.at(depth) : this;
  }

  ownerOf(vertex: Vertex): ModuleInstance {
    return this.at(vertex.module.node.path.length);
  }

  /** A failure is recorded once, and reaches everything that needs the value as BLOCKED. */
  force(vertex: Vertex): Promise<Value> {
    if (vertex.module !== this.graph) return this.ownerOf(vertex).force(vertex);
    const promised = this.promised.get(vertex) ?? this.evaluation.host.failures.guard(this.compute(vertex));
    this.promised.set(vertex, promised);
    return promised;
  }

  /** The instances of a module begin a few at a time. */
  begin(): Promise<void> {
    this.begun ??= this.evaluation.host.pace();
    return this.begun;
  }

  /** Undefined unless it has been forced. Throws a failure that was put off until the value is needed. */
  need(vertex: Vertex): Value | undefined {
    const latent = this.latent?.get(vertex);
    if (latent) throw latent;
    return this.values.get(vertex);
  }

  /** For a program, which takes a value whether it needs it or not. */
  async require(vertex: Vertex): Promise<Value> {
    const value = await this.force(vertex);
    return this.need(vertex) ?? value;
  }

  async follow(links: readonly VertexLink[]): Promise<void> {
    // Yielding first also keeps a long chain of references off the call stack.
    await this.begin();
    const missing = links.filter(({ vertex }) => !this.ownerOf(vertex).values.has(vertex));
    if (missing.length > 0) await this.evaluation.host.failures.all(missing.map(({ vertex }) => this.force(vertex)));
  }

  /** What the expression refers to must have been forced. */
  evaluate(expression: Expression, scope: Scope = this.scope): Promise<Value> {
    return this.evaluation.functions.withAnswers(() => evaluate(expression, scope));
  }

  private async compute(vertex: Vertex): Promise<Value> {
    await this.follow(vertex.links);
    try {
      const value = await this.computeVertex(this, vertex);
      this.values.set(vertex, value);
      return value;
    } catch (cause) {
      if (!this.evaluation.canDoWithout(vertex)) throw cause;
      this.latent ??= new Map();
      this.latent.set(vertex, LatentError.from(cause));
      return unknownValue();
    }
  }
}
