import type { ApproveLate } from "../engine/applying/approval.ts";
import type { ResourceChange } from "../engine/plan.ts";
import type { Question } from "../workspace/context.ts";
import type { RunView } from "./run-view.ts";

/** Asks about the changes that an apply meets and its plan did not show. Those that come during a question share the next. */
export function askAboutLateChanges(view: RunView, confirm: (question: Question) => Promise<boolean>): ApproveLate {
  const waiting: ResourceChange[] = [];
  let answer = Promise.resolve(true);
  const ask = (): Promise<boolean> => {
    view.lateChanges(waiting.splice(0));
    const description =
      "They depend on values that were not known while planning.\nOnly 'yes' will be accepted to approve.";
    return confirm({ title: "Do you want to perform these actions too?", description });
  };
  return (change) => {
    // After a no, the apply is ending, and nothing more is asked.
    if (waiting.push(change) === 1) answer = answer.then((wasApproved) => wasApproved && ask());
    return answer;
  };
}
