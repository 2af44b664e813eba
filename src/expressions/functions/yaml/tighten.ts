import { library } from "../libraries.ts";
import { repeated, TextBuilder } from "../text-builder.ts";

interface Lexeme {
  readonly type: string | null;
  readonly source: string;
  readonly start: number;
}

interface Repair {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

const OPENS = ["flow-map-start", "flow-seq-start"];
const CLOSES = ["flow-map-end", "flow-seq-end"];
const QUOTED = ["single-quoted-scalar", "double-quoted-scalar"];
const WITHOUT_SOURCE = ["doc-mode", "flow-error-end", "scalar"];

/**
 * Rewrites two things that OpenTofu reads and the YAML specification forbids: quoted strings and `[]` or `{}`
 * collections whose later lines are indented too little, and the escape `\'`. Line numbers stay as they are.
 */
export function tightenYaml(text: string): string {
  const output = new TextBuilder();
  let done = 0;
  // The lexer goes astray at each fault, so it starts afresh behind it.
  for (let repair = nextRepair(text, 0); repair; repair = nextRepair(text, done)) {
    output.add(text.slice(done, repair.start) + repair.text);
    done = repair.end;
  }
  return output.text + text.slice(done);
}

function* lexemes(text: string, from: number): Generator<Lexeme> {
  const { CST, Lexer } = library("yaml");
  let start = from;
  let isContent = false;
  for (const source of new Lexer().lex(text.slice(from))) {
    const type: string | null = isContent ? null : CST.tokenType(source);
    isContent = type === "scalar";
    if (WITHOUT_SOURCE.includes(type ?? "")) continue;
    yield { type, source, start };
    start += source.length;
  }
}

function nextRepair(text: string, from: number): Repair | undefined {
  let checked = from;
  for (const { type, start } of lexemes(text, from)) {
    if (start < checked || ![...OPENS, ...QUOTED].includes(type ?? "")) continue;
    const node = rewriteNode(text, start);
    if (node.text !== text.slice(start, node.end)) return node;
    checked = node.end;
  }
  return undefined;
}

/** Reads the node as if it began the text, where any indentation will do. */
function rewriteNode(text: string, start: number): Repair {
  const output = new TextBuilder();
  const margin = () => `\n${repeated(" ", start - text.lastIndexOf("\n", start))}`;
  let depth = 0;
  let end = start;
  for (const { type, source } of lexemes(text, start)) {
    const isEscaped = type === "double-quoted-scalar";
    const unescaped = isEscaped ? source.replace(/\\./g, (pair) => (pair === "\\'" ? "'" : pair)) : source;
    for (const part of unescaped.split(/(\n)/)) output.add(part === "\n" ? margin() : part);
    end += source.length;
    depth += Number(OPENS.includes(type ?? "")) - Number(CLOSES.includes(type ?? ""));
    if (depth === 0) break;
  }
  return { start, end, text: output.text };
}
