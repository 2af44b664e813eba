import { appendFileSync, openSync } from "node:fs";
import { fail, messageOf } from "../diagnostics/diagnostic.ts";

/**
 * Empties the file of `-json-into`, and gives the means to add to it. Each text is written at once, for readers that
 * follow the file. A write that fails must not stop an apply, so it is only passed to `onFailure`.
 */
export function openJsonFile(name: string, onFailure: (cause: Error) => void): (text: string) => void {
  const file = create(name);
  return (text) => {
    try {
      appendFileSync(file, text);
    } catch (cause) {
      onFailure(new Error(`${name}: ${messageOf(cause)}`));
    }
  };
}

/** JSON can hold sensitive values in full. */
function create(name: string): number {
  try {
    return openSync(name, "w", 0o600);
  } catch (cause) {
    return fail("Cannot write the file of -json-into", `${messageOf(cause)}.`);
  }
}
