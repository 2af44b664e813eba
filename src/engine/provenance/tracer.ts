// How a source tells what its values were made from. It is asked after its run, and only about what changes, so that
// evaluation itself pays nothing.

import type { InstanceAddress, InstanceKey, ResourceAddress } from "../../addresses/resource.ts";
import type { ResourceSchema } from "../../providers/schema.ts";
import type { Path } from "../../values/path.ts";
import type { Value } from "../../values/value.ts";
import type { AttributeRead, Reads } from "./reads.ts";

/** The instances of a resource whose planned value is not the stored one, each with the stored one. Null if it is new. */
export type StoredValues = (resource: ResourceAddress) => ReadonlyMap<InstanceKey, Value>;

/** No method throws. What cannot be worked out reads nothing, and is unknown. */
export interface InstanceTracer {
  /** What went into that part of its configuration. Undefined if it is not set. */
  readsAt(path: Path): Reads | undefined;
  /** Its configuration, as it is when every object has its stored value. */
  replay(schema: ResourceSchema): Value;
  /** The entries of `replace_triggered_by` that fired. */
  triggers(): readonly AttributeRead[];
  provider(): Reads;
}

export interface Tracer {
  /** Undefined unless the run has registered it. */
  instance(address: InstanceAddress): InstanceTracer | undefined;
  /** What decided whether there is such an instance. */
  repetition(address: InstanceAddress): Reads;
  /** What went into these root outputs, and into those of called modules, which no state holds. */
  outputs(names: readonly string[]): Reads;
}
