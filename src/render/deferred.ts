import { ANY_KEY, formatModule } from "../addresses/resource.ts";
import { formatTarget, lastKey, withLastKey } from "../addresses/target.ts";
import { type Deferral, describeDeferred } from "../engine/deferral/deferrals.ts";
import type { Plan } from "../engine/plan.ts";
import type { JsonInput } from "../values/json-text.ts";
import type { Style } from "./style.ts";

export const MORE_REMAINS = "Some changes were deferred. Plan and apply again to make them.";

export function deferredLine(deferral: Deferral): string {
  const cause = deferral.reason === "deferred_prereq" ? `${deferral.waitsFor}, which is deferred` : deferral.waitsFor;
  return `${describeDeferred(deferral)} waits for ${cause}`;
}

export function deferredParagraphs({ deferred = [] }: Plan, style: Style): string[] {
  if (deferred.length === 0) return [];
  return [[style.bold("Deferred to a later round:"), ...deferred.map(deferredLine)].join("\n  ")];
}

function likelyAction({ address, isDeletion }: Deferral): string {
  if (isDeletion) return "delete";
  return address.resource?.mode === "data" ? "read" : "create";
}

/** As in Terraform's format. An address that ends in [*] stands for instances that are not known yet. */
export function deferredJson({ deferred = [] }: Plan): JsonInput[] {
  return deferred.map((deferral) => {
    const { address, reason, waitsFor } = deferral;
    const { module, resource } = address;
    const isUnexpanded = reason === "instance_count_unknown" && !deferral.isRemainder && lastKey(address) === undefined;
    const change = {
      address: formatTarget(isUnexpanded ? withLastKey(address, ANY_KEY) : address),
      module_address: formatModule(module) || undefined,
      mode: resource?.mode,
      type: resource?.type,
      name: resource?.name,
      index: resource?.key,
      change: {
        actions: [likelyAction(deferral)],
        before: null,
        after: null,
        after_unknown: true,
      },
    };
    return { reason, waits_for: waitsFor, resource_change: change };
  });
}
