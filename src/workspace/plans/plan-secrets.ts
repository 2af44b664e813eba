// A plan is shown and applied by other commands than the one that made it, and has to bring its secrets along.

import type { Plan } from "../../engine/plan.ts";
import type { Secrets } from "../../secrets/secrets.ts";
import { adoptHints, hintsFor, markedStateTexts, stateTexts } from "../../secrets/stored.ts";
import { allTexts, markedTexts, textsAndKeys } from "../../secrets/texts.ts";

function* planTexts({ changes, drift, outputs, priorState }: Plan): Generator<string> {
  for (const { before, after } of [...changes, ...drift, ...outputs]) {
    yield* textsAndKeys(before);
    yield* textsAndKeys(after);
  }
  for (const { importing } of changes) if (importing) yield importing.id;
  yield* stateTexts(priorState);
}

function* markedPlanTexts({ changes, drift, outputs, priorState }: Plan): Generator<string> {
  for (const { before, after } of [...changes, ...drift]) yield* [...markedTexts(before), ...markedTexts(after)];
  for (const { before, after, beforeSensitive, afterSensitive } of outputs) {
    if (beforeSensitive) yield* allTexts(before);
    if (afterSensitive) yield* allTexts(after);
  }
  yield* markedStateTexts(priorState);
}

function departingTexts({ changes, drift, outputs }: Plan): string[] {
  const staying = new Set([...changes, ...outputs].flatMap(({ after }) => [...allTexts(after)]));
  const changing = [...changes, ...drift, ...outputs].filter(({ action }) => action !== "no-op");
  return changing.flatMap(({ before }) => [...allTexts(before)]).filter((text) => !staying.has(text));
}

/** The hints travel in the plan's prior state. */
export function leaveHints(plan: Plan, secrets: Secrets): void {
  const marked = [...markedPlanTexts(plan)];
  secrets.recall(marked);
  // What an earlier run hid stays hidden while the plan removes it. What remains is a secret only if this run says so.
  if (!secrets.isEmpty) secrets.addTexts(departingTexts(plan).filter((text) => secrets.occursIn(text)));
  plan.priorState.secretHints = hintsFor(secrets, planTexts(plan), marked);
}

export function adoptPlan(secrets: Secrets, plan: Plan): void {
  secrets.recall(markedPlanTexts(plan));
  adoptHints(secrets, plan.priorState.secretHints, () => planTexts(plan));
}
