import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { type Report, warning } from "../../diagnostics/diagnostic.ts";
import { bool, field, int, message, string } from "../../providers/rpc/protobuf.ts";
import type { GrpcServer } from "../../providers/rpc/server.ts";
import type { Secrets } from "../../secrets/secrets.ts";
import { type Bag, PROVIDER_CODE, secretTextsIn, textsIn } from "../properties/properties.ts";
import { Empty, service } from "./messages.ts";

const INFO = 1;
const WARNING = 2;
const ERROR = 3;

/** As often as progress says that a step is still under way. */
const PATIENCE_MS = 10_000;
const HELD_BACK =
  "What the program and its plugins print waits for its end, since it may hold secrets. To see it at once, use -show-sensitive.";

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
  private readonly waiting: string[] = [];
  private timer: NodeJS.Timeout | undefined;

  constructor(readonly secrets: Secrets) {}

  noteSecrets(bag: Bag = {}): void {
    this.secrets.addTexts(secretTextsIn(withoutCode(bag)));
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
    this.waiting.push(text);
    this.timer ??= setTimeout(() => this.audience?.print(HELD_BACK), PATIENCE_MS).unref();
    this.secrets.embargo.after(this.print);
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

  private readonly print = (): void => {
    clearTimeout(this.timer);
    this.timer = undefined;
    for (const text of this.waiting.splice(0)) {
      // The host masks a line at a time, and would miss a secret of several.
      for (const line of this.censor(text).trimEnd().split("\n")) this.audience?.print(line);
    }
  };
}

function withoutCode(bag: Bag): Bag {
  return { ...bag, [PROVIDER_CODE]: null };
}
