// The engine as a library. Everything here is public, and is kept working for good.

import { existsSync, realpathSync } from "node:fs";
import path from "node:path";
import { parseInstance, parseTarget } from "../addresses/parse.ts";
import { type Diagnostic, fail, messageOf, TufaError } from "../diagnostics/diagnostic.ts";
import { type PlanSummary, summarize } from "../engine/plan.ts";
import { planJson } from "../render/json/plan.ts";
import type { ModuleDefinition } from "../sources/typescript/define.ts";
import { sharedSignal } from "../support/shared-signal.ts";
import { fromPlain, type Plain, toPlain } from "../values/plain.ts";
import type { Context, Environment } from "./context.ts";
import { publicEvent, type WorkspaceEvent } from "./events.ts";
import { type CallName, checkOptions } from "./options.ts";
import { type Applied, applySaved, planAndApply } from "./plans/apply.ts";
import { type PlanOptions, plan, type SavedPlan } from "./plans/plan.ts";
import { withSession } from "./session.ts";

export interface WorkspaceOptions {
  /** The root module's folder. */
  readonly dir: string;
  /** All the environment that the engine and its providers see. By default, that of the process. */
  readonly env?: Environment;
  /** Which of the folder's states to use. By default, the selected one. */
  readonly name?: string;
  /** The root module, in place of the folder's files. The folder still holds the state and what `init` installs. */
  readonly module?: ModuleDefinition;
}

export interface CallOptions {
  /** Stops gracefully: operations in flight finish and are saved, and the call rejects. */
  readonly signal?: AbortSignal;
  readonly onEvent?: (event: WorkspaceEvent) => void;
  readonly variables?: Readonly<Record<string, unknown>>;
  /** How many provider operations may run at once; 10 by default. */
  readonly parallelism?: number;
}

export interface WorkspacePlanOptions extends CallOptions {
  readonly mode?: "normal" | "destroy" | "refresh-only";
  /** Addresses, as for `-target`, `-exclude` and `-replace`. */
  readonly target?: readonly string[];
  readonly exclude?: readonly string[];
  readonly replace?: readonly string[];
  readonly refresh?: boolean;
}

export interface WorkspacePlan {
  readonly summary: PlanSummary;
  /** The document of `show -json`. It holds sensitive values. */
  toJSON(): Record<string, unknown>;
}

export interface ApplyResult {
  readonly summary: PlanSummary;
  /** Plain values by name, sensitive ones included. */
  readonly outputs: Record<string, Plain>;
}

/** A call rejects with a `TufaError`. */
export interface Workspace {
  init(options?: Omit<CallOptions, "parallelism"> & { readonly upgrade?: boolean }): Promise<void>;
  plan(options?: WorkspacePlanOptions): Promise<WorkspacePlan>;
  /** Refuses a plan whose state has changed since. */
  apply(plan: WorkspacePlan, options?: CallOptions): Promise<ApplyResult>;
  /** Without `variables`, uses those of the last apply. */
  destroy(options?: Omit<WorkspacePlanOptions, "mode" | "replace">): Promise<ApplyResult>;
  /** Stops the calls in progress and waits for them. */
  close(): Promise<void>;
}

