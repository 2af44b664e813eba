// Runs a call in a process of its own, whose folder and environment are the workspace's. Programs and providers in
// TypeScript then see nothing of the caller's, and leave nothing behind in it. call-process.ts is the other end.
import { fork } from "node:child_process";
import path from "node:path";
import { createInterface } from "node:readline";
import { Duplex } from "node:stream";
import { type Diagnostic, error, messageOf } from "../diagnostics/diagnostic.ts";
import { diagnosticsOf } from "../diagnostics/failure.ts";
import { OWN_FOLDER } from "../loader/own-place.ts";
import type { OperationName } from "./operations.ts";
import type { CallerLink, CallRequest, Reply } from "./perform.ts";

/** The pipe that carries a line of JSON for each notice, and one back for its receipt. */
export const NOTICE_FD = 3;

/** The call waits for this, so that a listener that aborts or throws has stopped it before it does anything more. */
export interface Receipt {
  readonly isAborted: boolean;
  readonly diagnostics?: readonly Diagnostic[];
}

export type ToCallProcess = CallRequest | "abort";

export function performInOwnProcess<Name extends OperationName>(
  request: CallRequest<Name>,
  link: CallerLink,
): Promise<Reply<Name>> {
  const child = fork(path.join(OWN_FOLDER, "../dist/call.js"), [], {
    env: { ...request.surroundings.env },
    execArgv: [],
    serialization: "advanced",
    stdio: ["ignore", "inherit", "inherit", "pipe", "ipc"],
  });
  // A process that is gone is reported by its end, and not by each write that then fails.
  const ignore = (): void => undefined;
  const send = (message: ToCallProcess): void => void (child.connected && child.send(message, ignore));
  const abort = (): void => send("abort");
  const notices = child.stdio?.[NOTICE_FD];
  if (notices instanceof Duplex) {
    const lines = createInterface({ input: notices }).on("error", ignore);
    lines.on("line", (line) => notices.write(`${JSON.stringify(deliver(line, link))}\n`));
    notices.on("error", ignore);
  }
  send(request);
  link.signal.addEventListener("abort", abort);

  return new Promise<Reply<Name>>((resolve) => {
    let reply: Reply<Name> | undefined;
    child.on("message", (message: { readonly tufaReply?: Reply<Name> }) => {
      reply = message.tufaReply ?? reply;
    });
    child.on("error", (cause) => resolve(lost(`It could not be started: ${messageOf(cause)}.`)));
    child.on("close", (status, signal) => {
      const end = signal ? `It was ended by ${signal}.` : `It exited with status ${status}.`;
      resolve(reply ?? lost(`${end} The next call names any operations that were under way.`));
    });
  }).finally(() => link.signal.removeEventListener("abort", abort));
}

function deliver(line: string, { notify, signal }: CallerLink): Receipt {
  try {
    notify(JSON.parse(line));
    return { isAborted: signal.aborted };
  } catch (cause) {
    return { isAborted: signal.aborted, diagnostics: diagnosticsOf(cause) };
  }
}

function lost(detail: string): { diagnostics: Diagnostic[] } {
  return { diagnostics: [error("The process of the call failed", detail)] };
}
