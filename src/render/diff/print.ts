import { plural } from "../../support/plural.ts";
import { isPlainName } from "../../values/path.ts";
import { quote } from "../../values/quote.ts";
import type { Style } from "../style.ts";
import { actionSymbol } from "../symbols.ts";
import { printable } from "../words.ts";
import type { CollectionForm, Diff, DiffAction, MemberDiff } from "./diff.ts";

/** Where and how a diff is printed. Review tools parse the result, so its layout is fixed to the column. */
export interface ListingLayout {
  readonly style: Style;
  readonly depth: number;
  /** Whether lines start with `+`, `-` or `~`. */
  readonly symbols: boolean;
  readonly showUnchanged: boolean;
  readonly showSensitive: boolean;
  /** Whether a removed value ends in `-> null`. */
  readonly arrowToNull: boolean;
}

type Of<Kind extends Diff["kind"]> = Diff & { readonly kind: Kind };

/** These identify an object to a reader, and so are shown even when they do not change. */
const ALWAYS_SHOWN: ReadonlySet<string> = new Set(["id", "name", "tags"]);

/** The text that follows `name = `. Its later lines are indented for `layout.depth`. */
export function printDiff(diff: Diff, layout: ListingLayout): string {
  const { style } = layout;
  switch (diff.kind) {
    case "scalar":
      if (diff.text === "null") return style.dim("null") + replacementNote(diff, layout);
      return diff.text + nullArrow(diff, layout) + replacementNote(diff, layout);
    case "transition": {
      const side = { ...layout, arrowToNull: false };
      const text = `${printDiff(diff.from, side)} ${style.yellow("->")} ${printDiff(diff.to, side)}`;
      return text + replacementNote(diff, layout);
    }
    case "lines": {
      const lines = diff.lines.map(({ action, text }) => line(deeper(layout), action, printable(text)));
      return enclose("<<-EOT", lines, "EOT", diff, layout);
    }
    case "write-only":
      return `(write-only attribute)${replacementNote(diff, layout)}${nullArrow(diff, layout)}`;
    case "json":
      return printJson(diff, layout);
    case "sensitive":
      return printSensitive(diff, layout);
    case "collection":
      return printCollection(diff, layout);
    case "block":
      return printBlock(diff, layout);
  }
}

/** A name as the left side of `=`. */
export function attributeName(name: string): string {
  return isPlainName(name) ? name : quote(name);
}

/** Pads names so that the `=` after each stands in one column. */
export function padder(names: readonly string[]): (name: string) => string {
  const width = names.reduce((widest, name) => Math.max(widest, Buffer.byteLength(name)), 0);
  return (name) => name + " ".repeat(width - [...name].length);
}

function printJson(diff: Of<"json">, layout: ListingLayout): string {
  const onlySpacing = diff.action === "update" && diff.content.action === "no-op";
  const inner = { ...deeper(layout), arrowToNull: false, showUnchanged: layout.showUnchanged || onlySpacing };
  const content = printDiff(diff.content, inner);
  const spacingNote = onlySpacing ? ` # whitespace changes${diff.forcesReplacement ? " force replacement" : ""}` : "";
  const note = onlySpacing ? "" : replacementNote(diff, layout);
  if (!content.includes("\n")) return `jsonencode(${content})${spacingNote}${note}`;
  const body = line(inner, diff.content.action === "update" ? "update" : "no-op", content + note);
  return `jsonencode(${spacingNote}\n${body}\n${line(layout, "no-op", ")")}${nullArrow(diff, layout)}`;
}

function printSensitive(diff: Of<"sensitive">, layout: ListingLayout): string {
  if (layout.showSensitive) return printDiff(diff.content, layout);
  if (!isBlock(diff.content)) return `(sensitive value)${nullArrow(diff, layout)}${replacementNote(diff, layout)}`;
  const notice = [
    "  # At least one attribute in this block is (or was) sensitive,",
    "  # so its contents will not be displayed.",
  ];
  const lines = notice.map((text) => line(layout, "no-op", text));
  return enclose("{", lines, "}", diff, { ...layout, arrowToNull: false });
}

function isBlock(diff: Diff): boolean {
  if (diff.kind === "transition") return isBlock(diff.from);
  return diff.kind === "block" || (diff.kind === "sensitive" && isBlock(diff.content));
}

function printCollection(diff: Of<"collection">, layout: ListingLayout): string {
  const { form, members } = diff;
  const [open, close] = form.endsWith("list") || form.endsWith("set") ? (["[", "]"] as const) : (["{", "}"] as const);
  if (members.length === 0) return open + close + nullArrow(diff, layout) + replacementNote(diff, layout);
  const arrowToNull = form === "nested-object" || (form === "map" && diff.action !== "delete");
  return enclose(open, memberLines(form, members, { ...deeper(layout), arrowToNull }), close, diff, layout);
}

