import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { type Report, warning } from "../../diagnostics/diagnostic.ts";
import { bool, field, int, message, string } from "../../providers/rpc/protobuf.ts";
import type { GrpcServer } from "../../providers/rpc/server.ts";
import type { Secrets } from "../../secrets/secrets.ts";
import { type Bag, hasPart, isSigned, PROVIDER_CODE, unwrap } from "../properties/properties.ts";
import { Empty, service } from "./messages.ts";

const INFO = 1;
const WARNING = 2;
const ERROR = 3;

const method = service("Engine");
const LOG = method(
  "Log",
  message({ severity: field(1, int), text: field(2, string), isStatus: field(5, bool) }),
  Empty,
);

/** What programs and plugins say, on its way to the user, with every secret seen so far taken out. */
export class Transcript {
  /** Set by whoever runs the program. */
  audience: { print(line: string): void; readonly report: Report } | undefined;

  constructor(private readonly secrets: Secrets) {}

  noteSecrets(bag: Bag): void {
    const note = (part: unknown): boolean => {
      if (typeof part === "string") this.secrets.addTexts([part]);
      return false;
    };
    hasPart({ ...bag, [PROVIDER_CODE]: null }, (part) => isSigned(part, "secret") && hasPart(unwrap(part), note));
  }

  censor(text: string): string {
    return this.secrets.mask(text);
  }

  say(text: string): void {
    for (const line of this.censor(text).trimEnd().split("\n")) this.audience?.print(line);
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
}
