import { appendFileSync } from "node:fs";
import path from "node:path";
import type { Secrets } from "../secrets/secrets.ts";
import { logLine } from "../support/log-line.ts";
import type { Environment } from "../workspace/context.ts";

type Level = "trace" | "debug" | "info" | "warn" | "error";
const LEVELS: readonly string[] = ["trace", "debug", "info", "warn", "error", "off"];

/** Takes names, addresses and times only: a value or an argument may be a secret. */
export type Log = (level: Level, message: string) => void;

/** The log that TF_LOG_CORE or TF_LOG asks for, in the file at TF_LOG_PATH or else through `fallback`. */
export function openLog(env: Environment, secrets: Secrets, fallback: (text: string) => void): Log {
  const setting = (env.TF_LOG_CORE || env.TF_LOG || "off").toLowerCase();
  // Any other setting, such as TF_LOG=1, means everything.
  const threshold = LEVELS.indexOf(setting);
  const file = env.TF_LOG_PATH && path.resolve(env.TF_LOG_PATH);
  return (level, message) => {
    if (LEVELS.indexOf(level) < threshold) return;
    const line = logLine(level, secrets.maskMessage(message), setting === "json");
    try {
      if (file) return appendFileSync(file, line, { mode: 0o600 });
    } catch {
      // A log that cannot be written must not stop an apply.
    }
    fallback(line);
  };
}

/** Whether Tufa's log or the providers' goes to standard error. */
export function logsToTerminal({ TF_LOG, TF_LOG_CORE, TF_LOG_PROVIDER, TF_LOG_PATH }: Environment): boolean {
  const settings = [TF_LOG_CORE || TF_LOG, TF_LOG_PROVIDER || TF_LOG];
  return !TF_LOG_PATH && settings.some((setting) => setting && setting.toLowerCase() !== "off");
}
