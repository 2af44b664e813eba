import { createRequire, SourceMap } from "node:module";
import { unescape as unescapeUrl } from "node:querystring";
import { type Diagnostic, error, messageOf, TufaError } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/range.ts";
import { sha256 } from "../support/sha256.ts";
import type { Bundle, BundleFunction } from "./bundle.ts";
import { nativeImport } from "./native-import.ts";
import { lineRange, stackOf } from "./places.ts";
import { StallWatch } from "./stalls.ts";
import { UnawaitedWatch } from "./unawaited.ts";

export type Exports = Readonly<Record<string, unknown>>;

export interface TypeScriptFile {
  /** Relative to `dir`, or absolute. */
  readonly file: string;
  /** The working directory, which the names in messages are relative to. */
  readonly dir: string;
  /** What the import "tufa" gives where the folder has no copy of its own. */
  readonly api: Exports;
}

/** A user's TypeScript file with everything that it imports, compiled but not yet run. */
export interface UserCode {
  /** Changes whenever one of the user's own files does. */
  readonly hash: string;
  readonly unawaited: UnawaitedWatch;
  /** Runs the file, once. Rejects with a TufaError. */
  evaluate(): Promise<Exports>;
  /** Waits for a promise of the user's, and rejects if the process runs out of work before it settles. */
  settle<T>(work: T | Promise<T>): Promise<T>;
  /** The innermost place in the user's own files that an error's stack passes through. */
  locate(cause: unknown): Range | undefined;
  /** Reports what the user's code threw, at its own file and line. */
  explain(summary: string, cause: unknown): Diagnostic;
}

/** Each load has variables of its own, so two workspaces in one process share nothing. Rejects with a TufaError. */
export async function loadTypeScript({ file, dir, api }: TypeScriptFile): Promise<UserCode> {
  const { bundle } = await import("./bundle.ts");
  const bundled = await bundle({ file, dir, apiNames: Object.keys(api) });
  const label = `tufa-${sha256(bundled.code)}`;
  const locate = frameLocator(bundled, label);
  const stalls = new StallWatch();

  function explain(summary: string, cause: unknown): Diagnostic {
    const range = locate(cause);
    const text = messageOf(cause).replaceAll(/data:text\/javascript;base64,[\w+/=]+/g, file);
    return error(summary, range ? text : `${file}: ${text}`, range);
  }

  async function run(): Promise<Exports> {
    // Node.js never frees a module, but keeps only one for each text.
    const url = moduleUrl(`${bundled.code}\n//# sourceURL=${label}\n`);
    try {
      const loaded = await stalls.settle(nativeImport<{ default: BundleFunction }>(url));
      const result = { exports: {} };
      await stalls.settle(loaded.default(createRequire(bundled.entry), api, result));
      return result.exports;
    } catch (cause) {
      throw new TufaError([explain("TypeScript file failed to load", cause)]);
    }
  }

  let running: Promise<Exports> | undefined;
  return {
    hash: bundled.hash,
    unawaited: new UnawaitedWatch(locate),
    evaluate: () => (running ??= run()),
    settle: (work) => stalls.settle(work),
    locate,
    explain,
  };
}

function moduleUrl(code: string): string {
  return `data:text/javascript;base64,${Buffer.from(code).toString("base64")}`;
}

function frameLocator(bundled: Bundle, label: string): UserCode["locate"] {
  const frame = new RegExp(`${label}:(\\d+):(\\d+)`, "g");
  let map: SourceMap | undefined;
  return (cause) => {
    for (const [, line, column] of stackOf(cause).matchAll(frame)) {
      map ??= new SourceMap(JSON.parse(bundled.sourceMap));
      const entry = map.findEntry(Number(line) - 1, Number(column) - 1);
      if (!("originalSource" in entry)) continue;
      const at = (file: string): Range | undefined =>
        lineRange(bundled, file, entry.originalLine, entry.originalColumn);
      const range = at(entry.originalSource) ?? at(unescapeUrl(entry.originalSource));
      if (range) return range;
    }
    return undefined;
  };
}
