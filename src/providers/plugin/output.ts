import { appendFileSync } from "node:fs";
import path from "node:path";
import { StringDecoder } from "node:string_decoder";
import type { Environment } from "../../support/environment.ts";
import { logLine } from "../../support/log-line.ts";
import { tryParseJson } from "../../support/untrusted-json.ts";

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
function readable(line: string): string {
  const entry = line.startsWith('{"@') ? tryParseJson(line) : undefined;
  if (typeof entry !== "object" || entry === null || !("@message" in entry)) return line.replace(TEXT_PREFIX, "");
  const fields = Object.entries(entry)
    .filter(([key]) => !key.startsWith("@"))
    .map(
      ([key, value]) => `${key}=${typeof value === "string" && BARE_VALUE.test(value) ? value : JSON.stringify(value)}`,
    );
  const message = String(entry["@message"]).replace(TEXT_PREFIX, "").trimEnd();
  return fields.length > 0 ? `${message}: ${fields.join(" ")}` : message;
}

/** What a provider prints: logged if the user asked for that, and its tail kept for the report of a crash. */
export class ProviderOutput {
  private readonly level: number | undefined;
  private readonly asJson: boolean;
  private readonly destination: string | number;
  private readonly flushes: (() => void)[] = [];
  private tail: string[] = [];
  private panicked = false;

  constructor(
    private readonly label: string,
    cwd: string,
    env: Environment,
    private readonly mask: (text: string) => string = (text) => text,
  ) {
    this.level = logLevel(env);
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
    return `\n\nIts last output was:\n${this.tail.map((line) => `  ${line}`).join("\n")}`;
  }

  private line(line: string): void {
    if (line.trim() === "") return;
    const match = LOG_LINE.exec(line);
    const level = (match?.[1] ?? match?.[2] ?? match?.[3])?.toUpperCase();
    this.log(level ?? "DEBUG", line);
    // Routine log lines hold requests and responses, and so secrets.
    if (level === undefined || level === "ERROR") this.keep(this.mask(readable(line)).slice(0, MAX_TAIL_LINE));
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

  private log(level: string, line: string): void {
    if (this.level === undefined || LEVELS.indexOf(level) < this.level) return;
    try {
      appendFileSync(this.destination, logLine(level, `${this.label}: ${this.mask(readable(line))}`, this.asJson), {
        mode: 0o600,
      });
    } catch {
      // A log that cannot be written must not interrupt a change to real infrastructure.
    }
  }
}
