// How the event stream names resources and actions.
import { type ActionAddress, formatAction } from "../../addresses/action.ts";
import {
  formatInstance,
  formatKey,
  formatLocalResource,
  formatModule,
  type InstanceAddress,
} from "../../addresses/resource.ts";
import type { InvocationNews } from "../../engine/events.ts";
import type { ActionInvocation } from "../../engine/provider-actions.ts";
import type { JsonInput } from "../../values/json-text.ts";
import { triggerEventName } from "../invocations.ts";

export function addressJson(address: InstanceAddress): JsonInput {
  return {
    addr: formatInstance(address),
    module: formatModule(address.module),
    resource: formatLocalResource(address) + formatKey(address.key),
    implied_provider: address.type.replace(/_.*/, ""),
    resource_type: address.type,
    resource_name: address.name,
    resource_key: address.key ?? null,
  };
}

function actionJson(address: ActionAddress): JsonInput {
  return {
    addr: formatAction(address),
    module: formatModule(address.module),
    action: formatAction({ ...address, module: [] }),
    implied_provider: address.type.replace(/_.*/, ""),
    action_type: address.type,
    action_name: address.name,
    action_key: address.key ?? null,
  };
}

export function plannedInvocationJson({ address, trigger }: ActionInvocation): JsonInput {
  return {
    action_addr: actionJson(address),
    action_trigger: trigger ? undefined : {},
    lifecycle_trigger: trigger && {
      triggering_resource: addressJson(trigger.resource),
      triggering_event: triggerEventName(trigger.event),
      action_trigger_block_index: trigger.block,
      actions_list_index: trigger.item,
    },
  };
}

export function invocationHookJson({ stage, address, trigger }: InvocationNews, text: string): JsonInput {
  return {
    action: actionJson(address),
    message: stage === "progress" ? text : undefined,
    error: stage === "errored" ? text : undefined,
    invoke: trigger ? undefined : {},
    lifecycle: trigger && {
      resource: addressJson(trigger.resource),
      trigger_index: trigger.block,
      actions_index: trigger.item,
      trigger_event: triggerEventName(trigger.event),
    },
  };
}