export async function openWorkspace(options: WorkspaceOptions): Promise<Workspace> {
  checkOptions("openWorkspace", options);
  const { dir, env = { ...process.env }, name, module } = options;
  if (dir === undefined) fail("Invalid options", "openWorkspace needs dir, the folder that holds the state.");
  // Closures hold all this, so that logging a workspace shows no environment.
  const surroundings = {
    // As on the command line, "../x" starts from where a link leads.
    dir: existsSync(dir) ? realpathSync(dir) : path.resolve(dir),
    originalDir: path.resolve(dir),
    env,
    workspaceName: name,
    inlineModule: module,
  };
  const closing = new AbortController();
  const calls = new Set<Promise<unknown>>();
  const plans = new WeakMap<WorkspacePlan, { saved: SavedPlan; variables: CallOptions["variables"] }>();
  let appliedVariables: CallOptions["variables"];

  async function call<T>(name: CallName, options: CallOptions, work: (context: Context) => Promise<T>): Promise<T> {
    checkOptions(name, options);
    const { signal: own, onEvent } = options;
    if (closing.signal.aborted) fail("Workspace is closed", "Open it again to use it.");
    if (own?.aborted) fail("Interrupted", "The signal was aborted before the call began.");
    const signal = sharedSignal(AbortSignal.any([closing.signal, ...(own ? [own] : [])]));
    const report = (diagnostic: Diagnostic): void => tell(onEvent, { type: "warning", diagnostic });
    const running = withSession((session) => work({ ...surroundings, session, signal, report }));
    calls.add(running);
    return running.catch(rethrowBare).finally(() => calls.delete(running));
  }

  return {
    init(options = {}): Promise<void> {
      return call("init", options, async (context) => {
        const { init } = await import("./install/init.ts");
        await init(context, { upgrade: options.upgrade, variables: engineOptions(options, "init").variables });
      });
    },

    plan(options: WorkspacePlanOptions = {}): Promise<WorkspacePlan> {
      return call("plan", options, async (context) => {
        const saved = await plan(context, engineOptions(options, "OperationTypePlan"));
        const handle: WorkspacePlan = {
          summary: summarize(saved.plan.changes),
          toJSON: () => JSON.parse(planJson({ ...saved, ...saved.schemas })),
        };
        plans.set(handle, { saved, variables: options.variables });
        return handle;
      });
    },

    apply(handle: WorkspacePlan, options: CallOptions = {}): Promise<ApplyResult> {
      return call("apply", options, async (context) => {
        const made = plans.get(handle) ?? fail("Unknown plan", "apply takes a plan that this workspace has made.");
        const variables = { ...made.variables, ...options.variables };
        appliedVariables = variables;
        return resultOf(
          await applySaved(context, made.saved, engineOptions({ ...options, variables }, "OperationTypeApply")),
        );
      });
    },

    destroy(options = {}): Promise<ApplyResult> {
      return call("destroy", options, async (context) => {
        const request = engineOptions(
          { ...options, variables: options.variables ?? appliedVariables, mode: "destroy" },
          "OperationTypeApply",
        );
        const applied = await planAndApply(context, { ...request, approve: async () => true });
        return applied ? resultOf(applied) : fail("Destroy cancelled", "The plan was not approved.");
      });
    },

    async close(): Promise<void> {
      closing.abort();
      await Promise.allSettled(calls);
    },
  };
}

/** Some failures carry more than their diagnostics, such as a whole plan, which is not public. */
function rethrowBare(cause: unknown): never {
  throw cause instanceof TufaError ? new TufaError(cause.diagnostics) : cause;
}

function tell(listener: CallOptions["onEvent"], event: WorkspaceEvent): void {
  try {
    listener?.(event);
  } catch (cause) {
    fail("Error in onEvent", messageOf(cause));
  }
}

function engineOptions(options: WorkspacePlanOptions, operation: string): PlanOptions {
  const { mode, refresh, parallelism, target = [], exclude = [], replace = [], variables = {}, onEvent } = options;
  if (target.length > 0 && exclude.length > 0) fail("Invalid options", "Give either target or exclude, not both.");
  const given = Object.entries(variables).filter(([, value]) => value !== undefined);
  return {
    mode,
    refresh,
    parallelism,
    selection: { targets: target.map((text) => parseTarget(text)), excludes: exclude.map((text) => parseTarget(text)) },
    replace: replace.map((text) => parseInstance(text)),
    variables: given.map(([name, value]) => ({ kind: "value", name, value: fromPlain(value) })),
    lock: { operation, timeout: 0 },
    onEvent(event) {
      const told = onEvent && publicEvent(event);
      if (told) tell(onEvent, told);
    },
  };
}

function resultOf({ plan: applied, outputs }: Applied): ApplyResult {
  const values = [...outputs].map(([name, { value }]) => [name, toPlain(value)] as const);
  return { summary: summarize(applied.changes), outputs: Object.fromEntries(values) };
}
