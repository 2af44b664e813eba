import type { ActionAddress } from "../../addresses/action.ts";
import type { InstanceAddress } from "../../addresses/resource.ts";
import type { ModuleNode } from "../../config/module-node.ts";
import type { ConfigSnapshot } from "../../config/snapshot.ts";
import { type Diagnostic, fail, type Report, TufaError, warning } from "../../diagnostics/diagnostic.ts";
import { requireProgress } from "../../engine/deferral/progress.ts";
import { planInvocation } from "../../engine/direct-invocation.ts";
import { type Plan, type PlanMode, type Selection, summarize } from "../../engine/plan.ts";
import { makePlan } from "../../engine/planning/make-plan.ts";
import { EVERYTHING, isPartial } from "../../engine/selection.ts";
import { validateSource } from "../../engine/validate.ts";
import type { PackageChecksum } from "../../providers/pool.ts";
import type { ConfigSchemas } from "../../render/json/configuration.ts";
import type { SecretKeys } from "../../secrets/keys.ts";
import type { Value } from "../../values/value.ts";
import type { LoadedConfig } from "../config.ts";
import type { Context } from "../context.ts";
import { type Project, type ProjectOptions, withProject, withProjectState } from "../project.ts";
import { addObjectSchemas, configSchemas } from "../provider-schemas.ts";
import { learnRunSecrets } from "../state/learn-secrets.ts";
import type { BackendChoice, OpenState, StateOptions } from "../state/stored-state.ts";
import { planDiagnostics, TARGETING } from "./plan-diagnostics.ts";
import { leaveHints } from "./plan-secrets.ts";

export type RunOptions = Pick<ProjectOptions, "variables" | "parallelism" | "deprecation" | "onEvent"> &
  Pick<StateOptions, "lock" | "statePath" | "stateOutPath" | "backupPath">;

export interface PlanOptions extends RunOptions {
  readonly mode?: PlanMode;
  readonly selection?: Selection;
  readonly replace?: readonly InstanceAddress[];
  readonly refresh?: boolean;
  /** Saves time where the plan will be neither saved nor summarised. */
  readonly skipsCauses?: boolean;
  readonly minimalRefresh?: boolean;
  readonly allowDeferral?: boolean;
  /** The plans that this run has applied already. */
  readonly earlierRounds?: readonly Plan[];
  /** Plans only to run this action, or every instance of it. */
  readonly invoke?: ActionAddress;
  /** Only warns if the folder has no configuration. */
  readonly allowEmpty?: boolean;
  /** A new file for the configuration of imports that have none. */
  readonly generateConfigOut?: string;
  /** A new file for the moves that the plan suggests. */
  readonly generateMovesOut?: string;
}

/** A plan, with all that it takes to show it or to apply it later. */
export interface SavedPlan {
  readonly plan: Plan;
  readonly config: ModuleNode;
  readonly snapshot: ConfigSnapshot;
  readonly schemas: ConfigSchemas;
  /** Every root variable that is not ephemeral, as given or by default. */
  readonly variables: ReadonlyMap<string, Value>;
  readonly backend: BackendChoice;
  /** Of the stored state that the plan starts from. */
  readonly lineage: string;
  readonly serial: number;
  readonly packages: readonly PackageChecksum[];
}

/** Planning failed after it had begun. What was planned until then helps to see why. */
export class PlanFailure extends TufaError {
  constructor(
    errors: readonly Diagnostic[],
    readonly saved: SavedPlan,
  ) {
    super(errors);
  }
}

/** The plan holds the warnings and errors that making it gave. */
export async function plan(context: Context, options: PlanOptions = {}): Promise<SavedPlan> {
  const warnings: Diagnostic[] = [];
  const report: Report = (diagnostic) => {
    warnings.push(diagnostic);
    context.report(diagnostic);
  };
  const withDiagnostics = (saved: SavedPlan, errors: readonly Diagnostic[] = []): SavedPlan => {
    const diagnostics = planDiagnostics([...errors, ...warnings], context.session.secrets);
    return { ...saved, plan: { ...saved.plan, diagnostics } };
  };
  try {
    return withDiagnostics(await planAndGenerate({ ...context, report }, options));
  } catch (cause) {
    if (!(cause instanceof PlanFailure)) throw cause;
    throw new PlanFailure(cause.diagnostics, withDiagnostics(cause.saved, cause.diagnostics));
  }
}

