// What each call of the library does: plain data in, the command line's use case, plain data out.

import path from "node:path";
import { parseInstance, parseTarget } from "../addresses/parse.ts";
import { parseInstancePattern, parsePattern } from "../addresses/pattern.ts";
import { formatInstance } from "../addresses/resource.ts";
import { DEFAULT_WORKSPACE } from "../backends/backend.ts";
import { fail, failWithCode } from "../diagnostics/diagnostic.ts";
import { summarize } from "../engine/plan.ts";
import { withCacheLock } from "../install/providers/cache-lock.ts";
import { concealPlan } from "../render/conceal.ts";
import { renderPlan } from "../render/plan.ts";
import { schemaOf } from "../render/stored-objects.ts";
import { createStyle } from "../render/style.ts";
import { decodeObject } from "../state/decode.ts";
import { isEmpty, type StateOutput } from "../state/state.ts";
import { fromPlain, type PlainObject, toPlain } from "../values/plain.ts";
import type { Value } from "../values/value.ts";
import { loadRoot } from "../workspace/config.ts";
import { type Context, dataDir } from "../workspace/context.ts";
import { type Applied, applySaved, planAndApply } from "../workspace/plans/apply.ts";
import { importObject } from "../workspace/plans/import.ts";
import { type PlanOptions, plan, type RunOptions, type SavedPlan } from "../workspace/plans/plan.ts";
import { readPlanFile, withConfig, writePlanFile } from "../workspace/plans/plan-file.ts";
import { parsePlan } from "../workspace/plans/plan-format.ts";
import { inspectObject } from "../workspace/state/inspect.ts";
import { removeFromState, setTainted } from "../workspace/state/state-edits.ts";
import { moveInState } from "../workspace/state/state-move.ts";
import { listInstances, useState } from "../workspace/state/state-queries.ts";
import { forceUnlock, pullState, pushState } from "../workspace/state/state-transfer.ts";
import { currentWorkspace } from "../workspace/state/workspace-name.ts";
import { deleteWorkspace, listWorkspaces } from "../workspace/state/workspaces.ts";
import { planData } from "./plan-data.ts";
import type { ApplyResult, WorkspacePlanOptions } from "./types.ts";

/** What every operation is given. */
export interface CallScope {
  readonly context: Context;
  readonly reading: Pick<RunOptions, "variables">;
  /** The options of a use case that takes the lock, under the name that others see in it. */
  writing(operation: string): RunOptions;
  /** Tells the caller that an apply is going ahead. */
  onAccepted(): void;
}

type Selecting = Pick<
  WorkspacePlanOptions,
  "mode" | "target" | "exclude" | "replace" | "refresh" | "minimalRefresh" | "allowDeferral"
>;
type Stored = { readonly stored: string };
type Addressed = { readonly address: string };

const table = {
  async init({ context, reading }: CallScope, input: { upgrade?: boolean; backend?: boolean }) {
    const { init } = await import("../workspace/install/init.ts");
    // Workspaces that share a folder would otherwise install over each other.
    await withCacheLock(path.join(dataDir(context), "init"), context.signal, () =>
      init(context, { ...reading, ...input }),
    );
  },

  async plan(scope: CallScope, input: Selecting) {
    if (input.mode === "destroy") await requireState(scope);
    return planData(await plan(scope.context, { ...scope.writing("OperationTypePlan"), ...selecting(input) }));
  },

  async loadPlan({ context, reading }: CallScope, { file }: { file: string }) {
    const saved = await readPlanFile(context, file, reading);
    return { data: planData(saved), variables: plainObject(saved.variables) };
  },

  async savePlan(scope: CallScope, input: Stored & { file: string }) {
    await writePlanFile(scope.context, input.file, await restore(scope, input));
  },

  async planText(scope: CallScope, input: Stored & { asMarkdown: boolean }) {
    const { secrets } = scope.context.session;
    const scrub = (text: string): string => secrets.scrub(text);
    const { plan, config } = await restore(scope, input);
    const concealed = concealPlan(plan, secrets);
    if (!input.asMarkdown) return scrub(renderPlan(concealed, createStyle(false), {}, config?.module.dialect));
    return (await import("../render/review/markdown.ts")).renderMarkdown(concealed, scrub);
  },

  async apply(scope: CallScope, input: Stored) {
    const { context, writing, onAccepted } = scope;
    return resultOf(
      await applySaved(context, await restore(scope, input), { ...writing("OperationTypeApply"), onAccepted }),
    );
  },

  async destroy(scope: CallScope, { hasVariables, ...input }: Selecting & { hasVariables: boolean }) {
    if (!hasVariables) await refuseDefaults(scope);
    await requireState(scope);
    const options = { ...scope.writing("OperationTypeApply"), ...selecting({ ...input, mode: "destroy" }) };
    const applied = await planAndApply(scope.context, { ...options, approve: async () => true });
    return applied ? resultOf(applied) : fail("Destroy cancelled", "The plan was not approved.");
  },

  async simulate({ context, reading }: CallScope, input: { mocks: PlainObject; overrides: PlainObject }) {
    const { simulate } = await import("../testing/simulate.ts");
    const options = { ...reading, mocks: valuesOf(input.mocks), overrides: valuesOf(input.overrides) };
    const { outputs, resources } = await simulate(context, options);
    return { outputs: plainObject(outputs), resources: plainObject(resources) };
  },

  outputs: ({ context, reading }: CallScope, _: object) =>
    useState(context, reading, ({ state }) => plainOutputs(state.outputs)),

  import: ({ context, writing }: CallScope, { address, id }: Addressed & { id: string }) =>
    importObject(context, parseInstance(address), id, writing("import")),

  listState: ({ context, reading }: CallScope, _: object) =>
    useState(context, reading, ({ state }) => listInstances(state, []).map(formatInstance)),

  async getObject({ context, reading }: CallScope, { address }: Addressed) {
    const { object, schemas } = await inspectObject(context, parseInstance(address), { ...reading, isVerbatim: true });
    return toPlain(decodeObject(object, schemaOf(object, schemas)));
  },

  async move({ context, writing }: CallScope, { from, to }: { from: string; to: string }) {
    await moveInState(context, parseTarget(from), parseTarget(to), writing("state-mv"));
  },

  async remove({ context, writing }: CallScope, { address }: Addressed) {
    return (await removeFromState(context, [parsePattern(address)], writing("state-rm"))).map(formatInstance);
  },

  async taint({ context, writing }: CallScope, { address, tainted }: Addressed & { tainted: boolean }) {
    await setTainted(context, parseInstancePattern(address), { ...writing(tainted ? "taint" : "untaint"), tainted });
  },

  pull: async ({ context, reading }: CallScope, _: object) => pullState(context, await loadRoot(context, reading)),

  async push({ context, reading, writing }: CallScope, { text, force }: { text: string; force?: boolean }) {
    const given = { name: "The given state", data: Buffer.from(text) };
    await pushState(context, await loadRoot(context, reading), given, { ...writing("state-push"), force });
  },

  listWorkspaces: async ({ context, reading }: CallScope, _: object) =>
    listWorkspaces(context, await loadRoot(context, reading)),

  async deleteWorkspace({ context, reading, writing }: CallScope, { name, force }: { name: string; force?: boolean }) {
    // The command line refuses to delete the selected workspace, but this one's own name selects nothing for later.
    const unnamed = { ...context, workspaceName: context.workspaceName && DEFAULT_WORKSPACE };
    await deleteWorkspace(unnamed, await loadRoot(context, reading), name, { ...writing("workspace-delete"), force });
  },

  async forceUnlock({ context, reading }: CallScope, { id }: { id: string }) {
    await forceUnlock(context, await loadRoot(context, reading), id, true);
  },
};

