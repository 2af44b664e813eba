import { readFileSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { error, messageOf } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/range.ts";
import type { UserCode } from "./load.ts";
import { OWN_FOLDER } from "./own-place.ts";
import { lineRange, stackOf } from "./places.ts";
import { StallWatch } from "./stalls.ts";
import { UnawaitedWatch } from "./unawaited.ts";

const FRAME = /^\s+at (?:async )?(?:.*? \()?(file:\/\/.+?|\/.+?|[A-Z]:\\.+?):(\d+):(\d+)\)?$/gm;

/** A value that the process has loaded by itself, as if it were a file's default export. */
export function inlineCode(value: object, dir: string): UserCode {
  const stalls = new StallWatch();
  const texts = new Map<string, string>();

  function locate(cause: unknown): Range | undefined {
    for (const [, place = "", line, column] of stackOf(cause).matchAll(FRAME)) {
      const file = place.startsWith("file:") ? fileURLToPath(place) : place;
      if (file.startsWith(OWN_FOLDER + path.sep) || file.split(path.sep).includes("node_modules")) continue;
      try {
        if (!texts.has(file)) texts.set(file, readFileSync(file, "utf8"));
      } catch {
        continue;
      }
      return lineRange({ dir, texts }, file, Number(line) - 1, Number(column) - 1);
    }
    return undefined;
  }

  const unawaited = new UnawaitedWatch(locate);
  unawaited.findUnseen = () => ({ range: undefined, unseen: "host" });
  return {
    hash: "inline",
    unawaited,
    evaluate: async () => ({ default: value }),
    settle: (work) => stalls.settle(work),
    locate,
    explain: (summary, cause) => error(summary, messageOf(cause), locate(cause)),
  };
}
