// What to hide in a state. Its marks and hints say so, but another tool leaves no hints. Then the configuration is
// surveyed, as far as it can be. That reports nothing, asks nothing and does not fail.
import type { ModuleConfig } from "../../config/declarations.ts";
import { firstProgram } from "../../config/program.ts";
import { ignoreFailure, unlessFailing } from "../../diagnostics/causes.ts";
import type { Secrets } from "../../secrets/secrets.ts";
import { adoptState, copiableKeys, mayHoldCopies, presumeKeys } from "../../secrets/stored.ts";
import type { State } from "../../state/state.ts";
import { type LoadOptions, loadRoot } from "../config.ts";
import type { Context } from "../context.ts";
import type { Project } from "../project.ts";
import { RootVariables } from "../variables.ts";

/** Releases before this may not mark in state what a schema calls sensitive. */
const MARKS_FROM_SCHEMAS = "1.11";
/** A command that otherwise needs no other state waits no longer than this for all of them. */
const REMOTE_STATE_MS = 3000;

export interface SecretsOptions extends Pick<LoadOptions, "variables"> {
  /** The result is for a program, which gets every value as it is. */
  readonly isVerbatim?: boolean;
}

export interface WrittenState {
  readonly state: State;
  /** The `terraform_version` of its snapshot. */
  readonly writerVersion?: string;
}

/** For a command that does not otherwise evaluate the configuration. */
export async function learnSecrets(given: Context, written: WrittenState, options: SecretsOptions): Promise<void> {
  const { state } = written;
  const { session } = given;
  adoptState(session.secrets, state);
  if (state.secretHints || options.isVerbatim || session.secrets.areAskedFor) return;
  const context = { ...given, report: () => undefined, ask: undefined, onStateWait: undefined, triesOnce: true };
  const loading = { variables: options.variables, unset: "unknown", anyVersion: true } as const;
  try {
    const { module } = await loadRoot(context, loading);
    noteVariables(context, module, loading);
    if (!module.program && isWorthSurveying(session.secrets, module, written)) {
      const project = await (await import("../project.ts")).openProject(context, loading);
      await survey(project, state, Date.now() + REMOTE_STATE_MS);
      session.release(project.runtime.pool);
    }
  } catch (cause) {
    ignoreFailure(cause);
  }
  presumeKeys(session.secrets, state);
}

/** The same for a command that shows nothing of the state but addresses. */
export async function learnSecretKeys(context: Context, written: WrittenState, options: SecretsOptions): Promise<void> {
  const { state } = written;
  if (!state.secretHints && copiableKeys(state).length > 0) await learnSecrets(context, written, options);
}

/** For a run. One that evaluates everything finds today's secrets by itself, but not what became of earlier ones. */
export async function learnRunSecrets(
  project: Project,
  written: WrittenState,
  { evaluatesAll }: { readonly evaluatesAll: boolean },
): Promise<void> {
  const { state } = written;
  const { secrets } = project.runtime;
  if (!evaluatesAll) adoptState(secrets, state);
  if (state.secretHints) return;
  const { module } = project.config.root;
  if (evaluatesAll ? mayHoldCopies(secrets, state) : isWorthSurveying(secrets, module, written)) {
    await survey(project, state).catch(ignoreFailure);
  }
  presumeKeys(secrets, state);
}

/** Programs are not run for this, since they can do anything. */
async function survey({ config, runtime, source }: Project, state: State, deadline?: number): Promise<void> {
  if (firstProgram(config.root)) return;
  const { surveySecrets } = await import("../../engine/secrets-survey.ts");
  await surveySecrets(runtime, source, state, deadline);
}

function noteVariables(context: Context, module: ModuleConfig, { variables = [] }: LoadOptions): void {
  const given = new RootVariables(context, variables);
  for (const variable of module.variables.values()) {
    if (!variable.sensitive && !variable.ephemeral) continue;
    const value = unlessFailing(() => given.given(variable))?.value ?? variable.default;
    if (value) context.session.secrets.add(value);
  }
}

/** A secret leaves a mark somewhere in the state, unless it went only to a provider's configuration. */
function isWorthSurveying(secrets: Secrets, module: ModuleConfig, { state, writerVersion }: WrittenState): boolean {
  if (writerVersion && writerVersion.localeCompare(MARKS_FROM_SCHEMAS, "en", { numeric: true }) < 0) return true;
  const behindProviders = [...module.providers.values(), ...module.locals.values(), ...module.variables.values()];
  const files = new Set(behindProviders.map(({ range }) => range.file));
  return [...files].some(({ text }) => text.includes("sensitive")) || mayHoldCopies(secrets, state);
}
