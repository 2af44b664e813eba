import { parseInstance } from "../../addresses/parse.ts";
import { formatModule } from "../../addresses/resource.ts";
import type { CheckResult } from "../../state/state.ts";
import type { JsonInput } from "../../values/json-text.ts";
import { compareStrings } from "../../values/order.ts";
import { type JsonMembers, listIfAny } from "./value.ts";

export function checksJson(checks: readonly CheckResult[]): JsonInput | undefined {
  return listIfAny(byAddress(checks).map(checkJson));
}

function checkJson({ kind, address, status, instances }: CheckResult): JsonInput {
  const instancesJson = byAddress(instances).map((instance) => {
    const { module, instance_key } = addressFields(kind, instance.address);
    return {
      address: { instance_key, module, to_display: instance.address },
      status: instance.status,
      problems: listIfAny(instance.messages.toSorted(compareStrings).map((message) => ({ message }))),
    };
  });
  const kindName = kind === "output" ? "output_value" : kind;
  return {
    address: { kind: kindName, ...addressFields(kind, address), to_display: address },
    status,
    instances: listIfAny(instancesJson),
  };
}

function addressFields(kind: CheckResult["kind"], address: string): JsonMembers {
  if (kind === "resource") {
    const { module, mode, type, name, key } = parseInstance(address);
    return { mode, module: formatModule(module) || undefined, name, type, instance_key: key };
  }
  // The others end in a keyword and a name, neither of which can hold a dot.
  const parts = address.split(".");
  return { module: parts.slice(0, -2).join(".") || undefined, name: parts.at(-1) };
}

function byAddress<T extends { readonly address: string }>(items: readonly T[]): T[] {
  return items.toSorted((a, b) => compareStrings(a.address, b.address));
}
