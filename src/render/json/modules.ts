import type { ProviderAddress } from "../../addresses/provider.ts";
import { formatInstance, type InstanceAddress } from "../../addresses/resource.ts";
import type { JsonInput } from "../../values/json-text.ts";
import type { ModuleGroup } from "../module-groups.ts";
import { type JsonMembers, listIfAny } from "./value.ts";

export function moduleJson<T>(tree: ModuleGroup<T>, resourceJson: (item: T) => JsonInput): JsonInput {
  return {
    resources: listIfAny(tree.items.map(resourceJson)),
    address: tree.address || undefined,
    child_modules: listIfAny(tree.children.map((child) => moduleJson(child, resourceJson))),
  };
}

/** The fields that name an instance, wherever a document lists one. */
export function instanceFields(address: InstanceAddress, provider: ProviderAddress): JsonMembers {
  const { mode, type, name, key } = address;
  return { address: formatInstance(address), mode, type, name, index: key, provider_name: provider.source };
}