function memberLines(form: CollectionForm, members: readonly MemberDiff[], layout: ListingLayout): string[] {
  if (form === "list") return listLines(members, layout);
  if (form === "object" || form === "nested-object") return attributeLines(members, layout);
  const shown = members.filter(({ diff }) => isShown(diff, layout));
  const pad = form === "map" ? padder(members.map(({ name }) => quote(name))) : (name: string) => name;
  const lines = shown.map(({ name, diff }) => {
    if (!form.endsWith("map")) return memberLine("", diff, ",", layout);
    const isObject = diff.kind === "collection" && diff.form.endsWith("object");
    return memberLine(`${pad(quote(name))} = `, diff, isObject ? "," : "", layout);
  });
  return [...lines, ...hiddenCount(members.length - shown.length, "element", layout)];
}

/** Changed elements, each with one unchanged neighbour on either side. */
function listLines(members: readonly MemberDiff[], layout: ListingLayout): string[] {
  const changedAt = (index: number): boolean => (members[index]?.diff.action ?? "no-op") !== "no-op";
  const lines: string[] = [];
  let hidden = 0;
  for (const [index, { diff }] of members.entries()) {
    if (!isShown(diff, layout) && !changedAt(index - 1) && !changedAt(index + 1)) {
      hidden++;
      continue;
    }
    const elementLayout = diff.action === "no-op" ? { ...layout, showUnchanged: true } : layout;
    lines.push(...hiddenCount(hidden, "element", layout), memberLine("", diff, ",", elementLayout));
    hidden = 0;
  }
  return [...lines, ...hiddenCount(hidden, "element", layout)];
}

function attributeLines(members: readonly MemberDiff[], layout: ListingLayout): string[] {
  const pad = padder(members.map(({ name }) => attributeName(name)));
  const shown = members.filter(({ name, diff }) => ALWAYS_SHOWN.has(name) || isShown(diff, layout));
  const lines = shown.map(({ name, diff }) => {
    const valueLayout = ALWAYS_SHOWN.has(name) ? { ...layout, showUnchanged: true } : layout;
    return memberLine(`${pad(attributeName(name))} = `, diff, "", valueLayout);
  });
  return [...lines, ...hiddenCount(members.length - shown.length, "attribute", layout)];
}

function printBlock(diff: Of<"block">, layout: ListingLayout): string {
  const { attributes, blocks } = diff;
  if (attributes.length === 0 && !diff.holdsBlocks) return `{}${replacementNote(diff, layout)}`;
  const inner = deeper(layout);
  const lines = attributeLines(attributes, inner);
  const shown = blocks.filter((block) => isShown(block.diff, layout));
  for (const [index, { name, label, diff: block }] of shown.entries()) {
    if (attributes.length > 0 && name !== shown[index - 1]?.name) lines.push("");
    lines.push(memberLine(`${attributeName(name)} ${label ? `${quote(label)} ` : ""}`, block, "", inner));
  }
  if (shown.length < blocks.length) lines.push("", ...hiddenCount(blocks.length - shown.length, "block", inner));
  return enclose("{", lines, "}", diff, { ...layout, arrowToNull: false });
}

function memberLine(before: string, diff: Diff, after: string, layout: ListingLayout): string {
  const text = line(layout, diff.action, before + printDiff(diff, layout) + after);
  if (diff.kind !== "sensitive" || diff.mark === "kept") return text;
  const subject = isBlock(diff) ? "block" : "value";
  const change = diff.mark === "gained" ? "becomes sensitive" : "stops being sensitive";
  const rest = diff.content.action === "no-op" ? ", and is otherwise unchanged" : "";
  return `${indent(layout)}  # ${layout.style.yellow("Warning")}: this ${subject} ${change}${rest}.\n${text}`;
}

function enclose(open: string, lines: readonly string[], close: string, diff: Diff, layout: ListingLayout): string {
  const last = line(layout, "no-op", close) + nullArrow(diff, layout);
  return `${open}${replacementNote(diff, layout)}\n${[...lines, last].join("\n")}`;
}

function hiddenCount(count: number, noun: string, layout: ListingLayout): string[] {
  if (count === 0) return [];
  return [line(layout, "no-op", layout.style.dim(`# (${plural(count, `unchanged ${noun}`)} hidden)`))];
}

function isShown(diff: Diff, layout: ListingLayout): boolean {
  return layout.showUnchanged || diff.action !== "no-op";
}

function nullArrow(diff: Diff, layout: ListingLayout): string {
  return layout.arrowToNull && diff.action === "delete" ? ` ${layout.style.dim("-> null")}` : "";
}

function replacementNote(diff: Diff, layout: ListingLayout): string {
  return diff.forcesReplacement ? ` ${layout.style.red("# forces replacement")}` : "";
}

function line(layout: ListingLayout, action: DiffAction, text: string): string {
  return indent(layout) + (layout.symbols ? `${actionSymbol(action, layout.style)} ` : "") + text;
}

function indent(layout: ListingLayout): string {
  return "    ".repeat(layout.depth);
}

function deeper(layout: ListingLayout): ListingLayout {
  return { ...layout, depth: layout.depth + 1 };
}
