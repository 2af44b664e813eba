import type { CheckResult } from "../../../state/state.ts";
import { cached } from "../../../support/memoize.ts";
import { compareStrings } from "../../../values/order.ts";
import { ConditionResults, worstOf } from "../../tree/checks.ts";
import type { Vertex } from "../graph/vertex.ts";

function describe(vertex: Vertex): { kind: CheckResult["kind"]; rules: number } | undefined {
  if (vertex.kind === "variable") return { kind: "var", rules: vertex.declaration.validations.length };
  if (vertex.kind === "output") return { kind: "output", rules: vertex.declaration.preconditions.length };
  if (vertex.kind === "check") return { kind: "check", rules: vertex.declaration.asserts.length };
  if (vertex.kind !== "resource") return undefined;
  return {
    kind: "resource",
    rules: vertex.declaration.preconditions.length + vertex.declaration.postconditions.length,
  };
}

/** The outcome of every condition in one phase. */
export class CheckLog {
  private readonly instances = new Map<Vertex, Map<string, ConditionResults>>();
  private readonly incomplete = new Set<Vertex>();

  /** Notes that an instance is outside the selection, so that the declaration cannot pass. */
  passOver(vertex: Vertex): void {
    this.incomplete.add(vertex);
  }

  open(vertex: Vertex, address: string): ConditionResults {
    const instances = cached(this.instances, vertex, () => new Map());
    return cached(instances, address, () => new ConditionResults(address, describe(vertex)?.rules ?? 0));
  }

  /** A declaration without instances has passed, provided that it `wasReached`. */
  results(vertices: readonly Vertex[], wasReached: (vertex: Vertex) => boolean): CheckResult[] {
    return vertices.flatMap((vertex) => {
      const described = describe(vertex);
      if (!described?.rules) return [];
      const instances = [...(this.instances.get(vertex) ?? [])]
        .map(([address, { status, messages }]) => ({ address, status, messages }))
        .sort((a, b) => compareStrings(a.address, b.address));
      const statuses = instances.map(({ status }) => status);
      if (this.incomplete.has(vertex) || (instances.length === 0 && !wasReached(vertex))) statuses.push("unknown");
      return [{ kind: described.kind, address: vertex.name, status: worstOf(statuses), instances }];
    });
  }
}
