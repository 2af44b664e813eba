import { fail } from "../../diagnostics/diagnostic.ts";
import { checkLimit, LIMITS } from "../../diagnostics/limits.ts";
import type { SourceFile } from "../../diagnostics/range.ts";
import type { Expression } from "../../hcl/ast.ts";
import { isIdentifier } from "../../hcl/characters.ts";
import { parseTemplate } from "../../hcl/parse.ts";
import { Mismatch, tryConvert } from "../../values/convert.ts";
import { dynamicType, stringType } from "../../values/type.ts";
import { normalize, type Value } from "../../values/value.ts";
import { evaluate } from "../evaluate.ts";
import type { FunctionDefinition } from "../function.ts";
import { references } from "../references.ts";
import { constantScope, type Variables } from "../scope.ts";
import { declare, type FunctionTable, param, reject } from "./declare.ts";
import { type Folders, readText } from "./files.ts";
import { rejectNested } from "./nested-errors.ts";

const CACHED_TEMPLATES = 256;

export interface TemplateOptions extends Folders {
  /** TF_TEMPLATE_RECURSION_DEPTH: how many template files may be rendered inside the outermost. */
  readonly recursionDepth?: string;
  /** As the dialect has it. */
  readonly templateStringIsText?: boolean;
}

interface Template {
  readonly text: string;
  readonly expression: Expression;
}

class Renderer {
  private readonly parsed = new Map<string, Template>();
  private depth = 0;
  private fileDepth = 0;
  /** How often the outermost template has led to the limit on depth. */
  private runaways = 0;

  constructor(
    private readonly options: TemplateOptions,
    private readonly functions: ReadonlyMap<string, FunctionDefinition>,
  ) {}

  renderFile(name: string, variables: Variables): Value {
    this.checkRecursion();
    this.fileDepth++;
    try {
      return this.render({ name, text: normalize(readText(name, this.options)) }, variables);
    } finally {
      this.fileDepth--;
    }
  }

  render(file: SourceFile, variables: Variables): Value {
    const misnamed = [...variables.keys()].find((name) => !isIdentifier(name));
    if (misnamed !== undefined) reject(`the key "${misnamed}" is no valid name for a variable`, 1);
    this.checkDepth();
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

  /** A branch that is not taken survives the limit on depth, so one that forks could reach it for ever. */
  private checkDepth(): void {
    if (this.depth === 0) this.runaways = 0;
    if (this.depth >= LIMITS.templateDepth.max) checkLimit(LIMITS.templateRunaways, ++this.runaways);
    checkLimit(LIMITS.templateDepth, this.depth + 1);
  }

  /** Unlike our own limit, the user's is an error of the language, which `try` catches as it does in OpenTofu. */
  private checkRecursion(): void {
    const { recursionDepth } = this.options;
    if (!recursionDepth) return;
    if (!/^[+-]?\d+$/.test(recursionDepth)) reject("TF_TEMPLATE_RECURSION_DEPTH must be a whole number");
    const allowed = Number(recursionDepth);
    if (this.fileDepth > allowed)
      reject(`TF_TEMPLATE_RECURSION_DEPTH allows ${allowed} levels of templates inside one`);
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
export function templateFunctions(
  options: TemplateOptions,
  functions: ReadonlyMap<string, FunctionDefinition>,
): FunctionTable {
  const renderer = new Renderer(options, functions);
  return {
    templatefile: declare({
      description:
        "Renders a template file, which sees only the given variables. Any sensitive one makes the result so.",
      parameters: [param.string("path", { outerMarks: true }), param.entries("vars")],
      returns: dynamicType,
      mayBeNull: true,
      call: ([name, variables]) => renderer.renderFile(name, variables),
    }),
    templatestring: declare({
      description: "Renders a string as a template, which sees only the given variables.",
      parameters: [param.string("data", { outerMarks: true }), param.entries("vars", { outerMarks: true })],
      returns: dynamicType,
      mayBeNull: true,
      call([text, variables]) {
        const result = renderer.render({ name: "template", text }, variables);
        const converted = options.templateStringIsText ? tryConvert(result, stringType) : result;
        return converted instanceof Mismatch ? result : converted;
      },
    }),
  };
}
