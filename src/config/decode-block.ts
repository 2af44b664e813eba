import { type Diagnostic, error, fail, hasErrors, type Report, TufaError } from "../diagnostics/diagnostic.ts";
import { attempt } from "../diagnostics/problems.ts";
import { formatPlace, type Range } from "../diagnostics/range.ts";
import { evaluate } from "../expressions/evaluate.ts";
import { childScope, type Scope } from "../expressions/scope.ts";
import type { Expression } from "../hcl/ast.ts";
import type { Body } from "../hcl/body.ts";
import { type BlockSchema, nestedBlockType } from "../providers/schema.ts";
import { labelledBlocks, repeatedBlocks } from "../providers/schema-values.ts";
import { convert } from "../values/convert.ts";
import { mark } from "../values/marks.ts";
import { stringType } from "../values/type.ts";
import { describeOne } from "../values/type-relations.ts";
import {
  intValue,
  isMapping,
  isSequence,
  type Marks,
  objectValue,
  stringValue,
  unknownValue,
  type Value,
} from "../values/value.ts";
import { type AttributeLayout, type BlockLayout, type GroupLayout, type InnerBlock, layoutOf } from "./block-layout.ts";
import { convertResult } from "./constant.ts";
import { conformValue } from "./variables.ts";

/** The body's value, of the schema's type. Throws a TufaError with everything that is wrong with it. */
export function decodeBlock(body: Body, schema: BlockSchema, scope: Scope): Value {
  const matched = layoutOf(body, schema);
  const problems: Diagnostic[] = [...matched.problems];
  const value = decodeLayout(matched.layout, { scope, marks: 0 }, (problem) => problems.push(problem));
  if (hasErrors(problems)) throw new TufaError(problems);
  return value;
}

/** The circumstances in which one block is evaluated. */
interface Setting {
  /** Absent for the block that stands for all those of a `for_each` that is not known yet. */
  readonly scope?: Scope;
  /** Those of the `for_each` value that made the block. They go onto its arguments. */
  readonly marks: Marks;
}

interface Expanded {
  readonly block: InnerBlock;
  readonly setting: Setting;
}

function decodeLayout(layout: BlockLayout, setting: Setting, report: Report): Value {
  const entries = new Map(layout.unset);
  for (const attribute of layout.attributes) {
    const value = attempt(report, () => decodeAttribute(attribute, setting.scope));
    if (value) entries.set(attribute.name, mark(value, setting.marks));
  }
  for (const group of layout.groups) {
    const value = attempt(report, () => decodeGroup(group, layout.range, setting.scope, report));
    if (value) entries.set(group.name, value);
  }
  return objectValue(entries);
}

function decodeAttribute(
  { name, expression, nameRange, constraint, readOnly }: AttributeLayout,
  scope: Scope | undefined,
): Value {
  if (!scope) return convert(unknownValue(), constraint);
  const value = conformValue(evaluate(expression, scope), { type: constraint }, expression, (misfit) => {
    const detail = `Inappropriate value for ${name}${misfit.path}: ${misfit.reason}.${misfit.context}`;
    fail("Incorrect attribute value type", detail, misfit.range);
  });
  if (readOnly && value.kind !== "null" && value.kind !== "unknown") {
    fail("Value for unconfigurable attribute", `The provider decides "${name}", so it cannot be set.`, nameRange);
  }
  return value;
}

/** Undefined where no block results, and the empty value stands. */
function decodeGroup(group: GroupLayout, outer: Range, scope: Scope | undefined, report: Report): Value | undefined {
  const { nested } = group;
  const expanded = group.blocks.flatMap((block) => expand(block, scope));
  const isSingle = nested.nesting === "single" || nested.nesting === "group";
  const known = expanded.filter(({ setting }) => setting.scope);
  const mayBeMore = known.length < expanded.length;
  // One element with unknown parts can stand for any number of them in a set, and providers of such attributes expect it.
  if (mayBeMore && !isSingle && !(group.isAttribute && nested.nesting === "set")) {
    return unknownValue(nestedBlockType(nested));
  }
  checkCount(group, known, mayBeMore, outer, report);
  if (expanded.length === 0) return undefined;
  const items = expanded.map(({ block, setting }) => decodeLayout(block.layout, setting, report));
  if (isSingle) return items[0];
  if (nested.nesting === "map") return labelledBlocks(nested, byLabel(group.name, expanded, items));
  return repeatedBlocks(nested, items);
}

function checkCount(
  { name, nested }: GroupLayout,
  known: readonly Expanded[],
  mayBeMore: boolean,
  outer: Range,
  report: Report,
): void {
  if (nested.nesting === "map") return;
  const least = nested.minItems ?? 0;
  const most = nested.nesting === "list" || nested.nesting === "set" ? nested.maxItems : 1;
  if (known.length < least && !mayBeMore) {
    report(error(`Insufficient ${name} blocks`, `The least number of "${name}" blocks here is ${least}.`, outer));
  }
  const extra = most ? known[most] : undefined;
  if (extra)
    report(
      error(`Too many ${name} blocks`, `The greatest number of "${name}" blocks here is ${most}.`, extra.block.range),
    );
}

function expand(block: InnerBlock, scope: Scope | undefined): Expanded[] {
  if (!block.dynamic || !scope) return [{ block, setting: { scope, marks: 0 } }];
  const { forEach, iterator } = block.dynamic;
  const collection = evaluate(forEach, scope);
  const { marks } = collection;
  const pairs = elementsOf(collection, forEach.range);
  if (!pairs) return [{ block, setting: { marks } }];
  return pairs.map(([key, value]) => {
    const element = objectValue(
      new Map([
        ["key", key],
        ["value", value],
      ]),
    );
    return { block, setting: { scope: childScope(scope, new Map([[iterator, element]])), marks } };
  });
}

/** Undefined for a collection that is not known yet. */
function elementsOf(collection: Value, range: Range): [key: Value, value: Value][] | undefined {
  if (isMapping(collection)) return [...collection.entries].map(([key, value]) => [stringValue(key), value]);
  if (isSequence(collection)) {
    return collection.items.map((item, index) => [collection.kind === "set" ? item : intValue(index), item]);
  }
  const isPrimitive = ["string", "number", "bool"].includes(collection.type.kind);
  if (collection.kind === "unknown" && !isPrimitive) return undefined;
  const found = collection.kind === "null" ? "null. For no blocks, use []" : describeOne(collection.type);
  fail("Invalid dynamic for_each value", `A list, set or map is required, not ${found}.`, range);
}

function byLabel(name: string, expanded: readonly Expanded[], items: readonly Value[]): Map<string, Value> {
  const entries = new Map<string, Value>();
  const places = new Map<string, Range>();
  for (const [index, { block, setting }] of expanded.entries()) {
    const item = items[index];
    if (!item || !block.label || !setting.scope) continue;
    const key = labelText(block.label, setting.scope);
    const first = places.get(key);
    if (first) fail(`Duplicate ${name} block`, `The block at ${formatPlace(first)} has the same label.`, block.range);
    places.set(key, block.range);
    entries.set(key, item);
  }
  return entries;
}

function labelText(label: Expression, scope: Scope): string {
  const value = convertResult(evaluate(label, scope), stringType, label);
  if (value.kind === "string" && value.marks === 0) return value.value;
  fail(
    "Invalid dynamic block label",
    "A label is a string that is known when planning, and not sensitive.",
    label.range,
  );
}
