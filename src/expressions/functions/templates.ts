import { fail } from "../../diagnostics/diagnostic.ts";
import { checkLimit, LIMITS } from "../../diagnostics/limits.ts";
import type { SourceFile } from "../../diagnostics/range.ts";
import type { Expression } from "../../hcl/ast.ts";
import { isIdentifier } from "../../hcl/characters.ts";
import { parseTemplate } from "../../hcl/parse.ts";
import { dynamicType } from "../../values/type.ts";
import { normalize, type Value } from "../../values/value.ts";
import { evaluate } from "../evaluate.ts";
import type { FunctionDefinition } from "../function.ts";
import { references } from "../references.ts";
import { constantScope, type Variables } from "../scope.ts";
import { declare, type FunctionTable, param, reject } from "./declare.ts";
import { type Folders, readText } from "./files.ts";
import { rejectNested } from "./nested-errors.ts";

const CACHED_TEMPLATES = 256;

interface Template {
  readonly text: string;
  readonly expression: Expression;
}

class Renderer {
  private readonly functions: ReadonlyMap<string, FunctionDefinition>;
  private readonly parsed = new Map<string, Template>();
  private depth = 0;

  constructor(functions: ReadonlyMap<string, FunctionDefinition>) {
    this.functions = functions;
  }

  render(file: SourceFile, variables: Variables): Value {
    const misnamed = [...variables.keys()].find((name) => !isIdentifier(name));
    if (misnamed !== undefined) reject(`the key "${misnamed}" is no valid name for a variable`, 1);
    checkLimit(LIMITS.templateDepth, this.depth + 1);
    this.depth++;
    try {
      const expression = this.parse(file);
      const missing = references(expression).find(({ root }) => !variables.has(root));
      if (missing) fail("Missing variable", `The vars have no key "${missing.root}".`, missing.range);
      return evaluate(expression, constantScope(variables, this.functions));
    } catch (cause) {
      return rejectNested(cause);
    } finally {
      this.depth--;
    }
  }

  private parse(file: SourceFile): Expression {
    const cached = this.parsed.get(file.name);
    if (cached?.text === file.text) return cached.expression;
    if (this.parsed.size > CACHED_TEMPLATES) this.parsed.clear();
    const expression = parseTemplate(file);
    this.parsed.set(file.name, { text: file.text, expression });
    return expression;
  }
}

/** A template can call any of `functions`, which may be filled in later. */
export function templateFunctions(folders: Folders, functions: ReadonlyMap<string, FunctionDefinition>): FunctionTable {
  const renderer = new Renderer(functions);
  return {
    templatefile: declare({
      description:
        "Renders a template file, which sees only the given variables. Any sensitive one makes the result so.",
      parameters: [param.string("path", { outerMarks: true }), param.entries("vars")],
      returns: dynamicType,
      mayBeNull: true,
      call: ([name, variables]) => renderer.render({ name, text: normalize(readText(name, folders)) }, variables),
    }),
    templatestring: declare({
      description: "Renders a string as a template, which sees only the given variables.",
      parameters: [param.string("data", { outerMarks: true }), param.entries("vars", { outerMarks: true })],
      returns: dynamicType,
      mayBeNull: true,
      call: ([text, variables]) => renderer.render({ name: "template", text }, variables),
    }),
  };
}
