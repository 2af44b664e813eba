import { fail } from "../../diagnostics/diagnostic.ts";
import type { Json } from "../../values/json-text.ts";
import type { Path } from "../../values/path.ts";

export function pathsOf(json: Json): Path[] {
  return Array.isArray(json) ? json.map(pathOf) : fail("Invalid path", "it is not a list");
}

export function pathOf(json: Json): Path {
  if (!Array.isArray(json)) return fail("Invalid path", "it is not a list");
  return json.map((step) =>
    typeof step === "string" || typeof step === "number" ? step : fail("Invalid path", "a step is not a key"),
  );
}
