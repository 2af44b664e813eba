// The process that own-process.ts starts. It serves one call and ends.
import { readSync, writeFileSync } from "node:fs";
import { type Diagnostic, error, messageOf, TufaError } from "../diagnostics/diagnostic.ts";
import { diagnosticsOf } from "../diagnostics/failure.ts";
import { guardProcess } from "../loader/process-guard.ts";
import { NOTICE_FD, type Receipt, type ToCallProcess } from "./own-process.ts";
import { type CallNotice, type CallRequest, perform, type Reply } from "./perform.ts";

const NEWLINE = 0x0a;
const CHUNK_BYTES = 4096;

const interruption = new AbortController();
const abort = (): void => interruption.abort();
const programErrors: Diagnostic[] = [];
const guard = guardProcess({
  onProgramFailure(diagnostics) {
    programErrors.push(...diagnostics);
    abort();
  },
  onCrash: (cause) => answer({ diagnostics: diagnosticsOf(cause) }),
});

/** Undefined if the caller is gone. */
function exchange(notice: CallNotice): Receipt | undefined {
  try {
    writeFileSync(NOTICE_FD, `${JSON.stringify(notice)}\n`);
    let line = Buffer.alloc(0);
    while (line.at(-1) !== NEWLINE) {
      const chunk = Buffer.alloc(CHUNK_BYTES);
      const length = readSync(NOTICE_FD, chunk);
      if (length === 0) return undefined;
      line = Buffer.concat([line, chunk.subarray(0, length)]);
    }
    return JSON.parse(line.toString());
  } catch {
    return undefined;
  }
}

function notify(notice: CallNotice): void {
  const receipt = exchange(notice);
  if (!receipt || receipt.isAborted) abort();
  if (receipt?.diagnostics) throw new TufaError(receipt.diagnostics);
}

async function serve(request: CallRequest): Promise<Reply> {
  try {
    process.chdir(request.surroundings.dir);
  } catch (cause) {
    return { diagnostics: [error("Failed to read module directory", `${messageOf(cause)}.`)] };
  }
  const { onUserCode, lateDeclarations } = guard;
  const reply = await perform(request, { signal: interruption.signal, notify, onUserCode, lateDeclarations });
  if (!guard.hasFailed()) return reply;
  // The caller did not ask for this stop.
  const others = "diagnostics" in reply ? reply.diagnostics.map((each) => ({ ...each, code: undefined })) : [];
  const diagnostics = [...programErrors, ...others];
  return { diagnostics: diagnostics.length > 0 ? diagnostics : [error("Program failed", "It called process.exit.")] };
}

/** What a program has printed is written out first. The caller takes the last answer. */
async function answer(reply: Reply): Promise<void> {
  await guard.callExitListeners(0);
  await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write("", done))));
  await new Promise((done) => process.send?.({ tufaReply: reply }, done));
  const late = guard.lateDeclarations.first;
  if (late && "result" in reply) return answer({ diagnostics: late.diagnostics });
  guard.exit(0);
}

// The library prints nothing, not even a dependency's advice to its developers.
process.removeAllListeners("warning");
// A terminal sends these to the caller too, who decides. If the caller ends, the call stops gracefully.
process.on("SIGINT", () => undefined).on("SIGHUP", () => undefined);
process.on("SIGTERM", abort).on("disconnect", abort);
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => undefined);
process.on("message", (message: ToCallProcess) => {
  if (message === "abort") return abort();
  // Otherwise the channel would hide that a program waits for something that can never happen.
  process.channel?.unref();
  serve(message).then(answer);
});
