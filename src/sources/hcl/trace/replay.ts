import type { InstanceKey } from "../../../addresses/resource.ts";
import type { Repetition } from "../../../config/declarations.ts";
import { prepareVariable } from "../../../config/variables.ts";
import { unlessFailing } from "../../../diagnostics/causes.ts";
import type { Scope } from "../../../expressions/scope.ts";
import type { Expression } from "../../../hcl/ast.ts";
import { blockType } from "../../../providers/schema.ts";
import { cached } from "../../../support/memoize.ts";
import { dynamicType } from "../../../values/type.ts";
import { childAt, objectValue, stringValue, unknownValue, type Value } from "../../../values/value.ts";
import type { Tracing } from "../../tree/derivation.ts";
import { shapeOf } from "../../tree/shape.ts";
import type { GatherVertex, ResourceVertex, VariableVertex, Vertex } from "../graph/vertex.ts";
import { instanceScope } from "../run/expand.ts";
import { aggregate } from "../run/expansion.ts";
import type { ModuleInstance } from "../run/module-instance.ts";
import { moduleScope } from "../run/scope.ts";
import { valueIn } from "./site.ts";

/** The scope of one instance of a block, given that of its module. */
export function repeatedScope(scope: Scope, key: InstanceKey, forEach: Value | undefined): Scope {
  if (typeof key !== "string" || !forEach) return instanceScope(scope, key);
  return instanceScope(scope, key, forEach.kind === "set" ? stringValue(key) : childAt(forEach, key));
}

/**
 * Evaluates one module instance again, with every object as the last run left it. An argument that then comes to its
 * stored value has not been edited, and neither has a variable that it reads.
 */
export class ModuleReplay {
  readonly scope: Scope;
  private readonly values = new Map<Vertex | Expression, Value>();
  private readonly children = new Map<ModuleInstance, ModuleReplay>();

  constructor(
    private readonly instance: ModuleInstance,
    private readonly tracing: Tracing,
    private readonly parent?: ModuleReplay,
  ) {
    this.scope = moduleScope(instance.evaluation, instance.graph, (vertex) => this.value(vertex));
  }

  child(instance: ModuleInstance): ModuleReplay {
    return cached(this.children, instance, () => new ModuleReplay(instance, this.tracing, this));
  }

  scopeOf({ forEach }: Repetition, key: InstanceKey): Scope {
    return repeatedScope(this.scope, key, forEach && this.once(forEach, () => valueIn(this.scope, forEach)));
  }

  value(vertex: Vertex): Value {
    return this.once(vertex, () => this.compute(vertex));
  }

  /** What the call passes, before it is converted. */
  argument({ argument }: VariableVertex): Value | undefined {
    const { origin, graph } = this.instance;
    const scope = origin && graph.entry && this.parent?.scopeOf(graph.entry.declaration, origin.key);
    return argument && scope && valueIn(scope, argument);
  }

  private once(key: Vertex | Expression, compute: () => Value | undefined): Value {
    return cached(this.values, key, () => unlessFailing(compute) ?? unknownValue());
  }

  private compute(vertex: Vertex): Value | undefined {
    if (vertex.kind === "local" || vertex.kind === "output") return valueIn(this.scope, vertex.declaration.expression);
    if (vertex.kind === "variable") return this.variable(vertex);
    if (vertex.kind === "resource") return this.resource(vertex);
    return vertex.kind === "gather" ? this.gather(vertex) : undefined;
  }

  private variable(vertex: VariableVertex): Value | undefined {
    const { path, origin, values } = this.instance;
    const passed =
      origin || path.length === 0
        ? undefined
        : this.tracing.at(path.slice(0, -1))?.argument(path, vertex.declaration.name);
    if (!passed && !vertex.argument) return values.get(vertex);
    const value = passed ? passed.replay() : this.argument(vertex);
    return value && prepareVariable(vertex.declaration, { value });
  }

  private resource(vertex: ResourceVertex): Value | undefined {
    const { declaration, schema } = vertex;
    const { mode, type, name } = declaration;
    const stored = this.tracing.stored({ module: this.instance.path, mode, type, name });
    if (stored.size === 0) return this.instance.values.get(vertex);
    const values = new Map([...(this.instance.outcomes.get(vertex) ?? [])].map(([key, { value }]) => [key, value]));
    for (const [key, value] of stored) {
      if (value.kind === "null") values.delete(key);
      else values.set(key, value);
    }
    return aggregate(
      { shape: shapeOf(declaration), scopes: new Map(), isKnown: true },
      values,
      blockType(schema.block),
    );
  }

  private gather({ call, outputs, program }: GatherVertex): Value | undefined {
    const called = this.instance.calls.get(call);
    if (!called) return undefined;
    const outputsOf = (child: ModuleInstance): [string, Value][] => {
      if (!program) return outputs.map((output) => [output.declaration.name, this.child(child).value(output)]);
      const tracer = this.tracing.at(child.path);
      if (tracer?.path.length !== child.path.length) return [];
      const names = program.output === undefined ? tracer.outputNames() : [program.output];
      return names.map((name) => [name, tracer.output(name).replay()]);
    };
    const values = new Map([...called.instances].map(([key, child]) => [key, objectValue(outputsOf(child))]));
    return aggregate(called.expansion, values, dynamicType);
  }
}
