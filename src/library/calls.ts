import { existsSync, realpathSync } from "node:fs";
import path from "node:path";
import { fail, failWithCode, messageOf, TufaError } from "../diagnostics/diagnostic.ts";
import { LateDeclarations } from "../loader/late-declarations.ts";
import type { InputOf, OperationName, ResultOf } from "./operations.ts";
import { plainCopy } from "./options.ts";
import type { CallNotice, CallRequest, Performer } from "./perform.ts";
import type { RunCallOptions, WorkspaceOptions } from "./types.ts";

interface CallHooks {
  /** Those of the plan that the call makes or takes. */
  readonly lateDeclarations?: LateDeclarations;
  onAccepted?(): void;
}

/** The calls of one workspace. */
export class WorkspaceCalls {
  private readonly surroundings: CallRequest["surroundings"];
  private readonly lockTimeout: number | undefined;
  private readonly running = new Map<AbortController, Promise<unknown>>();
  private isClosed = false;

  constructor(
    private readonly performer: Performer,
    { dir, env = process.env, name, module, backendConfig, lockTimeout }: WorkspaceOptions,
  ) {
    this.lockTimeout = lockTimeout;
    this.surroundings = {
      // As on the command line, "../x" starts from where a link leads.
      dir: existsSync(dir) ? realpathSync(dir) : path.resolve(dir),
      originalDir: path.resolve(dir),
      env: { ...env },
      workspaceName: name,
      backendConfig: backendConfig && plainCopy("backendConfig", backendConfig),
      inlineModule: module,
    };
  }

  async make<Name extends OperationName>(
    operation: Name,
    input: InputOf<Name>,
    { signal, onEvent, variables = {}, parallelism }: RunCallOptions,
    { lateDeclarations = new LateDeclarations(), onAccepted }: CallHooks = {},
  ): Promise<ResultOf<Name>> {
    if (this.isClosed) fail("Workspace is closed", "Open it again to use it.");
    if (signal?.aborted) failWithCode("interrupted", "Interrupted", "The signal was aborted before the call began.");
    const { surroundings, lockTimeout } = this;
    const common = { surroundings, lockTimeout, parallelism, wantsEvents: onEvent !== undefined };
    const request = { ...common, operation, input, variables: plainCopy("variables", variables) };
    const notify = (notice: CallNotice): void => {
      try {
        if (notice.type === "apply-accepted") onAccepted?.();
        else onEvent?.(notice);
      } catch (cause) {
        fail("Error in onEvent", messageOf(cause));
      }
    };

    const closing = new AbortController();
    const link = { notify, lateDeclarations, signal: AbortSignal.any([closing.signal, ...(signal ? [signal] : [])]) };
    const calling = lateDeclarations.during(async (): Promise<ResultOf<Name>> => {
      const reply = await this.performer(request, link);
      if ("diagnostics" in reply) throw new TufaError(reply.diagnostics);
      return reply.result;
    });
    this.running.set(closing, calling);
    return await calling.finally(() => this.running.delete(closing));
  }

  async close(): Promise<void> {
    this.isClosed = true;
    for (const closing of this.running.keys()) closing.abort();
    await Promise.allSettled(this.running.values());
  }
}
