import { appendFileSync, openSync } from "node:fs";
import { orFail } from "../diagnostics/causes.ts";
import { messageOf } from "../diagnostics/diagnostic.ts";

/**
 * Empties the file of `-json-into`, and gives the means to add to it. Each text is written at once, for readers that
 * follow the file. A write that fails must not stop an apply, so it is only passed to `onFailure`.
 */
export function openJsonFile(name: string, onFailure: (cause: Error) => void): (text: string) => void {
  // JSON can hold sensitive values in full.
  const file = orFail("Cannot write the file of -json-into", name, () => openSync(name, "w", 0o600));
  return (text) => {
    try {
      appendFileSync(file, text);
    } catch (cause) {
      onFailure(new Error(`${name}: ${messageOf(cause)}`));
    }
  };
}
