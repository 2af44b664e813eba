import { type Diagnostic, TufaError } from "../diagnostics/diagnostic.ts";
import type { SourceFile } from "../diagnostics/range.ts";
import type { Expression } from "./ast.ts";
import type { Body } from "./body.ts";
import { readBody } from "./body-parser.ts";
import { Cursor } from "./cursor.ts";
import { readWholeExpression } from "./expression-parser.ts";
import { JsonBody } from "./json-body.ts";
import { parseJsonSyntax } from "./json-parser.ts";
import type { NativeBody } from "./native-body.ts";
import { fileInput } from "./scanner.ts";
import { readWholeTemplate } from "./template-parser.ts";

// Each of these throws a TufaError on bad syntax.

/** A file whose name ends in `.json` is in the JSON syntax. */
export function parseFile(file: SourceFile): Body {
  return file.name.endsWith(".json") ? parseJsonFile(file) : parseNativeFile(file);
}

export function parseJsonFile(file: SourceFile): Body {
  return new JsonBody(parseJsonSyntax(file));
}

export function parseNativeFile(file: SourceFile): NativeBody {
  const problems: Diagnostic[] = [];
  const body = readBody(new Cursor(fileInput(file), true), (problem) => problems.push(problem));
  if (problems.length > 0) throw new TufaError(problems);
  return body;
}

export function parseExpression(file: SourceFile): Expression {
  return readWholeExpression(fileInput(file));
}

export function parseTemplate(file: SourceFile): Expression {
  return readWholeTemplate(fileInput(file));
}
