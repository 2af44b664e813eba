import type { StepKind } from "./events.ts";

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
} as const satisfies Record<string, readonly StepKind[]>;

export type Action = keyof typeof STEPS;
export const ACTIONS = Object.keys(STEPS) as Action[];

export function actionSteps(action: Action): readonly StepKind[] {
  return STEPS[action];
}

/** Whether the action has any of these steps. */
export function does(action: Action, ...steps: StepKind[]): boolean {
  return actionSteps(action).some((step) => steps.includes(step));
}

export function isReplace(action: Action): boolean {
  return actionSteps(action).length > 1;
}
