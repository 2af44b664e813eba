import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { type Report, warning } from "../../diagnostics/diagnostic.ts";
import { HeldLines, type LineWriter, type LogLine } from "../../providers/plugin/held-lines.ts";
import { isPlainText, outline } from "../../providers/plugin/outline.ts";
import { bool, field, int, message, string } from "../../providers/rpc/protobuf.ts";
import type { GrpcServer } from "../../providers/rpc/server.ts";
import type { Secrets } from "../../secrets/secrets.ts";
import { type Bag, hasPart, isSigned, PROVIDER_CODE, textsIn, unwrap } from "../properties/properties.ts";
import { Empty, service } from "./messages.ts";

const INFO = 1;
const WARNING = 2;
const ERROR = 3;

/** As often as progress says that a step is still under way. */
const PATIENCE_MS = 10_000;

const method = service("Engine");
const LOG = method(
  "Log",
  message({ severity: field(1, int), text: field(2, string), isStatus: field(5, bool) }),
  Empty,
);

/** What programs and plugins say, on its way to the user, with secrets taken out. It waits for a running program's end. */
export class Transcript {
  /** Set by whoever runs the program. */
  audience: { print(line: string): void; readonly report: Report } | undefined;
  private readonly lines: HeldLines;
  /** Lines that have waited long, and could be printed whole in place of an outline. */
  private readonly printedEarly = new WeakSet<LogLine>();

  constructor(readonly secrets: Secrets) {
    const writer: LineWriter = { write: (line) => this.write(line), writeOutline: (line) => this.writeOutline(line) };
    this.lines = new HeldLines(writer, secrets.embargo, PATIENCE_MS);
  }

  noteSecrets(bag: Bag = {}): void {
    hasPart(withoutCode(bag), (part) => {
      if (isSigned(part, "secret")) this.secrets.addTexts(textsIn(unwrap(part)));
      return false;
    });
  }

  /** Notes what goes to a plugin. */
  noteSent(bag: Bag): void {
    this.noteSecrets(bag);
    this.secrets.undecided.noteSent(textsIn(withoutCode(bag)));
  }

  /** Notes what comes from a plugin, any of which the program may make a secret. */
  noteReceived(bag: Bag): void {
    this.noteSecrets(bag);
    this.secrets.undecided.noteMade(textsIn(withoutCode(bag)));
  }

  censor(text: string): string {
    return this.secrets.mask(text);
  }

  say(text: string): void {
    this.lines.add("INFO", text);
  }

  relay(stream: Readable): void {
    createInterface({ input: stream }).on("line", (line) => this.say(line));
  }

  /** Serves the log of `pulumirpc.Engine`. Errors count as warnings unless somebody takes them. */
  serve(server: GrpcServer, speaker: string, onError?: (text: string) => void): void {
    server.handle(LOG, async ({ severity = 0, text = "", isStatus }) => {
      if (severity === ERROR && onError) onError(this.censor(text));
      else if (severity >= WARNING) this.audience?.report(warning(`Message from ${speaker}`, this.censor(text).trim()));
      else if (severity === INFO && !isStatus) this.say(text);
      return {};
    });
  }

  private write(line: LogLine): void {
    if (!this.printedEarly.has(line)) this.print(this.secrets.maskMessage(line.text));
  }

  private writeOutline(line: LogLine): void {
    const text = this.secrets.maskMessage(line.text);
    if (isPlainText(text)) this.printedEarly.add(line);
    this.print(this.printedEarly.has(line) ? text : outline(text));
  }

  private print(text: string): void {
    for (const line of text.trimEnd().split("\n")) this.audience?.print(line);
  }
}

function withoutCode(bag: Bag): Bag {
  return { ...bag, [PROVIDER_CODE]: null };
}
