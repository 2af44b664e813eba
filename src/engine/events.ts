import type { ActionAddress, InvocationTrigger } from "../addresses/action.ts";
import type { ObjectId } from "../state/state.ts";

/** The attribute by which people know an object, such as its `id`. Never a sensitive one. */
export interface Label {
  readonly key: string;
  readonly value: string;
}

export const LABEL_KEYS: readonly string[] = ["id", "name"];

export type StepKind =
  "refresh" | "import" | "read" | "create" | "update" | "delete" | "forget" | "open" | "renew" | "close";

interface StepEvent extends ObjectId {
  readonly step: StepKind;
  readonly label?: Label;
}

interface ProvisionEvent extends ObjectId {
  readonly provisioner: string;
}

/** Which run of an action a message is about. */
export interface InvocationNews {
  readonly stage: "start" | "progress" | "complete" | "errored";
  readonly address: ActionAddress;
  readonly trigger?: InvocationTrigger;
}

export type EngineEvent =
  /** A line that a program or one of its providers has for the user. */
  | { readonly type: "message"; readonly text: string; readonly invocation?: InvocationNews }
  /** A plan is about to refresh at most this many objects. */
  | { readonly type: "plan-start"; readonly steps: number }
  /** An apply is about to run this many create, update, delete, forget and read steps. */
  | { readonly type: "apply-start"; readonly steps: number }
  | (StepEvent & { readonly type: "step-start" })
  /** Sent only once the result is durable. */
  | (StepEvent & { readonly type: "step-complete"; readonly milliseconds: number })
  | (StepEvent & { readonly type: "step-failed"; readonly milliseconds: number })
  | (ProvisionEvent & { readonly type: "provision-start" | "provision-complete" | "provision-failed" })
  | (ProvisionEvent & { readonly type: "provision-output"; readonly line: string });

export type Emit = (event: EngineEvent) => void;
