import {
  formatConfigResource,
  formatResource,
  type InstanceAddress,
  type InstanceKey,
  type ResourceAddress,
} from "../addresses/resource.ts";
import type { State } from "../state/state.ts";

const NO_KEYS: ReadonlySet<InstanceKey> = new Set();

/** Instances by their resource. They are gone through only if somebody asks. */
export class InstanceIndex {
  private keys: Map<string, Set<InstanceKey>> | undefined;

  constructor(private readonly list: () => readonly InstanceAddress[]) {}

  /** The managed instances of a state. */
  static of(state: State): InstanceIndex {
    return new InstanceIndex(() =>
      state.objects().flatMap(({ address }) => (address.mode === "managed" ? [address] : [])),
    );
  }

  keysOf(resource: ResourceAddress): ReadonlySet<InstanceKey> {
    this.keys ??= keysByResource(this.list());
    return this.keys.get(formatResource(resource)) ?? NO_KEYS;
  }

  /** By `formatConfigResource`. */
  resources(): ReadonlySet<string> {
    return new Set(this.list().map(formatConfigResource));
  }
}

function keysByResource(instances: readonly InstanceAddress[]): Map<string, Set<InstanceKey>> {
  const keys = new Map<string, Set<InstanceKey>>();
  for (const address of instances) {
    const name = formatResource(address);
    keys.set(name, (keys.get(name) ?? new Set<InstanceKey>()).add(address.key));
  }
  return keys;
}
