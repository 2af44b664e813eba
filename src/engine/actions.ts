import type { Step } from "./events.ts";

/** What each action does to its instance, in order. */
const STEPS = {
  "no-op": [],
  create: ["create"],
  read: ["read"],
  update: ["update"],
  delete: ["delete"],
  forget: ["forget"],
  "delete-then-create": ["delete", "create"],
  "create-then-delete": ["create", "delete"],
  "forget-then-create": ["forget", "create"],
  open: ["open"],
} as const satisfies Record<string, readonly Step[]>;

export type Action = keyof typeof STEPS;
export const ACTIONS = Object.keys(STEPS) as Action[];

export function stepsOf(action: Action): readonly Step[] {
  return STEPS[action];
}

/** Whether the action has any of these steps. */
export function does(action: Action, ...steps: Step[]): boolean {
  return stepsOf(action).some((step) => steps.includes(step));
}

export function isReplace(action: Action): boolean {
  return stepsOf(action).length > 1;
}
