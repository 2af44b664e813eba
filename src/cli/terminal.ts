import { stripVTControlCharacters } from "node:util";
import { type Dialect, OPENTOFU } from "../addresses/dialect.ts";
import { type Diagnostic, fail } from "../diagnostics/diagnostic.ts";
import { type DiagnosticOptions, renderDiagnostics } from "../render/diagnostics.ts";
import { EventStream } from "../render/json/events.ts";
import type { TerminalSize } from "../render/progress/live.ts";
import { createStyle, type Style } from "../render/style.ts";
import { concealDiagnostic, passOnConcealed } from "../secrets/diagnostics.ts";
import { Secrets } from "../secrets/secrets.ts";
import type { Environment } from "../workspace/context.ts";
import type { FlagValues } from "./flags.ts";
import { openJsonFile } from "./json-file.ts";
import { type Log, logsToTerminal, openLog } from "./log.ts";
import type { jsonFlags, viewFlags } from "./shared-flags.ts";

const GATHER_MS = 10;

/** The one way to standard output and standard error. */
export class Terminal {
  /** Whether a pipeline runs this, in which case nobody needs advice on what to type next. */
  readonly inAutomation: boolean;
  /** Whether a person sees standard output as it is written, with no log mixed into it. */
  readonly isWatched: boolean;
  readonly log: Log;
  /** Kept out of diagnostics and the log, and out of whatever a view writes that has not hidden them itself. */
  readonly secrets = new Secrets();
  /** For standard output. */
  style: Style;
  /** False when standard output carries JSON instead. */
  showsText = true;
  /** Says whose words and formats other programs expect here. */
  dialect: () => Dialect = () => OPENTOFU;
  private errorStyle: Style;
  private options: DiagnosticOptions = {};
  private writesData = false;
  private isVerbatim = false;
  private unwritten = "";
  private lostOutput = false;
  private diagnostics: Diagnostic[] = [];
  /** Where JSON goes, if it was asked for. */
  private writeJson: ((text: string) => void) | undefined;
  private stream: EventStream | undefined;
  private streamsLines = false;
  /** An error that a program leaves uncaught also ends its command, and so comes twice. */
  private readonly errors = new WeakSet<Diagnostic>();

  constructor(env: Environment) {
    const color = !env.NO_COLOR && env.TERM !== "dumb";
    this.inAutomation = Boolean(env.TF_IN_AUTOMATION);
    this.isWatched = process.stdout.isTTY === true && !this.inAutomation && env.TERM !== "dumb" && !logsToTerminal(env);
    this.style = createStyle(color && process.stdout.isTTY === true);
    this.errorStyle = createStyle(color && process.stderr.isTTY === true);
    this.log = openLog(env, this.secrets, (text) => this.writeError(text));
    // An apply must outlive its reader. `drain` tells a closed pipe from output that was lost.
    for (const stream of [process.stdout, process.stderr]) stream.on("error", (cause) => this.noteFailure(cause));
  }

  configure(flags: FlagValues<typeof viewFlags> & Partial<FlagValues<typeof jsonFlags>>, writesData: boolean): void {
    if (flags["no-color"]) this.style = this.errorStyle = createStyle(false);
    this.writesData = writesData;
    // Only the user's own code logs, and that must not get into what another program parses.
    if (writesData) globalThis.console = new console.Console(process.stderr);
    this.options = {
      compactWarnings: flags["compact-warnings"],
      consolidateWarnings: flags["consolidate-warnings"],
      consolidateErrors: flags["consolidate-errors"],
    };
    const { json, "json-into": file } = flags;
    if (json && file) fail("Conflicting flags", "Give either -json or -json-into.");
    this.showsText = !json;
    if (json) this.writeJson = (text) => this.write(text);
    if (file) this.writeJson = openJsonFile(file, (cause) => this.noteFailure(cause));
  }

  /** Of the window that shows standard output. */
  size(): TerminalSize {
    return { columns: process.stdout.columns || 80, rows: process.stdout.rows || 24 };
  }

