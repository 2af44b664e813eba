import type { ResourceAddress } from "../addresses/resource.ts";
import { markedPaths, markPaths } from "../values/marks.ts";
import { SENSITIVE, type Value } from "../values/value.ts";
import { entriesOf } from "./diff/pair.ts";

/**
 * `terraform_data` echoes `input` as `output`, but state and JSON plans record only the input as sensitive.
 * This marks the echo on both sides of a change wherever the input is or was sensitive.
 */
export function withEchoesHidden(address: ResourceAddress, before: Value, after: Value): [Value, Value] {
  if (address.type !== "terraform_data" || !((before.deepMarks | after.deepMarks) & SENSITIVE)) return [before, after];
  const previous = entriesOf(before).get("output");
  if (!previous || previous.kind === "null") return [before, after];
  const paths = [before, after].flatMap((side) => {
    const input = entriesOf(side).get("input");
    return input ? markedPaths(input, SENSITIVE).map((path) => ["output", ...path]) : [];
  });
  return [markPaths(before, paths, SENSITIVE), markPaths(after, paths, SENSITIVE)];
}
