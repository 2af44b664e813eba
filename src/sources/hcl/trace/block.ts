import type { BlockLayout, GroupLayout, InnerBlock } from "../../../config/block-layout.ts";
import { NO_READS, type Reads } from "../../../engine/provenance/reads.ts";
import type { Path } from "../../../values/path.ts";
import { objectValue } from "../../../values/value.ts";
import { EVERY, type Part } from "../../tree/derivation.ts";
import { type ExpressionTracer, SHAPE } from "./expression.ts";
import { bind, elementsOf, type Site, valueIn } from "./site.ts";

/** What went into one part of a block's value. Undefined if that part is not written. */
export function traceBlock(tracer: ExpressionTracer, layout: BlockLayout, path: Path, site: Site): Reads | undefined {
  const [name, ...rest] = path;
  const isWanted = (member: { readonly name: string }): boolean => name === undefined || member.name === name;
  const found = [
    ...layout.attributes.filter(isWanted).map(({ expression }) => tracer.trace(expression, rest, site)),
    ...layout.groups.filter(isWanted).map((group) => traceGroup(tracer, group, rest, site)),
  ].filter((reads) => reads !== undefined);
  return name === undefined ? found : found[0];
}

function traceGroup(tracer: ExpressionTracer, group: GroupLayout, path: Path, site: Site): Reads | undefined {
  const { nesting } = group.nested;
  const blocks = group.blocks.flatMap((block) => expand(tracer, block, site).map((inner) => ({ block, inner })));
  const isSingle = nesting === "single" || nesting === "group";
  const [step] = path;
  const one =
    isSingle || (nesting === "list" && typeof step === "number") ? blocks[Number(isSingle ? 0 : step)] : undefined;
  if (one && path.length > 0) return traceBlock(tracer, one.block.layout, isSingle ? path : path.slice(1), one.inner);
  return [
    group.blocks.map(({ dynamic }) => (dynamic ? tracer.trace(dynamic.forEach, SHAPE, site) : NO_READS)),
    blocks.map(({ block, inner }) => [
      block.label ? tracer.trace(block.label, [], inner) : NO_READS,
      traceBlock(tracer, block.layout, [], inner) ?? NO_READS,
    ]),
  ];
}

/** A site for each block that this one stands for. */
function expand(tracer: ExpressionTracer, { dynamic }: InnerBlock, site: Site): Site[] {
  if (!dynamic) return [site];
  return elementsOf(valueIn(site.scope, dynamic.forEach)).map(({ key, value, step }) => {
    const readsAt = ([member, ...rest]: Part): Reads => {
      if (member === "key" && step !== EVERY) return tracer.trace(dynamic.forEach, SHAPE, site);
      return tracer.trace(dynamic.forEach, [step, ...rest], site);
    };
    const iterator = { value: objectValue(Object.entries({ key, value })), readsAt };
    return bind(site, new Map([[dynamic.iterator, iterator]]));
  });
}
