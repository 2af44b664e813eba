import { fail } from "../diagnostics/diagnostic.ts";
import { LateDeclarations } from "../loader/late-declarations.ts";
import type { PlainObject } from "../values/plain.ts";
import { WorkspaceCalls } from "./calls.ts";
import type { InputOf, OperationName, ResultOf } from "./operations.ts";
import { type CallName, checkOptions, checkTexts, plainCopy } from "./options.ts";
import { performInOwnProcess } from "./own-process.ts";
import type { Performer } from "./perform.ts";
import type { PlanData } from "./plan-data.ts";
import type { RunCallOptions, Workspace, WorkspaceOptions, WorkspacePlan } from "./types.ts";

/** What the calls that take a plan need of it, besides its data. */
interface PlanOrigin {
  readonly variables: PlainObject;
  readonly lateDeclarations: LateDeclarations;
}

export async function openWorkspace(options: WorkspaceOptions): Promise<Workspace> {
  checkOptions("openWorkspace", options);
  if (options.dir === undefined) fail("Invalid options", "openWorkspace needs dir, the folder that holds the state.");
  // An inline module is a function of the caller's, which no other process can run.
  return workspaceOver(options.module ? (await import("./perform.ts")).perform : performInOwnProcess, options);
}

/** Closures hold all that it knows, so that logging a workspace or a plan shows no environment. @internal */
export function workspaceOver(performer: Performer, options: WorkspaceOptions): Workspace {
  const calls = new WorkspaceCalls(performer, options);
  const plans = new WeakMap<WorkspacePlan, PlanOrigin & { readonly stored: string }>();
  let appliedVariables: PlainObject | undefined;

  function planOf({ stored, json, changes, drift, ...listed }: PlanData, origin: PlanOrigin): WorkspacePlan {
    const { variables } = origin;
    const plan: WorkspacePlan = {
      ...listed,
      // These hold sensitive values, and logging a plan does not call a getter.
      get changes() {
        return changes;
      },
      get drift() {
        return drift;
      },
      toJSON: () => JSON.parse(json),
      toText: () => calls.make("planText", { stored, asMarkdown: false }, { variables }, origin),
      toMarkdown: () => calls.make("planText", { stored, asMarkdown: true }, { variables }, origin),
      async save(file) {
        checkTexts({ file });
        await calls.make("savePlan", { stored, file }, { variables }, origin);
      },
    };
    plans.set(plan, { ...origin, stored });
    return plan;
  }

  /** Checks what the caller gave, and makes the call. */
  async function call<Name extends OperationName>(
    name: CallName,
    given: RunCallOptions,
    operation: Name,
    input: InputOf<Name>,
    texts: Readonly<Record<string, unknown>> = {},
  ): Promise<ResultOf<Name>> {
    checkOptions(name, given);
    checkTexts(texts);
    return calls.make(operation, input, given);
  }

  return {
    init: (given = {}) => call("init", given, "init", { upgrade: given?.upgrade, backend: given?.backend }),

    async plan(given = {}) {
      checkOptions("plan", given);
      const { mode, target, exclude, replace, refresh, minimalRefresh, allowDeferral } = given;
      const input = { mode, target, exclude, replace, refresh, minimalRefresh, allowDeferral };
      const origin = { variables: variablesOf(given), lateDeclarations: new LateDeclarations() };
      return planOf(await calls.make("plan", input, given, origin), origin);
    },

    async loadPlan(file, given = {}) {
      const { data, variables } = await call("loadPlan", given, "loadPlan", { file }, { file });
      return planOf(data, {
        variables: { ...variables, ...variablesOf(given) },
        lateDeclarations: new LateDeclarations(),
      });
    },

    async apply(plan, given = {}) {
      checkOptions("apply", given);
      const made =
        plans.get(plan) ?? fail("Unknown plan", "apply takes a plan that this workspace has made or loaded.");
      const variables = { ...made.variables, ...variablesOf(given) };
      const onAccepted = (): void => {
        appliedVariables = variables;
      };
      const { stored, lateDeclarations } = made;
      return calls.make("apply", { stored }, { ...given, variables }, { lateDeclarations, onAccepted });
    },

    async destroy(given = {}) {
      checkOptions("destroy", given);
      const { target, exclude, refresh, variables = appliedVariables } = given;
      const input = { target, exclude, refresh, hasVariables: variables !== undefined };
      return calls.make("destroy", input, { ...given, variables });
    },

    async simulate(given = {}) {
      checkOptions("simulate", given);
      const { mocks = {}, overrides = {} } = given;
      return calls.make(
        "simulate",
        { mocks: plainCopy("mocks", mocks), overrides: plainCopy("overrides", overrides) },
        given,
      );
    },

    outputs: (given = {}) => call("outputs", given, "outputs", {}),
    import: (address, id, given = {}) => call("import", given, "import", { address, id }, { address, id }),
    state: {
      list: (given = {}) => call("state.list", given, "listState", {}),
      get: (address, given = {}) => call("state.get", given, "getObject", { address }, { address }),
      move: (from, to, given = {}) => call("state.move", given, "move", { from, to }, { from, to }),
      remove: (address, given = {}) => call("state.remove", given, "remove", { address }, { address }),
      taint: (address, given = {}) => call("state.taint", given, "taint", { address, tainted: true }, { address }),
      untaint: (address, given = {}) => call("state.untaint", given, "taint", { address, tainted: false }, { address }),
      pull: (given = {}) => call("state.pull", given, "pull", {}),
      push: (text, given = {}) => call("state.push", given, "push", { text, force: given?.force }, { text }),
    },
    listWorkspaces: (given = {}) => call("listWorkspaces", given, "listWorkspaces", {}),
    deleteWorkspace: (name, given = {}) =>
      call("deleteWorkspace", given, "deleteWorkspace", { name, force: given?.force }, { name }),
    forceUnlock: (id, given = {}) => call("forceUnlock", given, "forceUnlock", { id }, { id }),
    close: () => calls.close(),
  };
}

function variablesOf({ variables = {} }: RunCallOptions): PlainObject {
  return plainCopy("variables", variables);
}
