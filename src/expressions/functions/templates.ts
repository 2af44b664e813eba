import { type Diagnostic, fail, TufaError } from "../../diagnostics/diagnostic.ts";
import { checkLimit, LIMITS, LimitError } from "../../diagnostics/limits.ts";
import { formatPlace, type SourceFile } from "../../diagnostics/range.ts";
import type { Expression } from "../../hcl/ast.ts";
import { isIdentifier } from "../../hcl/characters.ts";
import { parseTemplate } from "../../hcl/parse.ts";
import { mark, unmarkDeep } from "../../values/marks.ts";
import { dynamicType, stringType } from "../../values/type.ts";
import { isMapping, normalize, type Value } from "../../values/value.ts";
import { evaluate } from "../evaluate.ts";
import type { FunctionDefinition } from "../function.ts";
import { references } from "../references.ts";
import { constantScope, type Variables } from "../scope.ts";
import { declare, type FunctionTable, param, reject, textOf } from "./declare.ts";
import { type Folders, readText } from "./files.ts";

const CACHED_TEMPLATES = 256;
const REPORTED_ERRORS = 3;

interface Template {
  readonly text: string;
  readonly expression: Expression;
}

function variablesOf(vars: Value): Variables {
  if (!isMapping(vars)) reject("a map or an object is required", 1);
  if (![...vars.entries.keys()].every(isIdentifier)) reject("every key must be a valid name for a variable", 1);
  return vars.entries;
}

/** An error inside a template can quote the template and its variables. */
function describeFailure(diagnostics: readonly Diagnostic[], isSecret: boolean): string {
  const described = diagnostics.slice(0, REPORTED_ERRORS).map(({ summary, detail, range }) => {
    if (isSecret) return `${summary} (the details could show a sensitive value)`;
    return `${range ? `${formatPlace(range)}: ` : ""}${summary}: ${detail.replace(/\.$/, "")}`;
  });
  return described.join("; ");
}

class Renderer {
  private readonly functions: ReadonlyMap<string, FunctionDefinition>;
  private readonly parsed = new Map<string, Template>();
  private depth = 0;

  constructor(functions: ReadonlyMap<string, FunctionDefinition>) {
    this.functions = functions;
  }

  render(file: SourceFile, variables: Variables, isSecret: boolean): Value {
    checkLimit(LIMITS.templateDepth, this.depth + 1);
    this.depth++;
    try {
      const expression = this.parse(file);
      const missing = references(expression).find(({ root }) => !variables.has(root));
      if (missing) fail("Missing variable", `The vars have no key "${missing.root}".`, missing.range);
      return evaluate(expression, constantScope(variables, this.functions));
    } catch (cause) {
      // Without a place, so that it is shown at the outermost call.
      if (cause instanceof LimitError) throw new LimitError(cause.limit);
      if (!(cause instanceof TufaError)) throw cause;
      return reject(describeFailure(cause.diagnostics, isSecret));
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
  const source = (name: string) => param.value(name, { type: stringType, outerMarks: true });
  const vars = param.value("vars", { outerMarks: true });
  return {
    templatefile: declare({
      description: "Renders a template file, which sees only the given variables. Any sensitive one makes the result so.",
      parameters: [source("path"), vars],
      returns: dynamicType,
      mayBeNull: true,
      call([path, given]) {
        const name = textOf(path, 0);
        const file = { name, text: normalize(readText(name, folders)) };
        const isSecret = (path.marks | given.deepMarks) !== 0;
        return mark(renderer.render(file, variablesOf(unmarkDeep(given)), isSecret), given.deepMarks);
      },
    }),
    templatestring: declare({
      description: "Renders a string as a template, which sees only the given variables.",
      parameters: [source("data"), vars],
      returns: dynamicType,
      mayBeNull: true,
      call([text, given]) {
        const file = { name: "template", text: textOf(text, 0) };
        return renderer.render(file, variablesOf(given), (text.marks | given.marks) !== 0);
      },
    }),
  };
}
