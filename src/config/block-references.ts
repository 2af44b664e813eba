import type { Range } from "../diagnostics/range.ts";
import { functionCalls, type Reference, references } from "../expressions/references.ts";
import type { CallNode, Expression } from "../hcl/ast.ts";
import { type Block, type Body, ignoreProblems } from "../hcl/body.ts";
import { expressionAt } from "../hcl/static.ts";
import type { BlockSchema } from "../providers/schema.ts";
import type { Path } from "../values/path.ts";
import { type BlockLayout, layoutOf } from "./block-layout.ts";

/** What the body refers to, apart from the iterators of its dynamic blocks, and the functions that it calls. */
export function blockReferences(body: Body, schema: BlockSchema): { references: Reference[]; calls: CallNode[] } {
  const { layout } = layoutOf(body, schema);
  const calls = [...expressionsOf(layout, [])].flatMap(([expression]) => functionCalls(expression));
  return { references: layoutReferences(layout), calls };
}

export function layoutReferences(layout: BlockLayout): Reference[] {
  return [...expressionsOf(layout, [])].flatMap(([expression, iterators]) =>
    references(expression).filter(({ root }) => !iterators.includes(root)),
  );
}

function* expressionsOf(layout: BlockLayout, iterators: readonly string[]): Generator<[Expression, readonly string[]]> {
  for (const { expression } of layout.attributes) yield [expression, iterators];
  for (const { dynamic, label, layout: inner } of layout.groups.flatMap((group) => group.blocks)) {
    const visible = dynamic ? [...iterators, dynamic.iterator] : iterators;
    if (dynamic) yield [dynamic.forEach, iterators];
    if (label) yield [label, visible];
    yield* expressionsOf(inner, visible);
  }
}

/** The source of the part of the body's value at `path`, or of the nearest thing around it that is written. */
export function rangeOfPath(body: Body, path: Path): Range {
  const [name, ...rest] = path;
  if (typeof name !== "string") return body.range;
  const attribute = body.partialContent({ attributes: [name] }, ignoreProblems).attributes.get(name);
  if (attribute) return expressionAt(attribute.expression, rest).range;

  const [step] = rest;
  const blocksOf = (type: string, labels: string[]): readonly Block[] =>
    body.partialContent({ blocks: { [type]: labels } }, ignoreProblems).blocks;
  const dynamic = blocksOf("dynamic", ["type"]).find(({ labels }) => labels[0] === name);
  const labelled = blocksOf(name, ["key"]).find(({ labels }) => labels[0] === step);
  const [content] = dynamic?.body.partialContent({ blocks: { content: [] } }, ignoreProblems).blocks ?? [];
  const inner = labelled ?? blocksOf(name, [])[typeof step === "number" ? step : 0] ?? content;
  if (!inner) return body.range;
  return rangeOfPath(inner.body, labelled || typeof step === "number" ? rest.slice(1) : rest);
}
