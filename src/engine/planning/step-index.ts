// Addresses as patterns, and a way to find those that overlap without comparing each with each.

import { formatLocalResource, type InstanceAddress, type InstanceKey } from "../../addresses/resource.ts";
import type { Target } from "../../addresses/target.ts";
import { cached } from "../../support/memoize.ts";

export const ANY = Symbol("any key");

export interface Step {
  /** `module.name` or `type.name`. */
  readonly name: string;
  readonly key: InstanceKey | typeof ANY;
}

export function stepsOf({ module, resource }: Target): Step[] {
  const steps = module.map(({ name, key }) => ({ name: `module.${name}`, key }));
  return resource ? [...steps, { name: formatLocalResource(resource), key: resource.key }] : steps;
}

export function stepsOfInstance(address: InstanceAddress): Step[] {
  return stepsOf({ module: address.module, resource: address });
}

/** Whether some address lies within both. */
export function overlap(a: readonly Step[], b: readonly Step[]): boolean {
  return a.every((step, index) => {
    const other = b[index];
    return !other || (step.name === other.name && (step.key === ANY || other.key === ANY || step.key === other.key));
  });
}

export class StepIndex<Item> {
  private readonly items = new Set<Item>();
  private readonly below = new Map<string, Map<Step["key"], StepIndex<Item>>>();

  static of<Item>(items: Iterable<Item>, stepsOfItem: (item: Item) => readonly Step[]): StepIndex<Item> {
    const index = new StepIndex<Item>();
    for (const item of items) index.at(stepsOfItem(item)).add(item);
    return index;
  }

  /** The items with exactly these steps, to read or to change. */
  at([step, ...rest]: readonly Step[]): Set<Item> {
    if (!step) return this.items;
    const byKey = cached(this.below, step.name, () => new Map());
    return cached(byKey, step.key, () => new StepIndex()).at(rest);
  }

  *overlapping([step, ...rest]: readonly Step[]): Generator<Item> {
    yield* this.items;
    for (const next of this.matching(step)) yield* next.overlapping(rest);
  }

  private matching(step: Step | undefined): StepIndex<Item>[] {
    if (!step) return [...this.below.values()].flatMap((byKey) => [...byKey.values()]);
    const byKey = this.below.get(step.name);
    if (step.key === ANY) return [...(byKey?.values() ?? [])];
    return [byKey?.get(step.key), byKey?.get(ANY)].filter((next) => next !== undefined);
  }
}
