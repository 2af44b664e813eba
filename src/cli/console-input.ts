import { createInterface } from "node:readline";
import { unlessFailing } from "../diagnostics/causes.ts";
import { bracketBalance } from "../hcl/format-layout.ts";
import { tokensOf } from "../hcl/scanner.ts";
import type { Terminal } from "./terminal.ts";

function hasOpenBrackets(text: string): boolean {
  // Where scanning fails, the parser will say what is wrong.
  const tokens = unlessFailing(() => [...tokensOf({ name: "", text })]) ?? [];
  return bracketBalance(tokens) > 0;
}

/**
 * The entries of a console session. One goes on over several lines while a bracket is open or a line ends in a
 * backslash. On a terminal there is line editing and history, and Ctrl-C drops the entry so far or, if none, leaves.
 */
export async function* readEntries(
  terminal: Terminal,
  interactive: boolean,
  signal: AbortSignal,
): AsyncGenerator<string> {
  const output = interactive ? process.stdout : undefined;
  const reader = createInterface({ input: process.stdin, output, historySize: 1000, signal });
  let entry = "";
  let closed = false;
  const prompt = (): void => {
    if (!interactive || closed) return;
    reader.setPrompt(entry === "" ? "> " : ". ");
    reader.prompt();
  };
  reader.on("close", () => {
    closed = true;
  });
  reader.on("SIGINT", () => {
    if (entry === "" && reader.line === "") return reader.close();
    entry = "";
    reader.write(null, { ctrl: true, name: "e" });
    reader.write(null, { ctrl: true, name: "u" });
    prompt();
  });

  try {
    prompt();
    for await (const line of reader) {
      const continues = line.endsWith("\\");
      entry += continues ? `${line.slice(0, -1)} ` : `${line}\n`;
      if (!continues && !hasOpenBrackets(entry)) {
        yield entry.trim();
        entry = "";
        await terminal.drain();
      }
      prompt();
    }
    if (entry !== "" && !interactive) yield entry.trim();
  } finally {
    reader.close();
  }
}
