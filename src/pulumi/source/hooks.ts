import { fail, messageOf, warning } from "../../diagnostics/diagnostic.ts";
import { PLANNING } from "../../engine/purpose.ts";
import type { Host } from "../../engine/source.ts";
import type { Decoded } from "../../providers/rpc/protobuf.ts";
import type { OperationHooks, PluginOperation } from "../provider/options.ts";
import type { HookBinding } from "../provider/record.ts";
import { parseUrn } from "../urn.ts";
import type { Callbacks } from "./callbacks.ts";
import { ERROR_HOOK, type REGISTER_HOOK, RESOURCE_HOOK } from "./messages.ts";

type Hook = Decoded<typeof REGISTER_HOOK.request>;

const MOMENTS = {
  before: { create: "beforeCreate", update: "beforeUpdate", delete: "beforeDelete" },
  after: { create: "afterCreate", update: "afterUpdate", delete: "afterDelete" },
} as const;

export function hasHooks(binding: HookBinding | undefined): binding is HookBinding {
  return Object.values(binding ?? {}).some((names) => names.length > 0);
}

export function hasDeleteHooks(binding: HookBinding | undefined): boolean {
  return Boolean(binding?.beforeDelete?.length || binding?.afterDelete?.length);
}

/** The hooks that one run of a program has registered. */
export class Hooks {
  private readonly hooks = new Map<string, Hook>();
  private readonly errorHooks = new Map<string, Hook>();
  private readonly isPreview: boolean;

  constructor(
    private readonly host: Host,
    private readonly callbacks: Callbacks,
  ) {
    this.isPreview = PLANNING.has(host.purpose);
  }

  /** Whether any can still be called when the program has nothing left to declare. */
  get outlastProgram(): boolean {
    if (this.isPreview) return [...this.hooks.values()].some(({ onDryRun }) => onDryRun);
    return this.hooks.size + this.errorHooks.size > 0;
  }

  add(hook: Hook, isForErrors: boolean): void {
    const { name = "" } = hook;
    const known = isForErrors ? this.errorHooks : this.hooks;
    if (known.has(name))
      fail("Duplicate hook", `The program registers the hook "${name}" twice. Give each its own name.`);
    known.set(name, hook);
  }

  /** Rejects if a hook fails. */
  async run(moment: keyof typeof MOMENTS, binding: HookBinding, operation: PluginOperation): Promise<void> {
    const kind = MOMENTS[moment][operation.action];
    for (const name of binding[kind] ?? []) {
      const { callback = {}, onDryRun, ignoreErrors } = this.hooks.get(name) ?? {};
      if (this.isPreview && !onDryRun) continue;
      const subject = `The ${kind} hook "${name}" of ${operation.urn}`;
      try {
        const { error } = await this.callbacks.call(RESOURCE_HOOK, callback, describe(operation), subject);
        if (error) this.callbacks.blame(subject, error);
      } catch (cause) {
        if (!ignoreErrors) throw cause;
        this.host.report(warning("Hook failed", messageOf(cause)));
      }
    }
  }

  /** `onDone` takes the place of the hooks that follow an operation. */
  around(binding: HookBinding, onDone?: (operation: PluginOperation) => void): OperationHooks {
    const { failures } = this.host;
    return {
      before: (operation) => this.run("before", binding, operation),
      after: async (operation) => {
        if (onDone) onDone(operation);
        else await failures.settle([this.run("after", binding, operation)]);
      },
      shouldRetry: (operation, errors) =>
        this.shouldRetry(binding, operation, errors).catch((cause: unknown) => {
          failures.add(cause);
          return false;
        }),
    };
  }

  /** A deletion is not made without its hooks, which the program must therefore keep until it has been. */
  requireForDeletion(urn: string, { beforeDelete = [], afterDelete = [] }: HookBinding): void {
    const missing = [...beforeDelete, ...afterDelete].find((name) => !this.hooks.has(name));
    if (missing === undefined) return;
    const detail =
      `${urn} is to be deleted, and the program no longer registers its hook "${missing}". ` +
      "Keep the hook until the resource is gone, or first apply the resource without it.";
    fail("Hook not registered", detail);
  }

  private async shouldRetry(
    binding: HookBinding,
    operation: PluginOperation,
    errors: readonly string[],
  ): Promise<boolean> {
    let retry = false;
    for (const name of binding.onError ?? []) {
      const callback = this.errorHooks.get(name)?.callback;
      if (!callback) continue;
      const subject = `The onError hook "${name}" of ${operation.urn}`;
      const request = { ...describe(operation), errors: [...errors] };
      const answer = await this.callbacks.call(ERROR_HOOK, callback, request, subject);
      if (answer.error) this.callbacks.blame(subject, answer.error);
      retry ||= answer.retry === true;
    }
    if (!retry || this.host.signal.aborted) return false;
    const detail = `The ${operation.action} of ${operation.urn} failed, and an onError hook asks to try again: ${errors[0]}`;
    this.host.report(warning("Operation is retried", detail));
    return true;
  }
}

function describe(operation: PluginOperation): PluginOperation & { name: string; type: string } {
  const { name, type } = parseUrn(operation.urn);
  return { ...operation, name, type };
}
