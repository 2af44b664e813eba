import { displayProviderSource } from "../../addresses/provider-source.ts";
import { prepareVariable } from "../../config/variables.ts";
import { fail, failWithCode } from "../../diagnostics/diagnostic.ts";
import { type ApplyOptions, applyPlan } from "../../engine/applying/apply-plan.ts";
import { stillToReplace } from "../../engine/deferral/progress.ts";
import { Failures } from "../../engine/failures.ts";
import { hasChanges, isComplete, type Plan } from "../../engine/plan.ts";
import { HintingRecorder } from "../../secrets/hinting-recorder.ts";
import { leaveStateHints } from "../../secrets/stored.ts";
import type { StateOutput } from "../../state/state.ts";
import { identical } from "../../values/equality.ts";
import type { Context } from "../context.ts";
import { type Project, withProject, withProjectState } from "../project.ts";
import { fromChoice, initializedBackend, sameBackend } from "../state/backend-config.ts";
import type { OpenState } from "../state/stored-state.ts";
import { currentWorkspace } from "../state/workspace-name.ts";
import { RootVariables } from "../variables.ts";
import { type PlanOptions, planProject, type RunOptions, type SavedPlan } from "./plan.ts";

export interface Applied {
  readonly plan: Plan;
  readonly outputs: ReadonlyMap<string, StateOutput>;
}

interface ApprovalOptions extends PlanOptions, ApplyOptions {
  approve(saved: SavedPlan): Promise<boolean>;
  /** Whether `approve` asks a person about any change. */
  readonly prompts?: boolean;
}

/** Holds the lock from before the first plan until after the last apply. Undefined if a plan was not approved. */
export function planAndApply(context: Context, options: ApprovalOptions): Promise<Applied | undefined> {
  const approveLate = options.approveLate ?? (async () => true);
  return withProject(context, { ...options, unset: "ask" }, (project) =>
    withProjectState(context, project, { ...options, mayApply: true }, async (opened) => {
      // Where there is no lock, another run could clear the journal while a person makes up their mind.
      if (!options.prompts && options.mode !== "refresh-only") opened.expectChanges();
      const earlierRounds: Plan[] = [];
      let { replace } = options;
      for (;;) {
        const saved = await planProject(context, project, opened, { ...options, replace, earlierRounds });
        if (!(await options.approve(saved))) return undefined;
        if (options.prompts && hasChanges(saved.plan)) project.runtime.pool.expire();
        const { plan, outputs } = await applyProject(context, project, opened, saved.plan, { approveLate });
        if (!plan.deferred?.length) {
          return { plan: { ...plan, changes: [...earlierRounds, plan].flatMap(({ changes }) => changes) }, outputs };
        }
        earlierRounds.push(plan);
        replace = stillToReplace(plan);
        // What a provider found when it was configured may have been changed by this round.
        project.runtime.pool.expire();
      }
    }),
  );
}

interface SavedOptions extends RunOptions {
  /** Is called once nothing is left that could refuse the plan. */
  readonly onAccepted?: () => void;
}

/** Applies the configuration and variables that the plan was made with, if nothing has changed under it. */
export async function applySaved(context: Context, saved: SavedPlan, options: SavedOptions = {}): Promise<Applied> {
  const { snapshot, variables: values, backend } = saved;
  const selected = currentWorkspace(context);
  if (selected !== backend.workspace) {
    fail(
      "Saved plan is for another workspace",
      `It was made in "${backend.workspace}", and "${selected}" is selected.`,
    );
  }
  await refuseOtherBackend(context, saved);
  refuseOtherVariables(context, saved, options);
  return withProject(context, { ...options, unset: "ask", snapshot, values }, async (project) => {
    await refuseOtherPackages(project, saved);
    return withProjectState(context, project, { ...options, savedBackend: backend, mayApply: true }, (opened) => {
      if (opened.lineage !== saved.lineage || opened.serial !== saved.serial) {
        failWithCode(
          "stale-plan",
          "Saved plan is stale",
          "The state has changed since this plan was made. Plan again.",
        );
      }
      if (!saved.plan.errored) options.onAccepted?.();
      if (hasChanges(saved.plan) && saved.plan.mode !== "refresh-only") opened.expectChanges();
      return applyProject(context, project, opened, saved.plan);
    });
  });
}

async function applyProject(
  context: Context,
  { runtime, source }: Project,
  opened: OpenState,
  plan: Plan,
  options?: ApplyOptions,
): Promise<Applied> {
  context.lateDeclarations?.throwIfAny();
  const failures = new Failures();
  const applying = applyPlan(runtime, source, plan, new HintingRecorder(opened, runtime.secrets), options);
  await failures.settle([applying]);
  // Providers take a while to exit, and nothing but another round needs them now.
  if (!plan.deferred?.length) context.session.release(runtime.pool);
  if (!failures.any && isComplete(plan) && plan.mode !== "refresh-only") opened.settleUnfinished();
  if (failures.any || !isComplete(plan)) runtime.secrets.presumeForeseen();
  if (!plan.errored) {
    const outcome = { unfinished: opened.unfinished.operations(), hasChanged: hasChanges(plan) };
    leaveStateHints(runtime.secrets, opened.state, outcome);
    await failures.settle([opened.save()]);
  }
  failures.throwIfAny();
  return { plan: await applying, outputs: opened.state.outputs };
}

/** Where one folder serves many states, a plan that was handed to the wrong one must not be applied. */
async function refuseOtherBackend(context: Context, { config, backend }: SavedPlan): Promise<void> {
  if (!context.backendConfig || sameBackend(await initializedBackend(context, config), await fromChoice(backend)))
    return;
  fail("Saved plan is for another state", "It was made with another backendConfig than this workspace has.");
}

function refuseOtherVariables(context: Context, saved: SavedPlan, { variables = [] }: RunOptions): void {
  if (variables.length === 0) return;
  const given = new RootVariables(context, variables);
  const summary = "Mismatch between input and plan variable value";
  const { module } = saved.config;
  for (const [name, now] of module.program?.configure ? given.takeUndeclared(module.variables) : []) {
    const planned = saved.variables.get(name);
    if (!planned || !identical(now, planned)) fail(summary, `The setting ${name} was not this when the plan was made.`);
  }
  for (const [name, value] of saved.variables) {
    const variable = module.variables.get(name);
    const now = variable && given.given(variable);
    if (now && !identical(prepareVariable(variable, now), prepareVariable(variable, { value }))) {
      const detail = `var.${name} had another value when the plan was made. Only an ephemeral variable can differ.`;
      fail(summary, detail, variable.range);
    }
  }
}

async function refuseOtherPackages({ packages }: Project, saved: SavedPlan): Promise<void> {
  for (const { request, checksum } of saved.packages) {
    if (checksum === (await (await packages.resolve(request)).checksum())) continue;
    const name = displayProviderSource(request.source);
    failWithCode(
      "stale-plan",
      "Inconsistent dependency lock file",
      `The provider ${name} is not the one that this plan was made with. Plan again.`,
    );
  }
}
