import type { Diagnostic } from "../diagnostics/diagnostic.ts";
import { diagnosticsOf } from "../diagnostics/failure.ts";
import type { EngineEvent } from "../engine/events.ts";
import { concealDiagnostic, passOnConcealed } from "../secrets/diagnostics.ts";
import { Secrets } from "../secrets/secrets.ts";
import { sharedSignal } from "../support/shared-signal.ts";
import { fromPlain, type PlainObject } from "../values/plain.ts";
import type { Context } from "../workspace/context.ts";
import { withSession } from "../workspace/session.ts";
import type { VariableInput } from "../workspace/variables.ts";
import { publicEvent, type WorkspaceEvent } from "./events.ts";
import { type CallScope, type InputOf, OPERATIONS, type OperationName, type ResultOf } from "./operations.ts";

/** One call of the library. But for an inline module, it is plain data. */
export interface CallRequest<Name extends OperationName = OperationName> {
  readonly operation: Name;
  readonly input: InputOf<Name>;
  readonly surroundings: Pick<
    Context,
    "dir" | "originalDir" | "env" | "workspaceName" | "backendConfig" | "inlineModule"
  >;
  readonly variables: PlainObject;
  readonly parallelism?: number;
  readonly lockTimeout?: number;
  readonly wantsEvents: boolean;
}

export type CallNotice = WorkspaceEvent | { readonly type: "apply-accepted" };

/** A call's line to its caller. What `notify` throws fails the call. */
export interface CallerLink extends Pick<Context, "signal" | "onUserCode" | "lateDeclarations"> {
  notify(notice: CallNotice): void;
}

export type Reply<Name extends OperationName = OperationName> =
  { readonly result: ResultOf<Name> } | { readonly diagnostics: readonly Diagnostic[] };

export type Performer = <Name extends OperationName>(
  request: CallRequest<Name>,
  link: CallerLink,
) => Promise<Reply<Name>>;

/** Carries out a call in this process, in a session of its own. */
export const perform: Performer = async (request, { signal, notify, ...hooks }) => {
  const { surroundings, parallelism, lockTimeout: timeout, wantsEvents } = request;
  const tell = (event: WorkspaceEvent | undefined): void => {
    if (event && wantsEvents) notify(event);
  };
  const secrets = new Secrets();
  const conceal = (diagnostic: Diagnostic): Diagnostic => concealDiagnostic(diagnostic, secrets);
  const report = (given: Diagnostic): void =>
    passOnConcealed(given, secrets, (diagnostic) => tell({ type: "warning", diagnostic }));
  const onEvent = (event: EngineEvent): void => tell(wantsEvents ? publicEvent(event) : undefined);
  const variables = Object.entries(request.variables).map(
    ([name, value]): VariableInput => ({ kind: "value", name, value: fromPlain(value) }),
  );
  try {
    return await withSession(secrets, async (session) => {
      const scope: CallScope = {
        context: { ...surroundings, session, signal: sharedSignal(signal), report, ...hooks },
        reading: { variables },
        writing: (operation) => ({ variables, parallelism, onEvent, lock: { operation, timeout } }),
        onAccepted: () => notify({ type: "apply-accepted" }),
      };
      return { result: await OPERATIONS[request.operation](scope, request.input) };
    });
  } catch (cause) {
    const diagnostics = diagnosticsOf(cause, { withStack: true }).map(conceal);
    return {
      diagnostics: signal.aborted ? diagnostics.map((each) => ({ ...each, code: "interrupted" })) : diagnostics,
    };
  }
};
