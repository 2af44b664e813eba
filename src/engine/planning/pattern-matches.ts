import { coversEveryInstance, isPattern } from "../../addresses/pattern.ts";
import type { InstanceAddress } from "../../addresses/resource.ts";
import { compareInstances, formatConfigResource, formatInstance } from "../../addresses/resource.ts";
import { formatTarget, type Target } from "../../addresses/target.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import { contains, touches } from "../selection.ts";
import type { Source } from "../source.ts";

/**
 * The addresses that each pattern of a request has matched, by its text. One that has matched nothing is an error,
 * since a mistyped `-exclude` would leave out nothing.
 */
export function patternMatches(
  given: readonly Target[],
  instances: () => readonly InstanceAddress[],
  source: Source,
): Map<string, string[]> {
  const patterns = given.filter(isPattern);
  const all = patterns.length > 0 ? [...instances()].sort(compareInstances) : [];
  return new Map(
    patterns.map((pattern) => {
      const found = all.filter((address) => contains(pattern, address));
      const names = new Set([...found.map(formatInstance), ...blocksWithoutInstances(pattern, all, source)]);
      const text = formatTarget(pattern);
      if (names.size === 0)
        fail("Pattern matches nothing", `${text} matches nothing in the configuration or the state.`);
      return [text, [...names]];
    }),
  );
}

/** The instances of an excluded block are never worked out. */
function blocksWithoutInstances(pattern: Target, instances: readonly InstanceAddress[], source: Source): string[] {
  if (!coversEveryInstance(pattern)) return [];
  const known = new Set(instances.map(formatConfigResource));
  return (source.blocks?.() ?? [])
    .flatMap(({ module, resource }) => (resource ? [{ module, ...resource }] : []))
    .filter((address) => touches(pattern, address))
    .map(formatConfigResource)
    .filter((name) => !known.has(name));
}
