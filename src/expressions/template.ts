import { checkLimit, LIMITS } from "../diagnostics/limits.ts";
import type { Expression, Template, TemplateJoin } from "../hcl/ast.ts";
import { Mismatch, tryConvert } from "../values/convert.ts";
import { mark } from "../values/marks.ts";
import { safePrefix } from "../values/refinements.ts";
import { stringType } from "../values/type.ts";
import { stringValue, unknownValue, type Value } from "../values/value.ts";
import type { Frame } from "./evaluation.ts";

const MAX_PREFIX_BYTES = 128;

export function evaluateTemplate(node: Template, frame: Frame): Value {
  const start = frame.checkpoint;
  let text = "";
  let marks = 0;
  let isKnown = true;
  for (const part of node.parts) {
    const value = frame.value(part);
    if (value.kind !== "null") marks |= value.marks;
    if (value.kind === "unknown") {
      isKnown = false;
      continue;
    }
    const piece = textOf(value, part, frame);
    if (isKnown && !frame.failedSince(start)) text = append(text, piece, node);
  }
  if (isKnown) return mark(stringValue(text), marks);
  const prefix = frame.failedSince(start) ? "" : safePrefix(text, MAX_PREFIX_BYTES);
  return mark(unknownValue(stringType, { notNull: true, prefix }), marks);
}

export function evaluateJoin(node: TemplateJoin, frame: Frame): Value {
  const pieces = frame.value(node.loop);
  const unknown = unknownValue(stringType, { notNull: true });
  if (pieces.kind !== "tuple") return unknown;
  if (pieces.items.some((piece) => piece.kind === "unknown")) return mark(unknown, pieces.marks);
  let text = "";
  for (const piece of pieces.items) text = append(text, textOf(piece, node.loop.value, frame), node);
  return mark(stringValue(text), pieces.deepMarks);
}

function append(text: string, piece: string, { range }: Expression): string {
  checkLimit(LIMITS.stringLength, text.length + piece.length, range);
  return text + piece;
}

function textOf(value: Value, source: Expression, frame: Frame): string {
  if (value.kind === "string") return value.value;
  const converted = value.kind === "null" ? new Mismatch("it is null") : tryConvert(value, stringType);
  if (!(converted instanceof Mismatch)) return converted.kind === "string" ? converted.value : "";
  frame.fail(source, "Invalid template interpolation value", `This cannot be part of a string: ${converted.reason}.`);
  return "";
}
