import { fail } from "../diagnostics/diagnostic.ts";
import { parseTarget } from "./parse.ts";
import {
  formatKey,
  formatModule,
  type InstanceAddress,
  type InstanceKey,
  type ModulePath,
  withinModule,
} from "./resource.ts";

/** One instance of an `action` block. */
export interface ActionAddress {
  readonly module: ModulePath;
  readonly type: string;
  readonly name: string;
  readonly key?: InstanceKey;
}

export const TRIGGER_EVENTS = ["before_create", "after_create", "before_update", "after_update"] as const;
export type TriggerEvent = (typeof TRIGGER_EVENTS)[number];

export function isBefore(event: TriggerEvent): boolean {
  return event.startsWith("before_");
}

export interface InvocationTrigger {
  readonly resource: InstanceAddress;
  readonly event: TriggerEvent;
  /** The position of the `action_trigger` block, and of the action in its list. */
  readonly block: number;
  readonly item: number;
}

/** `module.a.action.aws_lambda_invoke.warm["x"]` */
export function formatAction({ module, type, name, key }: ActionAddress): string {
  return withinModule(formatModule(module), `action.${type}.${name}${formatKey(key)}`);
}

/** But for the word `action`, it is spelt like a resource's address. */
export function parseAction(text: string): ActionAddress {
  const [, inModule = "", local] =
    /^((?:module\.[^.[]+(?:\[(?:\d+|"(?:[^"\\]|\\.)*")\])?\.)*)action\.(.+)$/.exec(text) ?? [];
  const target = local === undefined ? undefined : parseTarget(inModule + local);
  if (target?.resource?.mode !== "managed") {
    fail(
      "Invalid action address",
      `${JSON.stringify(text)} does not have the form action.TYPE.NAME, with an optional [KEY].`,
    );
  }
  const { type, name, key } = target.resource;
  return { module: target.module, type, name, key };
}
