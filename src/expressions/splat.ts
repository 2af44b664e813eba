import type { Expression, SplatStep } from "../hcl/ast.ts";
import { staticStep } from "../hcl/static.ts";
import { mark } from "../values/marks.ts";
import { isNeverNull, lengthBounds, refinedUnknown } from "../values/refinements.ts";
import { listType, type Type, tupleType } from "../values/type.ts";
import { typesEqual } from "../values/type-relations.ts";
import { isSequence, listValue, tupleValue, unknownValue, type Value } from "../values/value.ts";
import { elementTypeOf } from "../values/walk.ts";
import type { Frame } from "./evaluation.ts";

/** Applies the steps that follow the splat to one element. */
type Each = (item: Value) => Value;

/** `element(a.b[*].id, count.index)` meets the same source once for every instance, which would be quadratic. */
const latestByStep = new WeakMap<SplatStep, { readonly source: Value; readonly result: Value }>();

export function evaluateSplat(source: Value, step: SplatStep, each: Each, owner: Expression, frame: Frame): Value {
  const latest = latestByStep.get(step);
  if (latest?.source === source) return latest.result;
  const start = frame.checkpoint;
  const result = splat(source, step, each, owner, frame);
  const dependsOnSourceAlone = step.each.every((inner) => staticStep(inner) !== undefined);
  if (dependsOnSourceAlone && !frame.failedSince(start)) latestByStep.set(step, { source, result });
  return result;
}

function splat(source: Value, step: SplatStep, each: Each, owner: Expression, frame: Frame): Value {
  const { type } = source;
  const isMany = type.kind === "list" || type.kind === "set" || type.kind === "tuple";
  if (source.kind === "null" && isMany) {
    return frame.fail(owner, "Splat of null value", `This ${type.kind} is null, so it has no elements.`, step.range);
  }
  if (isMany) return mark(splatMany(source, each, frame), source.marks);
  if (source.kind === "null") return mark(tupleValue([]), source.marks);
  if (type.kind === "dynamic") return source;
  // Any other value stands for a tuple of one, or of none should it turn out to be null.
  const single = splatMany(tupleValue([source]), each, frame);
  return mark(isNeverNull(source) ? single : unknownValue(), source.marks);
}

function splatMany(source: Value, each: Each, frame: Frame): Value {
  const resultType = (): Type => {
    const typeOf = (item: Type): Type => each(unknownValue(item)).type;
    if (source.type.kind === "tuple") return tupleType(source.type.elements.map(typeOf));
    return "element" in source.type ? listType(typeOf(source.type.element)) : source.type;
  };
  if (!isSequence(source)) {
    const { min, max } = lengthBounds(source);
    const lengths = source.type.kind === "tuple" ? {} : { minLength: min, maxLength: max };
    return refinedUnknown(resultType(), { notNull: true, ...lengths });
  }
  const start = frame.checkpoint;
  const items = source.items.map(each);
  if (frame.failedSince(start)) {
    const end = frame.checkpoint;
    const type = resultType();
    frame.takeBack(end);
    return unknownValue(type);
  }
  if (source.kind === "tuple") return tupleValue(items);
  const [first] = items;
  if (!first) return listValue(each(unknownValue(source.type.element)).type, items);
  const common = elementTypeOf(items, first.type);
  return items.every((item) => typesEqual(item.type, common)) ? listValue(common, items) : tupleValue(items);
}
