import type { OutputGoal } from "../../engine/source.ts";
import { type Bag, filterBag, hasSecret, isBag, type Property, reveal, rewrite } from "../provider/properties.ts";
import { toValue } from "../provider/values.ts";

/** The SDK adds this to an exported resource, in previews only. */
const PREVIEW_MARKER = "@isPulumiResource";

/** An output with a secret anywhere in it is sensitive as a whole. */
export function outputsOf(outputs: Bag): Map<string, OutputGoal> {
  const unmarked = (part: Property): Property =>
    isBag(part) ? filterBag(part, (name) => name !== PREVIEW_MARKER) : part;
  return new Map(
    Object.entries(outputs).map(([name, output]) => [
      name,
      { value: toValue(rewrite(reveal(output), unmarked)), sensitive: hasSecret(output) },
    ]),
  );
}
