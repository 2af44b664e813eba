import type { InstanceAddress, InstanceKey } from "../../../addresses/resource.ts";
import type { Repetition } from "../../../config/declarations.ts";
import { unlessFailing } from "../../../diagnostics/causes.ts";
import { flattenReads, NO_READS, type Reads } from "../../../engine/provenance/reads.ts";
import type { Reference, Scope } from "../../../expressions/scope.ts";
import type { Expression } from "../../../hcl/ast.ts";
import { cached } from "../../../support/memoize.ts";
import type { Value } from "../../../values/value.ts";
import {
  attributeRead,
  type Derivation,
  EVERY,
  formatPart,
  type Part,
  readsOfOutputs,
  splitKey,
  type Tracing,
  UNTRACED,
} from "../../tree/derivation.ts";
import { shapeOf } from "../../tree/shape.ts";
import { CONTEXTUAL_ROOTS, resolve } from "../graph/resolve.ts";
import type { GatherVertex, ResourceVertex, VariableVertex, Vertex } from "../graph/vertex.ts";
import type { ModuleInstance } from "../run/module-instance.ts";
import { type ExpressionTracer, SHAPE } from "./expression.ts";
import { type ModuleReplay, repeatedScope } from "./replay.ts";
import { type Site, valueIn } from "./site.ts";

/** A longer chain of locals and outputs could overflow the call stack, and is named instead of followed. */
const MAX_DEPTH = 150;

/** What the sites of one run share. */
export interface SharedTracing {
  readonly tracing: Tracing;
  readonly expressions: ExpressionTracer;
  depth: number;
}

/** Follows the names of one module instance to what is behind them. */
export class ModuleSite implements Site {
  readonly scope: Scope;
  private readonly known = new Map<Vertex, Map<string, Reads>>();
  private readonly repetitions = new Map<Repetition, Reads>();
  private readonly collections = new Map<Expression, Value | undefined>();
  private readonly children = new Map<ModuleInstance, ModuleSite>();

  constructor(
    readonly instance: ModuleInstance,
    readonly replay: ModuleReplay,
    private readonly shared: SharedTracing,
    readonly parent?: ModuleSite,
  ) {
    this.scope = instance.scope;
  }

  child(instance: ModuleInstance): ModuleSite {
    return cached(
      this.children,
      instance,
      () => new ModuleSite(instance, this.replay.child(instance), this.shared, this),
    );
  }

  follow(reference: Reference, part: Part): Reads {
    if (CONTEXTUAL_ROOTS.has(reference.root)) return NO_READS;
    const resolved = unlessFailing(() => resolve(this.instance.graph, reference));
    return resolved ? this.readsOf(resolved.vertex, part.slice(resolved.consumed)) : NO_READS;
  }

  /** The site of one instance of a resource or module call. Its key is a constant, and so reads nothing. */
  repeated({ forEach }: Repetition, key: InstanceKey): Site {
    if (key === undefined) return this;
    if (forEach && !this.collections.has(forEach)) this.collections.set(forEach, valueIn(this.scope, forEach));
    const collection = forEach && this.collections.get(forEach);
    return {
      scope: repeatedScope(this.scope, key, collection),
      follow: (reference, part) => {
        if (reference.root !== "each") return this.follow(reference, part);
        if (!forEach || part[0] === "key" || collection?.kind === "set") return NO_READS;
        return this.shared.expressions.trace(forEach, [key, ...part.slice(1)], this);
      },
    };
  }

  /** What decides which instances a block has. */
  repetition(block: Repetition): Reads {
    const expression = block.count ?? block.forEach ?? block.enabled;
    if (!expression) return NO_READS;
    return cached(this.repetitions, block, () =>
      flattenReads(this.shared.expressions.trace(expression, block.forEach ? SHAPE : [], this)),
    );
  }

  output(name: string): Derivation {
    const vertex = this.instance.graph.vertices.get(`output ${name}`);
    return vertex
      ? { readsAt: (part) => this.readsOf(vertex, part), replay: () => this.replay.value(vertex) }
      : UNTRACED;
  }

  outputNames(): string[] {
    return [...this.instance.graph.node.module.outputs.keys()];
  }

  readsOf(vertex: Vertex, part: Part): Reads {
    const { shared } = this;
    if (shared.depth >= MAX_DEPTH) return { kind: "other", name: vertex.name };
    const known = cached(this.known, vertex, () => new Map());
    shared.depth++;
    const reads = cached(known, formatPart(part), () => this.compute(vertex, part));
    shared.depth--;
    return reads;
  }

  private compute(vertex: Vertex, part: Part): Reads {
    if (vertex.kind === "local" || vertex.kind === "output") {
      return this.shared.expressions.trace(vertex.declaration.expression, part, this);
    }
    if (vertex.kind === "variable") return this.variable(vertex, part);
    if (vertex.kind === "resource") return this.resource(vertex, part);
    return vertex.kind === "gather" ? this.gather(vertex, part) : NO_READS;
  }

  private variable({ declaration: { name }, argument }: VariableVertex, part: Part): Reads {
    const { path, origin, graph } = this.instance;
    if (path.length === 0) return { kind: "variable", name: `var.${name}` };
    if (!origin) return this.shared.tracing.at(path.slice(0, -1))?.argument(path, name)?.readsAt(part) ?? NO_READS;
    if (!argument || !graph.entry || !this.parent) return NO_READS;
    return this.shared.expressions.trace(argument, part, this.parent.repeated(graph.entry.declaration, origin.key));
  }

  private resource({ declaration }: ResourceVertex, part: Part): Reads {
    const { mode, type, name } = declaration;
    const { key, rest } = splitKey(shapeOf(declaration), part);
    const address: InstanceAddress = {
      module: this.instance.path,
      mode,
      type,
      name,
      key: key === EVERY ? undefined : key,
    };
    return { ...attributeRead(address, rest), isOfEveryInstance: key === EVERY || undefined };
  }

  private gather({ call }: GatherVertex, part: Part): Reads {
    const instances = this.instance.calls.get(call)?.instances ?? new Map<InstanceKey, ModuleInstance>();
    const { key, rest } = splitKey(shapeOf(call.declaration), part);
    const one = key === EVERY ? undefined : instances.get(key);
    if (one) return this.readsOfCalled(one, rest);
    const all = key === EVERY ? [...instances.values()] : [];
    return [this.repetition(call.declaration), all.map((child) => this.readsOfCalled(child, rest))];
  }

  private readsOfCalled(child: ModuleInstance, part: Part): Reads {
    if (!child.graph.node.module.program) return readsOfOutputs(this.child(child), part);
    const tracer = this.shared.tracing.at(child.path);
    return tracer?.path.length === child.path.length ? readsOfOutputs(tracer, part) : NO_READS;
  }
}
