import { fail } from "../diagnostics/diagnostic.ts";
import type { Question } from "../workspace/context.ts";
import type { Terminal } from "./terminal.ts";

/** Asks one question at a time, and takes answers from a terminal or, a line each, from a pipe. */
export class Prompter {
  private pipedLines: AsyncIterator<string> | undefined;
  private previous: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly terminal: Terminal,
    private readonly signal: AbortSignal,
  ) {}

  ask(question: Question): Promise<string> {
    const answer = this.previous.then(() => this.askNow(question));
    this.previous = answer.catch(() => undefined);
    return answer;
  }

  private async askNow({ title, description, secret = false }: Question): Promise<string> {
    const terminal = this.terminal;
    const { createInterface } = await import("node:readline");
    // In terminal mode readline takes over echoing, and it has no output to echo to.
    const open = (hidden: boolean) => createInterface({ input: process.stdin, terminal: hidden, signal: this.signal });
    const keyboard = process.stdin.isTTY ? open(secret) : undefined;
    keyboard?.on("SIGINT", () => process.emit("SIGINT"));
    let lines: AsyncIterator<string> | undefined = keyboard?.[Symbol.asyncIterator]() ?? this.pipedLines;
    lines ??= this.pipedLines = open(false)[Symbol.asyncIterator]();

    const explanation = description === "" ? "" : `${description.replace(/^/gm, "  ")}\n\n`;
    terminal.write(`${terminal.style.bold(title)}\n${explanation}  ${terminal.style.bold("Enter a value:")} `);
    const line = await lines.next();
    keyboard?.close();
    terminal.write("\n");
    if (this.signal.aborted) fail("Interrupted", "The question was left unanswered.");
    if (line.done) fail("No answer", `Standard input ended before there was an answer to "${title.trim()}".`);
    return line.value.trimEnd();
  }
}
