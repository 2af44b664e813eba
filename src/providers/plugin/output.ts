import { appendFileSync } from "node:fs";
import path from "node:path";
import { StringDecoder } from "node:string_decoder";
import { Embargo } from "../../support/embargo.ts";
import type { Environment } from "../../support/environment.ts";
import { logLine } from "../../support/log-line.ts";
import { tryParseJson } from "../../support/untrusted-json.ts";
import { HeldLines, type LineWriter, type LogLine } from "./held-lines.ts";
import { outline } from "./outline.ts";

const TAIL_LINES = 40;
const MAX_TAIL_LINE = 500;
const MAX_LINE = 1 << 20;
const STDERR = 2;
const LEVELS = ["TRACE", "DEBUG", "INFO", "WARN", "ERROR", "OFF"];
const LOG_LINE = /^\{"@.*?"@level":"(\w+)"|^\{"@level":"(\w+)"|^[\d/:.TZ+ -]*\[(TRACE|DEBUG|INFO|WARN|ERROR)\]/;
const TEXT_PREFIX = /^[\d/:.TZ+ -]*\[(TRACE|DEBUG|INFO|WARN|ERROR)\] */;
const BARE_VALUE = /^[^\s"]+$/;
const PANIC = /^(panic|fatal error): /;

function logSetting(env: Environment): string {
  return (env.TF_LOG_PROVIDER || env.TF_LOG || "OFF").toUpperCase();
}

/** The least severe level that the user wants to see, or nothing when logs are off. An unknown level means all. */
export function logLevel(env: Environment): number | undefined {
  const name = logSetting(env);
  return name === "OFF" ? undefined : Math.max(0, LEVELS.indexOf(name));
}

/** A provider logs JSON, or text behind a time and a level of its own. This gives the message, and then `key=value`s. */
function readable(line: string, mask: (text: string) => string): string {
  const entry = line.startsWith('{"@') ? tryParseJson(line) : undefined;
  if (typeof entry !== "object" || entry === null || !("@message" in entry)) return line.replace(TEXT_PREFIX, "");
  // A secret that is escaped in a response's body would not be recognised once the body has been escaped too.
  const masked = (_key: string, part: unknown): unknown => (typeof part === "string" ? mask(part) : part);
  const spell = (value: unknown): string =>
    typeof value === "string" && BARE_VALUE.test(value) ? value : JSON.stringify(value, masked);
  const fields = Object.entries(entry)
    .filter(([key]) => !key.startsWith("@"))
    .map(([key, value]) => `${key}=${spell(value)}`);
  const message = String(entry["@message"]).replace(TEXT_PREFIX, "").trimEnd();
  return fields.length > 0 ? `${message}: ${fields.join(" ")}` : message;
}

/** What keeps secrets out of a provider's lines. */
export interface Censor {
  readonly embargo: Embargo;
  maskMessage(line: string): string;
}

/** What a provider prints: logged if the user asked for that, and its tail kept for the report of a crash. */
export class ProviderOutput {
  /** Undefined when the log is off. */
  readonly log: HeldLines | undefined;
  private readonly level: number;
  private readonly asJson: boolean;
  private readonly destination: string | number;
  private readonly flushes: (() => void)[] = [];
  private tail: string[] = [];
  private panicked = false;

  constructor(
    private readonly label: string,
    cwd: string,
    env: Environment,
    private readonly censor?: Censor,
  ) {
    const level = logLevel(env);
    this.level = level ?? 0;
    const writer: LineWriter = {
      write: (line) => this.write(line, this.shown(line.text)),
      writeOutline: (line) => this.write(line, outline(this.shown(line.text))),
    };
    if (level !== undefined) this.log = new HeldLines(writer, censor?.embargo ?? new Embargo());
    this.asJson = logSetting(env) === "JSON";
    this.destination = env.TF_LOG_PATH ? path.resolve(cwd, env.TF_LOG_PATH) : STDERR;
  }

  /** A receiver for the chunks of one stream. */
  sink(): (chunk: Uint8Array) => void {
    const decoder = new StringDecoder();
    let partial = "";
    const flush = (): void => {
      this.line(partial);
      partial = "";
    };
    this.flushes.push(flush);
    return (chunk) => {
      const lines = (partial + decoder.write(chunk)).split("\n");
      partial = lines.pop() ?? "";
      for (const line of lines) this.line(line);
      if (partial.length > MAX_LINE) flush();
    };
  }

  /** A paragraph to append to an error's detail; empty if nothing was printed. */
  describeTail(): string {
    for (const flush of this.flushes) flush();
    if (this.tail.length === 0) return "";
    const lines = this.tail.map((line) => `  ${this.shown(line).slice(0, MAX_TAIL_LINE)}`);
    return `\n\nIts last output was:\n${lines.join("\n")}`;
  }

  private line(line: string): void {
    if (line.trim() === "") return;
    const match = LOG_LINE.exec(line);
    const level = (match?.[1] ?? match?.[2] ?? match?.[3])?.toUpperCase();
    if (this.log && LEVELS.indexOf(level ?? "DEBUG") >= this.level) this.log.add(level ?? "DEBUG", line);
    // Routine log lines hold requests and responses, and so secrets.
    if (level === undefined || level === "ERROR") this.keep(line);
  }

  /** A Go panic gives its reason first and may go on for pages, so from there on the head is what counts. */
  private keep(line: string): void {
    if (!this.panicked && PANIC.test(line)) {
      this.panicked = true;
      this.tail = this.tail.slice(-5);
    }
    if (this.tail.length === TAIL_LINES) {
      if (this.panicked) return;
      this.tail.shift();
    }
    this.tail.push(line);
  }

  private shown(line: string): string {
    const mask = (text: string): string => this.censor?.maskMessage(text) ?? text;
    return mask(readable(line, mask));
  }

  private write({ level, time }: LogLine, message: string): void {
    const text = logLine(level, `${this.label}: ${message}`, this.asJson, new Date(time));
    try {
      appendFileSync(this.destination, text, { mode: 0o600 });
    } catch {
      // A log that cannot be written must not interrupt a change to real infrastructure.
    }
  }
}
