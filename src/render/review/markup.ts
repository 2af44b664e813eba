import { escapeHtml } from "../../support/html.ts";

/** Text that is already HTML. */
export class Markup {
  constructor(readonly text: string) {}
}

type Insert = Markup | string | number | undefined | readonly Insert[];

/** A template in which everything inserted is escaped, unless it is `Markup`. Attributes must be in double quotes. */
export function html(literals: TemplateStringsArray, ...inserts: readonly Insert[]): Markup {
  return new Markup(literals.map((literal, index) => literal + textOf(inserts[index])).join(""));
}

function textOf(insert: Insert): string {
  if (insert instanceof Markup) return insert.text;
  if (typeof insert === "object") return insert.map(textOf).join("");
  return escapeHtml(String(insert ?? ""));
}

const ESCAPE = "\x1b";
const COLOR_CODE = new RegExp(`${ESCAPE}\\[(\\d+)m`, "g");
const CLASSES: Readonly<Record<string, string>> = {
  1: "bold",
  31: "red",
  32: "green",
  33: "yellow",
  36: "cyan",
  90: "dim",
};

/** A coloured listing as HTML. Values cannot forge a colour, since a listing escapes their control characters. */
export function fromTerminal(text: string): Markup {
  return new Markup(
    textOf(text).replace(COLOR_CODE, (_, code: string) =>
      code in CLASSES ? `<span class="${CLASSES[code]}">` : "</span>",
    ),
  );
}
