import { describeValue } from "../../expressions/explain.ts";
import { identical } from "../../values/equality.ts";
import { formatPath, type Path } from "../../values/path.ts";
import { childAt, children, isMapping, isSequence, type Value } from "../../values/value.ts";

const MAX_DIFFERENCES = 10;

/** Where two structures differ, a line each. Empty for plain values, which show anyway, and for secrets. */
export function describeDifferences(left: Value, right: Value): string[] {
  if (left.deepMarks !== 0 || right.deepMarks !== 0 || !(isStructure(left) && isStructure(right))) return [];
  const lines: string[] = [];
  for (const line of differences(left, right, [])) {
    if (lines.length === MAX_DIFFERENCES) return [...lines, "and more"];
    lines.push(line);
  }
  return lines;
}

function isStructure(value: Value): boolean {
  return isMapping(value) || isSequence(value);
}

function* differences(left: Value | undefined, right: Value | undefined, path: Path): Generator<string> {
  if (left && right && identical(left, right)) return;
  if (left && right && left.kind === right.kind && left.kind !== "set" && isStructure(left)) {
    const steps = new Set([...children(left), ...children(right)].map(([step]) => step));
    for (const step of steps) yield* differences(childAt(left, step), childAt(right, step), [...path, step]);
    if (steps.size > 0) return;
  }
  const [first, second] = [left, right].map((side) => (side ? describeValue(side) : "nothing"));
  yield `${formatPath(path) || "the whole"}: ${first} on the left, ${second} on the right`;
}
