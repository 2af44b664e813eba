// A plan is shown and applied by other commands than the one that made it, and has to bring its secrets along.

import type { Plan } from "../../engine/plan.ts";
import { displacedTexts } from "../../secrets/displaced.ts";
import { Secrets } from "../../secrets/secrets.ts";
import { markedStateTexts, shownStateTexts } from "../../secrets/state-texts.ts";
import { adoptHints, hintsFor } from "../../secrets/stored.ts";
import { allTexts, markedTexts, shownTexts } from "../../secrets/texts.ts";
import type { State } from "../../state/state.ts";

function* shownPlanTexts({ changes, drift, outputs, invocations = [], priorState }: Plan): Generator<string> {
  for (const { before, after } of [...changes, ...drift, ...outputs]) {
    yield* shownTexts(before);
    yield* shownTexts(after);
  }
  for (const { importing } of changes) if (importing) yield importing.id;
  for (const { config } of invocations) yield* shownTexts(config);
  yield* shownStateTexts(priorState);
}

function checkMessages({ checks }: Plan): string[] {
  return checks.flatMap(({ instances }) => instances.flatMap(({ messages }) => messages));
}

function* markedPlanTexts({ changes, drift, outputs, priorState }: Plan): Generator<string> {
  for (const { before, after } of [...changes, ...drift]) yield* [...markedTexts(before), ...markedTexts(after)];
  for (const { before, after, beforeSensitive, afterSensitive } of outputs) {
    if (beforeSensitive) yield* allTexts(before);
    if (afterSensitive) yield* allTexts(after);
  }
  yield* markedStateTexts(priorState);
}

/** The texts that some object or output loses. */
function departingTexts({ changes, drift, outputs }: Plan): string[] {
  const staying = new Set([...changes, ...outputs].flatMap(({ after }) => [...allTexts(after)]));
  const changing = [...changes, ...drift, ...outputs].filter(({ action }) => action !== "no-op");
  return changing.flatMap(({ before, after }) => {
    const kept = new Set(allTexts(after));
    // A secret that is replaced where it is marked has not ceased to be one, even if a copy of it stays behind.
    const replaced = [...markedTexts(before)].filter((text) => !kept.has(text));
    return [...allTexts(before)].filter((text) => !staying.has(text)).concat(replaced);
  });
}

/** Without hints, only this shows the old value of a secret that no state marks, such as one in a provider's default tags. */
function formerCopies({ changes, drift }: Plan, secrets: Secrets): string[] {
  // Where an object has marks, they say whether its old value was a secret.
  const unmarked = [...changes, ...drift].filter(({ action, after }) => action !== "no-op" && after.deepMarks === 0);
  return unmarked.flatMap(({ before, after }) => [...displacedTexts(before, after, secrets)]);
}

/** The hints travel in the plan's prior state. `stored` is the state that the plan was made from. */
export function leaveHints(plan: Plan, stored: State, secrets: Secrets): void {
  secrets.recall(markedPlanTexts(plan));
  if (secrets.isEmpty && secrets.keys.all().size === 0) {
    plan.priorState.secretHints = undefined;
    return;
  }
  if (!stored.secretHints) secrets.addTexts(formerCopies(plan, secrets));
  // What an earlier run hid stays hidden while the plan removes it. What remains is a secret only if this run says so.
  secrets.addTexts(departingTexts(plan).filter((text) => secrets.occursIn(text)));
  const objects = [...plan.changes, ...plan.drift, ...stored.objects()];
  plan.priorState.secretHints = hintsFor(secrets, shownPlanTexts(plan), objects);
  hintAtMessages(plan, secrets);
}

/** A message is hidden whole only if it has a secret that the plan's values do not give away. */
function hintAtMessages(plan: Plan, secrets: Secrets): void {
  const messages = checkMessages(plan).filter((text) => secrets.occursIn(text));
  if (messages.length === 0) return;
  const later = new Secrets();
  adoptPlan(later, plan);
  const exposed = messages.filter((text) => later.mask(text) !== secrets.mask(text));
  plan.priorState.apply({ kind: "hints", added: hintsFor(secrets, exposed, []) });
}

export function adoptPlan(secrets: Secrets, plan: Plan): void {
  secrets.recall(markedPlanTexts(plan));
  adoptHints(secrets, plan.priorState.secretHints, () => [...shownPlanTexts(plan), ...checkMessages(plan)]);
}
