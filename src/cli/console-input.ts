import { createInterface } from "node:readline";
import { TufaError } from "../diagnostics/diagnostic.ts";
import { type TokenKind, tokensOf } from "../hcl/scanner.ts";
import type { Terminal } from "./terminal.ts";

const OPENING = new Set<TokenKind>(["(", "[", "{", "${", "%{"]);
const CLOSING = new Set<TokenKind>([")", "]", "}", "closeSequence"]);

function hasOpenBrackets(text: string): boolean {
  try {
    const kinds = Array.from(tokensOf({ name: "", text }), (token) => token.kind);
    return kinds.filter((kind) => OPENING.has(kind)).length > kinds.filter((kind) => CLOSING.has(kind)).length;
  } catch (cause) {
    // The parser will say what is wrong.
    if (cause instanceof TufaError) return false;
    throw cause;
  }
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
