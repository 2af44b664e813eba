import type { OutputGoal } from "../../engine/source.ts";
import {
  type Bag,
  filterBag,
  hasSecret,
  isBag,
  type Property,
  reveal,
  rewrite,
  secret,
} from "../properties/properties.ts";
import { fromValue, toValue } from "../properties/values.ts";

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

export function outputProperties(outputs: Iterable<readonly [string, OutputGoal]>): Bag {
  const entries = Array.from(outputs, ([name, { value, sensitive }]) => [
    name,
    sensitive ? secret(fromValue(value)) : fromValue(value),
  ]);
  return Object.fromEntries(entries);
}