  /** Writes to standard output. What is written within a few milliseconds goes out in one piece. */
  write(text: string): void {
    if (this.unwritten === "") setTimeout(() => this.flush(), GATHER_MS);
    this.unwritten += this.isVerbatim ? text : this.secrets.scrub(text);
  }

  /** From here on standard output is data for a program, or what the user asked to see, and is left as it is. */
  writeVerbatim(): void {
    this.isVerbatim = true;
  }

  /** Writes the text and a line break. */
  print(text = ""): void {
    if (this.streamsLines && text.trim() !== "") this.stream?.log(stripVTControlCharacters(text).trim());
    if (this.showsText || !this.streamsLines) this.write(`${text}\n`);
  }

  /** Writes a command's one JSON document, if `-json` or `-json-into` asks for it. */
  printJson(document: () => string): void {
    this.writeJson?.(`${document().trimEnd()}\n`);
  }

  writeError(text: string): void {
    this.flush();
    process.stderr.write(text);
  }

  /** Holds a diagnostic back until `showDiagnostics`, so that similar ones can be folded. */
  report(diagnostic: Diagnostic): void {
    if (this.errors.has(diagnostic)) return;
    if (diagnostic.severity === "error") this.errors.add(diagnostic);
    const { stream } = this;
    if (stream) passOnConcealed(diagnostic, this.secrets, (concealed) => stream.diagnostic(concealed));
    if (this.showsText || !this.stream) this.diagnostics.push(diagnostic);
  }

  /** The same, for one that the stream has been given in another way. */
  reportAsText(diagnostic: Diagnostic): void {
    this.diagnostics.push(diagnostic);
  }

  /** Says at once what the command is doing, clear of any data. `type` names the event in a `-json` stream. */
  announce(type: string, text: string): void {
    this.stream?.message(type, stripVTControlCharacters(text).trim());
    if (this.stream && !this.showsText) return;
    if (this.writesData) this.writeError(`${text}\n`);
    else this.write(`${text}\n`);
  }

  /**
   * Begins the stream of JSON messages, if `-json` or `-json-into` asks for one. All later announcements and
   * diagnostics go into it, those that end the command included.
   */
  startStream(): EventStream | undefined {
    const { writeJson, secrets } = this;
    const concealed = (line: string): string => (secrets.areAskedFor ? line : secrets.keys.conceal(line));
    this.stream = writeJson && new EventStream((line) => writeJson(concealed(line)), this.dialect());
    this.stream?.version();
    return this.stream;
  }

  /** The same for a command that has nothing to say but lines of text: each becomes a message. */
  streamLines(): void {
    this.streamsLines = this.startStream() !== undefined;
  }

  /** Shows those held back. This also happens when the command ends. */
  showDiagnostics(isDue: (diagnostic: Diagnostic) => boolean = () => true): void {
    const diagnostics = this.diagnostics.filter(isDue).map((each) => concealDiagnostic(each, this.secrets));
    this.diagnostics = this.diagnostics.filter((diagnostic) => !isDue(diagnostic));
    const isOutput = ({ severity }: Diagnostic): boolean => severity === "warning" && !this.writesData;
    this.write(renderDiagnostics(diagnostics.filter(isOutput), this.style, this.options));
    const others = diagnostics.filter((diagnostic) => !isOutput(diagnostic));
    if (others.length > 0) this.writeError(renderDiagnostics(others, this.errorStyle, this.options));
  }

  /** Waits until everything is written. False if something was lost, other than to a reader that left. */
  async drain(): Promise<boolean> {
    this.flush();
    for (const stream of [process.stdout, process.stderr]) await new Promise((done) => stream.write("", done));
    await new Promise(setImmediate);
    return !this.lostOutput;
  }

  private noteFailure(cause: NodeJS.ErrnoException): void {
    if (cause.code === "EPIPE" || cause.code === "ECONNRESET" || this.lostOutput) return;
    this.lostOutput = true;
    process.stderr.write(`Error: Output was lost: ${cause.message}\n`);
  }

  /** Writes now what `write` has held back. */
  flush(): void {
    if (this.unwritten !== "") process.stdout.write(this.unwritten);
    this.unwritten = "";
  }
}
