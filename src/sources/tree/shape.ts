import type { InstanceKey } from "../../addresses/resource.ts";
import type { Repetition } from "../../config/declarations.ts";

/** Which keys the instances of a resource or module call have. */
export type KeyShape = "single" | "count" | "for_each";

export function shapeOf({ count, forEach }: Repetition): KeyShape {
  if (count) return "count";
  return forEach ? "for_each" : "single";
}

export function shapeOfKey(key: InstanceKey): KeyShape {
  if (key === undefined) return "single";
  return typeof key === "number" ? "count" : "for_each";
}
