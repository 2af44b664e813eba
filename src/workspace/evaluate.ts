import { fail } from "../diagnostics/diagnostic.ts";
import { StateHost } from "../engine/state-host.ts";
import type { Expression } from "../hcl/ast.ts";
import { unknownValue, type Value } from "../values/value.ts";
import type { Context } from "./context.ts";
import type { RunOptions } from "./plans/plan.ts";
import { openProject, withProjectState } from "./project.ts";
import { learnSecrets } from "./state/learn-secrets.ts";

/** Evaluates expressions in the root module, with resources as the state has them. */
export interface Evaluator {
  evaluate(expression: Expression): Promise<Value>;
}

export async function openEvaluator(context: Context, options: RunOptions = {}): Promise<Evaluator> {
  const project = await openProject(context, { ...options, unset: "unknown" });
  const start =
    project.source.open?.bind(project.source) ??
    fail(
      "Unsupported command",
      "The console cannot refer to what a Pulumi program declares. Use tufa output or tufa state show.",
    );
  const stored = await withProjectState(context, project, { ...options, isRun: false }, (opened) => opened);
  await learnSecrets(context, stored, options);
  return {
    async evaluate(expression) {
      const host = new StateHost(project.runtime, stored.state);
      const work = start(host).evaluate(expression);
      const value = await host.failures.guard(work).catch(() => unknownValue());
      host.failures.throwIfAny();
      return value;
    },
  };
}