export type OperationName = keyof typeof table;
export type InputOf<Name extends OperationName> = Parameters<(typeof table)[Name]>[1];
export type ResultOf<Name extends OperationName> = Awaited<ReturnType<(typeof table)[Name]>>;

export const OPERATIONS: {
  readonly [Name in OperationName]: (scope: CallScope, input: InputOf<Name>) => Promise<ResultOf<Name>>;
} = table;

function selecting({ target = [], exclude = [], replace = [], ...rest }: Selecting): PlanOptions {
  if (target.length > 0 && exclude.length > 0) fail("Invalid options", "Give either target or exclude, not both.");
  return {
    ...rest,
    selection: {
      targets: target.map((text) => parsePattern(text)),
      excludes: exclude.map((text) => parsePattern(text)),
    },
    replace: replace.map((text) => parseInstancePattern(text)),
  };
}

function restore({ context, reading }: CallScope, { stored }: Stored): Promise<SavedPlan> {
  return withConfig(context, parsePlan(Buffer.from(stored), "the plan"), reading);
}

/** A default may point a provider at somebody else's account, where the same names mean other objects. */
async function refuseDefaults({ context }: CallScope): Promise<void> {
  const names = [...(await loadRoot(context, { unset: "unknown" })).module.variables.keys()];
  if (names.length === 0) return;
  const detail =
    `This workspace has applied nothing, so it does not know the values of: ${names.join(", ")}. ` +
    "Give destroy the variables that the objects were made with, or variables: {} for the defaults.";
  fail("Destroy needs variables", detail);
}

/** A misspelt name would find nothing to destroy, and the caller would take the real objects for gone. */
async function requireState({ context, reading }: CallScope): Promise<void> {
  const name = currentWorkspace(context);
  if (name === DEFAULT_WORKSPACE && !context.backendConfig) return;
  await useState(context, reading, ({ exists, state, location }) => {
    if (exists || !isEmpty(state)) return;
    failWithCode("no-state", "No state to destroy", `Nothing is stored for the workspace "${name}", at ${location}.`);
  });
}

function valuesOf(data: PlainObject): Map<string, Value> {
  return new Map(Object.entries(data).map(([name, plain]) => [name, fromPlain(plain)]));
}

function plainObject(values: ReadonlyMap<string, Value>): PlainObject {
  return Object.fromEntries([...values].map(([name, value]) => [name, toPlain(value)]));
}

function plainOutputs(outputs: ReadonlyMap<string, StateOutput>): PlainObject {
  return Object.fromEntries([...outputs].map(([name, { value }]) => [name, toPlain(value)]));
}

function resultOf({ plan: applied, outputs }: Applied): ApplyResult {
  return { summary: summarize(applied.changes), complete: !applied.deferred?.length, outputs: plainOutputs(outputs) };
}