async function planAndGenerate(context: Context, options: PlanOptions): Promise<SavedPlan> {
  const { generateConfigOut } = options;
  const generation = generateConfigOut
    ? (await import("./generate-config.ts")).generation(context, generateConfigOut)
    : undefined;
  try {
    const saved = await withProject(context, { ...options, unset: "ask", ...generation?.generators }, (project) =>
      withProjectState(context, project, options, (opened) => planProject(context, project, opened, options)),
    );
    generation?.write(saved.plan);
    return saved;
  } catch (cause) {
    if (!(cause instanceof PlanFailure) || !generation) throw cause;
    throw new PlanFailure(generation.write(cause.saved.plan, cause.diagnostics), cause.saved);
  }
}

export async function planProject(
  context: Context,
  project: Project,
  opened: OpenState,
  options: PlanOptions,
): Promise<SavedPlan> {
  const { mode = "normal", refresh = true, minimalRefresh } = options;
  const { runtime, source, config, packages } = project;
  const { selection, replace } = withRealKeys(options, runtime.secrets.keys);
  if (config.root.module.files.length === 0 && mode !== "destroy") {
    const [summary, problem] = ["No configuration files", "This folder has no .tf file and no program."];
    if (!options.allowEmpty) fail(summary, `${problem} To destroy what the state holds, run tufa destroy.`);
    runtime.report(warning(summary, problem));
  }
  if (replace.length > 0 && mode !== "normal") fail("Unsupported plan mode", "-replace works only in a normal plan.");
  if (options.allowDeferral && mode !== "normal")
    fail("Unsupported plan mode", "-allow-deferral works only in a normal plan.");
  if (minimalRefresh && (!refresh || mode === "refresh-only")) {
    fail("Conflicting refresh options", "-minimal-refresh cannot be combined with -refresh=false or -refresh-only.");
  }
  if (isPartial(selection)) {
    const detail = "With -target or -exclude, the plan may leave out changes that the configuration asks for.";
    runtime.report(warning(TARGETING, detail));
  } else project.warm({ aliases: true });

  // Planning checks all that a program declares, and running it once more beforehand would add nothing.
  if (!config.root.module.program) await validateSource(runtime, source);
  const evaluatesAll = !isPartial(selection) && mode !== "destroy" && !options.invoke;
  await learnRunSecrets(project, opened, { evaluatesAll });
  const { allowDeferral, skipsCauses } = options;
  const request = { mode, selection, replace, refresh, minimalRefresh, allowDeferral, skipsCauses };
  const result = options.invoke
    ? await planInvocation(runtime, source, opened.state, options.invoke, refresh)
    : await makePlan(runtime, source, opened.state, request);
  if (!evaluatesAll || result.errors.length > 0) runtime.secrets.presumeForeseen();
  if (result.errors.length === 0) requireProgress(result.plan, options.earlierRounds ?? []);
  const { add, destroy } = summarize(result.plan.changes);
  if (options.generateMovesOut || (add > 0 && destroy > 0)) {
    const { reportMoves } = await import("./generate-moves.ts");
    await reportMoves(context, project, { state: opened.state, request, result }, options.generateMovesOut);
  }
  // A partial or failed plan leaves objects untouched, and its prior state must still be shown. The plan itself does
  // not need their providers, so one that is missing is reported only then.
  await addObjectSchemas(result.plan.schemas, result.plan.priorState, packages).catch(() => undefined);
  leaveHints(result.plan, opened.state, runtime.secrets);
  const saved: SavedPlan = {
    plan: result.plan,
    config: config.root,
    snapshot: config.snapshot,
    schemas: await configSchemas(config.root, (path, provider) =>
      runtime.pool.schema({ source: provider, version: packages.versionFor(path, provider) }),
    ),
    variables: new Map([...(config.settings ?? []), ...storableVariables(config)]),
    backend: opened.backend,
    lineage: opened.lineage,
    serial: opened.serial,
    packages: await runtime.pool.checksums(),
  };
  if (result.errors.length > 0) throw new PlanFailure(result.errors, saved);
  return saved;
}

function withRealKeys(
  { selection = EVERYTHING, replace = [] }: PlanOptions,
  keys: SecretKeys,
): Required<Pick<PlanOptions, "selection" | "replace">> {
  const targets = selection.targets.map((target) => keys.resolve(target));
  const excludes = selection.excludes.map((target) => keys.resolve(target));
  return { selection: { ...selection, targets, excludes }, replace: replace.map((address) => keys.resolve(address)) };
}

/** Defaults are kept too, so that a variable file that appears later cannot change what is applied. */
function storableVariables({ root, variables }: LoadedConfig): Map<string, Value> {
  const declared = [...root.module.variables.values()].filter((variable) => !variable.ephemeral);
  return new Map(
    declared.flatMap((variable) => {
      const value = variables.get(variable.name)?.value ?? variable.default;
      return value ? [[variable.name, value] as const] : [];
    }),
  );
}
