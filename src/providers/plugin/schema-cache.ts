// A provider may shape its schema from any environment variable: to the SDK, an argument is required only while the
// variable that gives its default is unset. So a cached schema counts only in the environment that it came from.
import { createHash } from "node:crypto";
import type { Environment } from "../../support/environment.ts";
import { type CacheEntry, cacheEntry } from "./disk-cache.ts";

/** How many environments of one package are remembered, at most. A large provider's schema takes over 10 MB. */
const SLOTS = 8;

/** What shells, terminals, pipelines and Tufa's own settings change between runs, and no provider describes itself by. */
const IRRELEVANT = [
  /^(_|PWD|OLDPWD|SHLVL|COLUMNS|LINES|WINDOWID|GPG_TTY|SSH_(TTY|CLIENT|CONNECTION)|XDG_SESSION_ID)$/,
  /^(TERM|ITERM|TMUX|WT|VSCODE)(_|$)/,
  /^(TF_(VAR_|LOG|CLI_ARGS)|TUFA_)/,
  /^GITHUB_(RUN_|ACTION|JOB$|SHA$|OUTPUT$|ENV$|PATH$|STATE$|STEP_SUMMARY$)/,
  /^CI_(JOB|PIPELINE|COMMIT)_/,
];

/** Credentials rotate. Whether one is given can matter to a schema, but not what it is. */
const CREDENTIAL = /_(TOKEN|SECRET|PASSWORD|ACCESS_KEY|ACCESS_KEY_ID|EXPIRATION)$/;

function fingerprint(env: Environment): Buffer {
  const relevant = Object.keys(env)
    .filter((name) => env[name] !== undefined && !IRRELEVANT.some((pattern) => pattern.test(name)))
    .sort()
    .map((name) => [name, CREDENTIAL.test(name) ? env[name] !== "" : env[name]]);
  return createHash("sha256").update(JSON.stringify(relevant)).digest();
}

/** The entry for a package with that `h1:` checksum, which reads as empty if another environment wrote it. */
export function schemaCacheEntry(env: Environment, kind: string, checksum: string): CacheEntry {
  const stamp = fingerprint(env);
  const packageKey = Buffer.from(checksum.slice("h1:".length), "base64").toString("hex");
  const entry = cacheEntry(env, kind, `${packageKey}-${stamp.readUInt8() % SLOTS}`);
  return {
    async read() {
      const stored = await entry.read();
      return stored?.subarray(0, stamp.length).equals(stamp) ? stored.subarray(stamp.length) : undefined;
    },
    write: (content) => entry.write(Buffer.concat([stamp, content])),
  };
}
