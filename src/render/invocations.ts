// The actions of providers in a plan, as text and as JSON.

import { formatAction, type InvocationTrigger, type TriggerEvent } from "../addresses/action.ts";
import { formatInstance } from "../addresses/resource.ts";
import type { ActionInvocation } from "../engine/provider-actions.ts";
import type { JsonInput } from "../values/json-text.ts";
import { unmarkDeep } from "../values/marks.ts";
import { children } from "../values/value.ts";
import type { ListingLayout } from "./diff/print.ts";
import { sensitiveMask, unknownMask, valueJson } from "./json/value.ts";
import { renderValue } from "./value.ts";

const MOMENTS = {
  before_create: ["before", "created", "BeforeCreate"],
  after_create: ["after", "created", "AfterCreate"],
  before_update: ["before", "updated", "BeforeUpdate"],
  after_update: ["after", "updated", "AfterUpdate"],
} as const;

/** As JSON spells it. */
export function triggerEventName(event: TriggerEvent): string {
  return MOMENTS[event][2];
}

export function describeInvocation({ address, trigger }: ActionInvocation): string {
  const subject = `${formatAction(address)} will be invoked`;
  if (!trigger) return subject;
  const [when, change] = MOMENTS[trigger.event];
  return `${subject} ${when} ${formatInstance(trigger.resource)} is ${change}`;
}

export function renderInvocation(invocation: ActionInvocation, { style, showSensitive }: ListingLayout): string {
  const { address, config } = invocation;
  const indent = " ".repeat(12);
  const given = [...children(showSensitive ? unmarkDeep(config) : config)].filter(([, value]) => value.kind !== "null");
  const width = Math.max(0, ...given.map(([name]) => String(name).length));
  return [
    style.bold(`  # ${describeInvocation(invocation)}`),
    `    action "${address.type}" "${address.name}" {`,
    "        config {",
    ...given.map(([name, value]) => `${indent}${String(name).padEnd(width)} = ${renderValue(value, indent)}`),
    "        }",
    "    }",
  ].join("\n");
}

/** An element of `action_invocations`, with the fields that Terraform gives it. */
export function invocationJson({ address, providerSource, config, trigger }: ActionInvocation): JsonInput {
  return {
    address: formatAction(address),
    type: address.type,
    name: address.name,
    config_values: valueJson(config),
    config_sensitive: sensitiveMask(config),
    config_unknown: unknownMask(config),
    provider_name: providerSource,
    lifecycle_action_trigger: trigger && triggerJson(trigger),
    invoke_action_trigger: trigger ? undefined : {},
  };
}

function triggerJson({ resource, event, block, item }: InvocationTrigger): JsonInput {
  return {
    triggering_resource_address: formatInstance(resource),
    action_trigger_event: triggerEventName(event),
    action_trigger_block_index: block,
    actions_list_index: item,
  };
}
