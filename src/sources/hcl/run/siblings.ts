import type { InstanceKey } from "../../../addresses/resource.ts";
import type { Host, Outcome } from "../../../engine/source.ts";
import type { Scope } from "../../../expressions/scope.ts";
import { blockType } from "../../../providers/schema.ts";
import { unknownValue, type Value } from "../../../values/value.ts";
import type { ResourceVertex } from "../graph/vertex.ts";
import { aggregate, type Expansion } from "./expansion.ts";
import { withName, withSelf } from "./scope.ts";

/** The instances of one resource, which its provisioners may refer to, as when each node joins the first. */
export class Siblings {
  private readonly done = new Map<InstanceKey, Outcome>();

  constructor(
    private readonly vertex: ResourceVertex,
    private readonly expansion: Expansion,
  ) {}

  /** Those that a provisioner names by key go first, in order. The outcomes are in the order of the keys. */
  async registerAll(
    host: Host,
    register: (key: InstanceKey, scope: Scope) => Promise<Outcome>,
  ): Promise<ReadonlyMap<InstanceKey, Outcome>> {
    const scopes = [...this.expansion.scopes];
    const { ownKeys } = this.vertex;
    const leaders =
      host.purpose === "apply" && ownKeys.length > 0 ? scopes.filter(([key]) => ownKeys.includes(key)) : [];
    for (const [key, scope] of leaders) this.done.set(key, await register(key, scope));
    const registering = scopes.map(async ([key, scope], index) => {
      if (index > 0) await host.pace();
      const outcome = this.done.get(key) ?? (await register(key, scope));
      if (ownKeys.length > 0) this.done.set(key, outcome);
      return [key, outcome] as const;
    });
    return new Map(await host.failures.all(registering));
  }

  /** For the provisioners of an instance that has just been created. A sibling that is not done yet is unknown. */
  scopeFor(key: InstanceKey, scope: Scope, self: Value): Scope {
    const { declaration, schema, ownKeys } = this.vertex;
    if (ownKeys.length === 0) return withSelf(scope, self);
    const type = blockType(schema.block);
    const values = new Map<InstanceKey, Value>();
    for (const other of this.expansion.scopes.keys()) {
      values.set(other, other === key ? self : (this.done.get(other)?.value ?? unknownValue(type)));
    }
    return withSelf(withName(scope, declaration.type, declaration.name, aggregate(this.expansion, values, type)), self);
  }
}
