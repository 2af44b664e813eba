import { formatConfigResource, formatKey, type InstanceAddress } from "../addresses/resource.ts";
import { cached } from "../support/memoize.ts";
import type { PathStep } from "../values/path.ts";
import { children, type Value } from "../values/value.ts";
import { allTexts } from "./texts.ts";

/** A path in which a symbol stands for every element. */
export type Pattern = readonly (PathStep | symbol)[];

/** The places whose values a configuration hands on to something sensitive. It says so before there is any value. */
export class ForeseenPlaces {
  private readonly byName = new Map<string, Map<string, Pattern>>();

  /** The name is of a module, whose value is its outputs, or of a resource. Only a resource's own key may be in it. */
  add(name: string, pattern: Pattern): void {
    cached(this.byName, name, () => new Map()).set(JSON.stringify(pattern), pattern);
  }

  of(name: string): Pattern[] {
    return [...(this.byName.get(name)?.values() ?? [])];
  }

  in(address: InstanceAddress): Pattern[] {
    if (this.byName.size === 0) return [];
    const resource = formatConfigResource(address);
    return [...this.of(resource), ...(address.key === undefined ? [] : this.of(resource + formatKey(address.key)))];
  }

  textsIn(address: InstanceAddress, object: Value): string[] {
    return this.in(address).flatMap((pattern) => [...textsMatching(object, pattern)]);
  }
}

export function* textsMatching(value: Value, [step, ...rest]: Pattern): Generator<string> {
  if (step === undefined) return yield* allTexts(value);
  for (const [key, child] of children(value)) {
    if (typeof step === "symbol" || String(step) === String(key)) yield* textsMatching(child, rest);
  }
}
